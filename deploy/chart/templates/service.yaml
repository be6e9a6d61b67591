{{- if or .Values.service.enabled .Values.serviceMonitor.enabled }}
{{- $port := include "reseat.port" . | int }}
{{- if not $port }}{{ fail "cmdOptions.secure-port is 0, so there is nothing for a Service to expose." }}{{ end }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "reseat.fullname" . }}
  namespace: {{ include "reseat.namespace" . | quote }}
  labels: {{- include "reseat.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "reseat.selectorLabels" . | nindent 4 }}
  ports:
    - name: http-metrics
      port: {{ $port }}
      targetPort: https
  {{- include "reseat.optional" (pick .Values.service "ipFamilyPolicy" "ipFamilies") | nindent 2 }}
{{- end }}
