# For a policy that enables HighNodeUtilization, which taints the node that it is emptying.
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
