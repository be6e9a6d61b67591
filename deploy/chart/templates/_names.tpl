{{- define "reseat.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "reseat.fullname" -}}
{{- $name := include "reseat.name" . -}}
{{- $derived := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) -}}
{{ .Values.fullnameOverride | default $derived | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "reseat.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{- define "reseat.serviceAccountName" -}}
{{ .Values.serviceAccount.name | default (.Values.serviceAccount.create | ternary (include "reseat.fullname" .) "default") }}
{{- end }}

{{- define "reseat.leaseName" -}}
{{ .Values.leaderElection.resourceName | default (include "reseat.fullname" .) }}
{{- end }}

{{/* Upstream's chart reads the misspelt key first, so values files have it. */}}
{{- define "reseat.leaseNamespace" -}}
{{ coalesce .Values.leaderElection.resourceNamescape .Values.leaderElection.resourceNamespace (include "reseat.namespace" .) }}
{{- end }}

{{- define "reseat.selectorLabels" -}}
app.kubernetes.io/name: {{ include "reseat.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "reseat.labels" -}}
{{- $labels := include "reseat.selectorLabels" . | fromYaml -}}
{{- $_ := set $labels "app.kubernetes.io/managed-by" .Release.Service -}}
{{- $_ := set $labels "helm.sh/chart" (printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" | trunc 63 | trimSuffix "-") -}}
{{ merge $labels (.Values.commonLabels | default dict) | toYaml }}
{{- end }}

{{/* Renders the entries of a dict that are not empty. */}}
{{- define "reseat.optional" -}}
{{- $set := dict -}}
{{- range $key, $value := . }}{{ if $value }}{{ $_ := set $set $key $value }}{{ end }}{{ end -}}
{{- if $set }}{{ toYaml $set }}{{ end -}}
{{- end }}
