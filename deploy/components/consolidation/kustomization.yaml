# For a policy that enables HighNodeUtilization or MakeRoomForPendingPods, which taint the nodes that they move pods off.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: ClusterRole
      name: reseat
    patch: |-
      - op: add
        path: /rules/-
        value:
          apiGroups: [""]
          resources: [nodes]
          verbs: [patch]
