{{- with include "reseat.policy" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "reseat.fullname" $ }}-policy
  namespace: {{ include "reseat.namespace" $ | quote }}
  labels: {{- include "reseat.labels" $ | nindent 4 }}
data:
  policy.yaml: | {{- nindent 4 . }}
{{- end }}
