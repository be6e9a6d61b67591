{{/* Confines one account's right to patch pods. It takes the root, the objects' name, the account's, and their annotations. */}}
{{- define "reseat.admissionPolicy" -}}
{{- $spec := (.root.Files.Get "admission-policy.yaml" | fromYaml).spec -}}
{{- $user := printf "system:serviceaccount:%s:%s" (include "reseat.namespace" .root) .account -}}
{{- $_ := set $spec "matchConditions" (list (dict "name" "reseat" "expression" (printf "request.userInfo.username == %q" $user))) -}}
{{- $metadata := dict "name" .name "labels" (include "reseat.labels" .root | fromYaml) "annotations" .annotations | include "reseat.optional" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- $metadata | nindent 2 }}
spec: {{- toYaml $spec | nindent 2 }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{- $metadata | nindent 2 }}
spec:
  policyName: {{ .name }}
  validationActions: [Deny]
{{- end }}
