  # These lines continue policy.yaml. No rule matches, so each is evaluated for every object and evicts nothing.
  - name: rules
    pluginConfig:
      - name: DefaultEvictor
        args:
          podProtections: {defaultDisabled: [PodsWithLocalStorage]}
      - name: RemovePodsMatching
        args:
          rules:
            - name: old-kernel
              nodeExpression: object.status.nodeInfo.kernelVersion.startsWith("5.4.")
            - name: old-runtime
              nodeExpression: object.status.nodeInfo.containerRuntimeVersion.startsWith("containerd://1.")
            - name: disk-pressure
              nodeExpression: object.status.conditions.exists(c, c.type == "DiskPressure" && c.status == "True")
              for: 10m
            - name: web-on-batch
              nodeExpression: object.metadata.?labels[?"example.com/pool"].orValue("") == "batch"
              podExpression: object.metadata.?labels[?"tier"].orValue("") == "web"
            - name: debug-on-arm
              nodeExpression: object.status.nodeInfo.architecture == "arm64"
              podExpression: object.spec.containers.exists(c, c.?env.orValue([]).exists(e, e.name == "DEBUG"))
            - name: latest-tag
              podExpression: object.spec.containers.exists(c, c.image.endsWith(":latest"))
              action: Remove
            - name: other-registry
              podExpression: object.spec.containers.exists(c, !c.image.startsWith("registry.example.com/"))
              action: Remove
            - name: privileged
              podExpression: object.spec.containers.exists(c, c.?securityContext.?privileged.orValue(false))
              action: Remove
            - name: restarts
              podExpression: object.status.?containerStatuses.orValue([]).exists(c, c.restartCount > 20)
              action: Remove
            - name: expired
              podExpression: object.metadata.?annotations[?"example.com/expired"].orValue("") == "true"
              action: Remove
    plugins:
      deschedule:
        enabled: [RemovePodsMatching]
moves: {surge: WhenNeeded, steer: true}
history: {keep: 168h, max: 5000}
