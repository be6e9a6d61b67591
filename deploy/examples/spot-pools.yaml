# Spot nodes come and go. Move pods back to them, and spread replicas again, when capacity returns.
# Assumes that spot nodes have the label pool=spot and the taint example.com/spot:NoSchedule.
# Needs the webhook: the chart's permissions.steer, or deploy/components/steer for kustomize.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

triggers:
  # A spot node that has lasted two minutes is worth moving to.
  - event: NodeReady
    nodeSelector: pool=spot
    after: 2m
  # A spot node that stops answering is not coming back.
  - event: PodUnknown
    nodeSelector: pool=spot
    after: 10s

# A toleration does not attract, so each replacement is sent to its spot node.
moves:
  steer: true
# Being on spot matters more than having a node to oneself.
priorities: [ReturnPodsToToleratedNodes]

safety:
  allowDowntime: false

profiles:
  - name: lost-nodes
    pluginConfig:
      - name: PodLifeTime
        args:
          states: [Unknown]
    plugins:
      deschedule:
        enabled: [PodLifeTime]

  - name: back-to-spot
    pluginConfig:
      # Saving money is not worth taking a lone replica down.
      - name: DefaultEvictor
        args:
          minReplicas: 2
      - name: ReturnPodsToToleratedNodes
        args:
          includedTaints: [example.com/spot]
      - name: RemoveDuplicates
        args:
          namespaces:
            exclude: [kube-system]
    plugins:
      deschedule:
        enabled: [ReturnPodsToToleratedNodes]
      balance:
        enabled: [RemoveDuplicates]
