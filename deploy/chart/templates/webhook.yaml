{{- if (.Values.permissions).steer }}
{{- $name := include "reseat.fullname" . }}
{{- $service := printf "%s-webhook" ($name | trunc 55 | trimSuffix "-") }}
{{- $namespace := include "reseat.namespace" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $service }}
  namespace: {{ quote $namespace }}
  labels: {{- include "reseat.labels" . | nindent 4 }}
spec:
  # Only the leader knows which pods are expected, and it labels its own pod.
  selector: {{- include "reseat.selectorLabels" . | nindent 4 }}
    reseat/leader: "true"
  ports:
    - {name: https, port: 443, targetPort: webhook}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels: {{- include "reseat.labels" . | nindent 4 }}
webhooks:
  - name: steer.reseat.github.io
    admissionReviewVersions: [v1]
    # Reseat writes the caBundle.
    clientConfig:
      service: {name: {{ $service }}, namespace: {{ quote $namespace }} }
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
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ list "kube-system" $namespace | uniq | toJson }} }
    matchConditions:
      - name: replaceable
        expression: has(object.metadata.ownerReferences) && !has(object.spec.nodeName)
  # The dry-run creation of a labelled Event shows Reseat that the API server reaches it.
  - name: probe.reseat.github.io
    admissionReviewVersions: [v1]
    clientConfig:
      service: {name: {{ $service }}, namespace: {{ quote $namespace }} }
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
{{ include "reseat.admissionPolicy" (dict "root" . "file" "webhook-policy.yaml" "name" $service "account" (include "reseat.serviceAccountName" .)) }}
{{- end }}
