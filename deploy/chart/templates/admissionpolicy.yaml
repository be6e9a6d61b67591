{{- if (.Values.permissions).surge }}
{{ include "reseat.admissionPolicy" (dict "root" . "name" (printf "%s-pods" (include "reseat.fullname" .)) "account" (include "reseat.serviceAccountName" .)) }}
{{- end }}
