{{- define "reseat.patchesPods" -}}
{{ if or (.Values.permissions).surge (.Values.permissions).steer }}true{{ end }}
{{- end }}

{{/* Confines one account by a file of this chart. It takes the root, the file, the objects' name, the account's, and their annotations. */}}
{{- define "reseat.admissionPolicy" -}}
{{- $spec := (.root.Files.Get .file | fromYaml).spec -}}
{{- if and (eq .file "admission-policy.yaml") (not (.root.Values.permissions).surge) -}}
  {{- $noSurge := dict "expression" "!variables.detaches" "reason" "Forbidden" "message" "Reseat may not detach a pod without permissions.surge." -}}
  {{- $_ := set $spec "validations" (append $spec.validations $noSurge) -}}
{{- end -}}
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
