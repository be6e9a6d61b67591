{{- if include "reseat.patchesPods" . }}
{{ include "reseat.admissionPolicy" (dict "root" . "file" "admission-policy.yaml" "name" (printf "%s-pods" (include "reseat.fullname" .)) "account" (include "reseat.serviceAccountName" .)) }}
{{- end }}
