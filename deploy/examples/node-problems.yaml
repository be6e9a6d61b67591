# Move pods off nodes on which node-problem-detector has reported a lasting fault for two minutes.
# Needs the chart's permissions.steer, or the component steer for kustomize.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

# The scheduler does not know the rule, and would often put a replacement back.
moves: {steer: true}

profiles:
  - name: node-problems
    pluginConfig:
      - name: RemovePodsMatching
        args:
          rules:
            - name: node-problem
              nodeExpression: |
                object.status.conditions.exists(c,
                  c.type in ["KernelDeadlock", "ReadonlyFilesystem"] && c.status == "True")
              for: 2m
              action: Move
    plugins:
      deschedule:
        enabled: [RemovePodsMatching]
