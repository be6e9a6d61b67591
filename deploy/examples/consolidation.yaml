# Empty lightly used nodes at night, so that an autoscaler can remove them.
# Needs permission to patch nodes: the chart grants it, and deploy/components/consolidation adds it for kustomize.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

triggers:
  # A short dip is no reason to give a node up.
  - event: UtilizationChanged
    after: 10m

safety:
  allowDowntime: false
  windows:
    - schedule: "0 22 * * 1-5"
      duration: 6h
      timeZone: Europe/Berlin

profiles:
  - name: consolidate
    pluginConfig:
      # One protected pod keeps its whole node, and an emptyDir is enough to protect it.
      - name: DefaultEvictor
        args:
          podProtections:
            defaultDisabled: [PodsWithLocalStorage]
      - name: HighNodeUtilization
        args:
          thresholds:
            cpu: 35
            memory: 35
          # Keep one underutilized node as headroom.
          numberOfNodes: 1
    plugins:
      balance:
        enabled: [HighNodeUtilization]
