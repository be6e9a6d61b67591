{{- define "reseat.image" -}}
{{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
{{- end }}

{{- define "reseat.port" -}}
{{- $options := .Values.cmdOptions | default dict -}}
{{ hasKey $options "secure-port" | ternary (get $options "secure-port") 10258 | int }}
{{- end }}

{{- define "reseat.webhookPort" -}}
{{ .Values.webhookPort | default 10250 | int }}
{{- end }}

{{- define "reseat.args" -}}
- --configmap={{ include "reseat.namespace" . }}/{{ include "reseat.fullname" . }}-policy
{{- /* Under the name descheduler, the binary would exit after one pass if it had no interval. */}}
{{- $asDescheduler := .Values.command | default list | first | default "" | base | eq "descheduler" }}
{{- with .Values.deschedulingInterval | default ($asDescheduler | ternary "5m" "") }}
- --descheduling-interval={{ . }}
{{- end }}
{{- if .Values.leaderElection.enabled }}
- --leader-elect
- --leader-elect-resource-namespace={{ include "reseat.leaseNamespace" . }}
- --leader-elect-resource-name={{ include "reseat.leaseName" . }}
{{- range $key := list "leaseDuration" "renewDeadline" "retryPeriod" }}
{{- with get $.Values.leaderElection $key }}
- --leader-elect-{{ kebabcase $key }}={{ . }}
{{- end }}
{{- end }}
{{- end }}
{{- if (.Values.permissions).steer }}
- --webhook-port={{ include "reseat.webhookPort" . }}
- --webhook-configuration={{ include "reseat.fullname" . }}
{{- end }}
{{- range $key, $value := .Values.cmdOptions }}
{{- if or (kindIs "invalid" $value) (eq (toString $value) "") }}
- {{ printf "--%s" $key | quote }}
{{- else }}
{{- /* toJson keeps a large number from being printed as 1e+06. */}}
- {{ printf "--%s=%s" $key (kindIs "string" $value | ternary $value (toJson $value)) | quote }}
{{- end }}
{{- end }}
{{- end }}

{{/* Follows the memory limit, so that raising the one does not leave Go collecting garbage under the other. */}}
{{- define "reseat.goMemoryLimit" -}}
{{- $limit := ((.Values.resources).limits).memory | toString -}}
{{- $mebibytes := get (dict "Mi" 1 "Gi" 1024 "M" 0.953 "G" 953) (regexFind "[A-Za-z]+$" $limit) -}}
{{- if .Values.goMemoryLimit -}}
{{ .Values.goMemoryLimit }}
{{- else if $mebibytes -}}
{{ mulf (regexFind "^[0-9.]+" $limit) $mebibytes 0.78125 | int }}MiB
{{- end -}}
{{- end }}
