{{- $budget := .Values.podDisruptionBudget }}
{{- if $budget.enabled }}
{{- $hasMin := not (kindIs "invalid" $budget.minAvailable) }}
{{- $hasMax := not (kindIs "invalid" $budget.maxUnavailable) }}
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
  selector:
    matchLabels: {{- include "reseat.selectorLabels" . | nindent 6 }}
{{- end }}
