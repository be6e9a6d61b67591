{{- include "reseat.check" . }}
{{- $values := .Values }}
{{- $port := include "reseat.port" . | int }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "reseat.fullname" . }}
  namespace: {{ include "reseat.namespace" . | quote }}
  labels: {{- include "reseat.labels" . | nindent 4 }}
  {{- with $values.deploymentAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  replicas: {{ $values.replicas }}
  {{- if not $values.leaderElection.enabled }}
  strategy:
    type: Recreate
  {{- end }}
  selector:
    matchLabels: {{- include "reseat.selectorLabels" . | nindent 6 }}
  {{- /* Nothing below may depend on the policy, or a change to it would restart the pod. */}}
  template:
    metadata:
      labels: {{- merge (include "reseat.selectorLabels" . | fromYaml) ($values.podLabels | default dict) ($values.commonLabels | default dict) | toYaml | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "reseat.serviceAccountName" . }}
      {{- range $key := list "automountServiceAccountToken" "hostUsers" }}
      {{- if kindIs "bool" (get $values $key) }}
      {{ $key }}: {{ get $values $key }}
      {{- end }}
      {{- end }}
      {{- if $values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- $pod := pick $values "imagePullSecrets" "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" "dnsConfig" "initContainers" }}
      {{- $_ := set $pod "securityContext" $values.podSecurityContext }}
      {{- $_ := set $pod "volumes" (concat ($values.extraVolumes | default list) ($values.extraServiceAccountVolumes | default list)) }}
      {{- include "reseat.optional" $pod | nindent 6 }}
      containers:
        - name: reseat
          image: {{ include "reseat.image" . }}
          imagePullPolicy: {{ $values.image.pullPolicy }}
          args: {{- include "reseat.args" . | nindent 12 }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            {{- with include "reseat.goMemoryLimit" . }}
            - name: GOMEMLIMIT
              value: {{ quote . }}
            {{- end }}
            {{- with $values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- if or $port ($values.permissions).steer }}
          ports:
          {{- end }}
            {{- if ($values.permissions).steer }}
            - name: webhook
              containerPort: {{ include "reseat.webhookPort" . }}
            {{- end }}
          {{- if $port }}
            - name: https
              containerPort: {{ $port }}
          {{- include "reseat.optional" (pick $values "livenessProbe" "readinessProbe") | nindent 10 }}
          {{- end }}
          {{- $container := pick $values "command" "resources" "securityContext" }}
          {{- $_ := set $container "volumeMounts" (concat ($values.extraVolumeMounts | default list) ($values.extraServiceAccountVolumeMounts | default list)) }}
          {{- include "reseat.optional" $container | nindent 10 }}
