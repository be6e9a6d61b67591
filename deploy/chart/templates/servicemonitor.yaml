{{- $monitor := .Values.serviceMonitor }}
{{- if $monitor.enabled }}
apiVersion: {{ $monitor.apiVersion | default "monitoring.coreos.com/v1" }}
kind: ServiceMonitor
metadata:
  name: {{ include "reseat.fullname" . }}
  namespace: {{ $monitor.namespace | default (include "reseat.namespace" .) | quote }}
  labels: {{- merge (dict) ($monitor.additionalLabels | default dict) (include "reseat.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  namespaceSelector:
    matchNames: [{{ include "reseat.namespace" . | quote }}]
  selector:
    matchLabels: {{- include "reseat.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: http-metrics
      scheme: https
      tlsConfig:
        insecureSkipVerify: {{ $monitor.insecureSkipVerify }}
        {{- with $monitor.serverName }}
        serverName: {{ quote . }}
        {{- end }}
      {{- include "reseat.optional" (pick $monitor "honorLabels" "interval" "metricRelabelings" "relabelings") | nindent 6 }}
{{- end }}
