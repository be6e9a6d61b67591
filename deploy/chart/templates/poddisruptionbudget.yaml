{{- $budget := .Values.podDisruptionBudget }}
{{- if $budget.enabled }}
{{- /* Upstream's values switch a limit off with an empty string, or with a 0 beside the other limit. */}}
{{- $hasMin := or $budget.minAvailable (and (eq (toString $budget.minAvailable) "0") (not $budget.maxUnavailable)) | empty | not }}
{{- $hasMax := or $budget.maxUnavailable (and (eq (toString $budget.maxUnavailable) "0") (not $budget.minAvailable)) | empty | not }}
{{- if and $hasMin $hasMax }}{{ fail "podDisruptionBudget takes minAvailable or maxUnavailable, not both." }}{{ end }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "reseat.fullname" . }}
  namespace: {{ include "reseat.namespace" . | quote }}
  labels: {{- include "reseat.labels" . | nindent 4 }}
  {{- with $budget.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- if $hasMin }}
  minAvailable: {{ $budget.minAvailable }}
  {{- else }}
  maxUnavailable: {{ $hasMax | ternary $budget.maxUnavailable 1 }}
  {{- end }}
  {{- with $budget.unhealthyPodEvictionPolicy }}
  unhealthyPodEvictionPolicy: {{ . }}
  {{- end }}
  selector:
    matchLabels: {{- include "reseat.selectorLabels" . | nindent 6 }}
{{- end }}
