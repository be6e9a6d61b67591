{{- /*
Runs `reseat cleanup` once the controller and its permissions are gone, so that nothing can begin again behind it.
The hook therefore brings an account of its own.
*/}}
{{- $values := .Values }}
{{- $pods := include "reseat.patchesPods" . }}
{{- $taints := include "reseat.consolidates" (include "reseat.policy" . | fromYaml) }}
{{- if and $values.cleanupOnUninstall $values.rbac.create (or $pods $taints) }}
{{- $name := printf "%s-cleanup" (include "reseat.fullname" . | trunc 55 | trimSuffix "-") }}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
{{- $metadata := dict "name" $name "labels" (include "reseat.labels" . | fromYaml) "annotations" $hook }}
{{- $namespaced := merge (dict "namespace" (include "reseat.namespace" .)) $metadata }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- toYaml $namespaced | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- toYaml $metadata | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list{{ if $pods }}, patch{{ end }}]
  {{- if ($values.permissions).steer }}
  - apiGroups: [""]
    resources: [pods/status]
    verbs: [patch]
  {{- end }}
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list{{ if $taints }}, patch{{ end }}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $name }}
    namespace: {{ include "reseat.namespace" . | quote }}
{{- if $pods }}
---
{{ include "reseat.admissionPolicy" (dict "root" . "file" "admission-policy.yaml" "name" $name "account" $name "annotations" $hook) }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- merge (dict "annotations" (dict "helm.sh/hook-weight" "1")) $namespaced | toYaml | nindent 2 }}
spec:
  backoffLimit: 3
  activeDeadlineSeconds: 240
  template:
    metadata:
      # Without the selector labels, so that the Service and the PodDisruptionBudget leave it out.
      labels: {{- merge (dict "app.kubernetes.io/component" "cleanup") ($values.commonLabels | default dict) | toYaml | nindent 8 }}
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $name }}
      {{- $pod := pick $values "imagePullSecrets" "nodeSelector" "tolerations" "priorityClassName" "dnsConfig" }}
      {{- $_ := set $pod "securityContext" $values.podSecurityContext }}
      {{- include "reseat.optional" $pod | nindent 6 }}
      containers:
        - name: cleanup
          image: {{ include "reseat.image" . }}
          imagePullPolicy: {{ $values.image.pullPolicy }}
          args: [cleanup]
          {{- include "reseat.optional" (pick $values "command" "env" "resources" "securityContext") | nindent 10 }}
{{- end }}
