# Move small pods together when a large one fits no node, although the room is there in total.
# Needs the chart's permissions.surge and permissions.steer, or the components surge, steer and consolidation for kustomize.
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy

moves:
  surge: WhenNeeded
  steer: true

safety:
  allowDowntime: false

profiles:
  - name: make-room
    pluginConfig:
      - name: MakeRoomForPendingPods
        args:
          # Longer than the autoscaler takes to add a node.
          pendingFor: 5m
    plugins:
      balance:
        enabled: [MakeRoomForPendingPods]
