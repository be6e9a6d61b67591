# For a policy that sets moves.steer: the webhook, its permissions, and the admission policies that confine them.
# Under another namespace or a name prefix, patch the webhook's namespaceSelector, --webhook-configuration and the
# ClusterRole's resourceNames too.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - pods
  - webhook.yaml
  - webhook-policy.yaml
patches:
  - target:
      kind: ClusterRole
      name: reseat
    patch: |-
      - op: add
        path: /rules/-
        value:
          apiGroups: [""]
          resources: [pods, pods/status]
          verbs: [patch]
      - op: add
        path: /rules/-
        value:
          apiGroups: [admissionregistration.k8s.io]
          resources: [mutatingwebhookconfigurations]
          resourceNames: [reseat]
          verbs: [get, watch, update]
  - target:
      kind: Deployment
      name: reseat
    patch: |-
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: --webhook-port=10250
      - op: add
        path: /spec/template/spec/containers/0/ports/-
        value: {name: webhook, containerPort: 10250}
