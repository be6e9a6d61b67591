{{- /* Each Role lives where its object does. RBAC cannot limit create to a name. */}}
{{- if .Values.rbac.create }}
{{- $name := include "reseat.fullname" . }}
{{- $namespace := include "reseat.namespace" . }}
{{ include "reseat.role" (list . $name $namespace) }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-policy]
    verbs: [get, list, watch]

{{- $ledger := (.Values.cmdOptions).ledger | default (printf "%s/%s-ledger" $namespace $name) | splitList "/" }}
{{- if ne (len $ledger) 2 }}{{ fail "cmdOptions.ledger must be NAMESPACE/NAME." }}{{ end }}
{{ include "reseat.role" (list . (printf "%s-ledger" $name) (first $ledger)) }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ last $ledger | quote }}]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]

{{- if .Values.leaderElection.enabled }}
{{ include "reseat.role" (list . (printf "%s-lease" $name) (include "reseat.leaseNamespace" .)) }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ include "reseat.leaseName" . | quote }}]
    verbs: [get, update]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
{{- end }}

{{- with include "reseat.policy" . | fromYaml | include "reseat.prometheusSecret" | fromYaml }}
{{ include "reseat.role" (list $ (printf "%s-prometheus" $name) .namespace) }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [{{ .name | quote }}]
    verbs: [get, list, watch]
{{- end }}
{{- end }}
