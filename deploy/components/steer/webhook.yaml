apiVersion: v1
kind: Service
metadata:
  name: reseat-webhook
  namespace: reseat
spec:
  # Only the leader knows which pods are expected, and it labels its own pod.
  selector:
    app.kubernetes.io/name: reseat
    reseat/leader: "true"
  ports:
    - {name: https, port: 443, targetPort: webhook}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: reseat
webhooks:
  - name: steer.reseat.github.io
    admissionReviewVersions: [v1]
    # Reseat writes the caBundle.
    clientConfig:
      service: {name: reseat-webhook, namespace: reseat}
    failurePolicy: Ignore
    timeoutSeconds: 2
    sideEffects: NoneOnDryRun
    rules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, reseat]}
    matchConditions:
      - name: replaceable
        expression: has(object.metadata.ownerReferences) && !has(object.spec.nodeName)
  # The dry-run creation of a labelled Event shows Reseat that the API server reaches it.
  - name: probe.reseat.github.io
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: reseat-webhook, namespace: reseat}
    failurePolicy: Ignore
    timeoutSeconds: 2
    sideEffects: NoneOnDryRun
    rules:
      - apiGroups: [events.k8s.io]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [events]
    objectSelector:
      matchExpressions:
        - {key: reseat/probe, operator: Exists}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: reseat-webhook
spec:
  policyName: reseat-webhook
  validationActions: [Deny]
