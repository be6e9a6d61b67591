# Even workloads out over the zones after an outage or a scale-down.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

triggers:
  # Let a zone that has just come back prove itself.
  - event: NodeReady
    after: 5m

# For pods with no constraints of their own. Copy these from your kube-scheduler's settings, and
# leave the block out if it has none: the real scheduler places the replacements.
scheduler:
  defaultConstraints:
    - topologyKey: topology.kubernetes.io/zone
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway

safety:
  allowDowntime: false
  # One replica at a time, for workloads with no PodDisruptionBudget.
  maxUnavailable: 1

profiles:
  - name: zones
    pluginConfig:
      - name: RemovePodsViolatingTopologySpreadConstraint
        args:
          constraints: [DoNotSchedule, ScheduleAnyway]
          namespaces:
            exclude: [kube-system]
    plugins:
      balance:
        enabled: [RemovePodsViolatingTopologySpreadConstraint]
