# A cautious start. An edit takes effect at once, with no restart.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

triggers:
  # A node joined or came back: spread replicas that share a node.
  - event: NodeReady
    after: 15s
    strategies: [RemoveDuplicates]
  # A node was tainted: move the pods that do not tolerate it.
  - event: TaintChanged
    strategies: [RemovePodsViolatingNodeTaints]
  # A pod's node stopped answering: have the pod replaced.
  - event: PodUnknown
    after: 30s
    strategies: [PodLifeTime]

safety:
  # Never stop a workload's last available replica, or a pod that runs once.
  allowDowntime: false

profiles:
  - name: repair
    pluginConfig:
      - name: RemovePodsViolatingNodeTaints
        args:
          # A cordon is not a drain.
          excludedTaints: [node.kubernetes.io/unschedulable]
          namespaces:
            exclude: [kube-system]
      - name: PodLifeTime
        args:
          states: [Unknown]
          namespaces:
            exclude: [kube-system]
    plugins:
      deschedule:
        enabled: [RemovePodsViolatingNodeTaints, PodLifeTime]

  - name: balance
    pluginConfig:
      # Balance is never worth taking a lone replica down.
      - name: DefaultEvictor
        args:
          minReplicas: 2
      - name: RemoveDuplicates
        args:
          namespaces:
            exclude: [kube-system]
    plugins:
      balance:
        enabled: [RemoveDuplicates]
