# Let node drains finish, with no downtime, where a lone replica's PodDisruptionBudget would block them for ever.
# Needs permission to patch pods: the chart's permissions.surge, or deploy/components/surge for kustomize.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

moves:
  surge: WhenNeeded

safety:
  allowDowntime: false

profiles:
  - name: drains
    pluginConfig:
      # A drain gives up an emptyDir anyway.
      - name: DefaultEvictor
        args:
          podProtections:
            defaultDisabled: [PodsWithLocalStorage]
      - name: UnblockDrains
      # A lone replica with no budget blocks nothing, so a drain would take it down. Taint the nodes first to move it.
      - name: RemovePodsViolatingNodeTaints
        args:
          includedTaints: [example.com/retiring]
    plugins:
      deschedule:
        enabled: [UnblockDrains, RemovePodsViolatingNodeTaints]
