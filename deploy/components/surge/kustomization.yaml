# For a policy that sets moves.surge: permission to patch pods, and the admission policy that confines it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - ../../admission
patches:
  - target:
      kind: ClusterRole
      name: reseat
    patch: |-
      - op: add
        path: /rules/-
        value:
          apiGroups: [""]
          resources: [pods]
          verbs: [patch]
