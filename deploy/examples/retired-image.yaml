# Remove the pods that still run an old sidecar. Update the injector first, so that each replacement gets the new one.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

profiles:
  - name: retired-image
    pluginConfig:
      - name: RemovePodsMatching
        args:
          rules:
            - name: old-proxy
              podExpression: |
                object.status.phase == "Running" &&
                (object.spec.containers + object.spec.?initContainers.orValue([])).exists(c,
                  c.image.startsWith("registry.example.com/proxy:1.19."))
              action: Remove
    plugins:
      deschedule:
        enabled: [RemovePodsMatching]
