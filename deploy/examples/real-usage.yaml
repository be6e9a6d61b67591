# Relieve nodes that are really busy, whatever their pods request. Needs metrics-server, and the webhook:
# the chart's permissions.steer, or deploy/components/steer for kustomize.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

metricsProviders:
  - source: KubernetesMetrics

triggers:
  # Usage is spiky, so a node has to stay overloaded.
  - event: UtilizationChanged
    after: 5m

# The scheduler goes by requests, and would put a pod back on a node that is busy but lightly requested.
moves:
  steer: true

safety:
  allowDowntime: false

profiles:
  - name: usage
    # Read the log for a day, then remove this line.
    mode: DryRun
    pluginConfig:
      - name: DefaultEvictor
        args:
          minReplicas: 2
          # A pod that is warming up says little about its real load.
          minPodAge: 10m
      - name: LowNodeUtilization
        args:
          metricsUtilization:
            source: KubernetesMetrics
          # Pods move off nodes above 75% of either, while some node is at or below 40% of both.
          thresholds: {cpu: 40, memory: 40}
          targetThresholds: {cpu: 75, memory: 75}
          evictableNamespaces:
            exclude: [kube-system]
    plugins:
      balance:
        enabled: [LowNodeUtilization]
