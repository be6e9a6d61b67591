{{/* The CRD has one name in a cluster, so another release, or a kustomization, may have installed it. */}}
{{- define "reseat.foreignCRD" -}}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "podmoves.reseat.github.io" -}}
  {{- $owner := .metadata.annotations | default dict -}}
  {{- if or (ne (get $owner "meta.helm.sh/release-name") $.Release.Name) (ne (get $owner "meta.helm.sh/release-namespace") $.Release.Namespace) }}true{{ end -}}
{{- end -}}
{{- end }}

{{/* Without a cluster, as under helm template, the capabilities list no kind at all. */}}
{{- define "reseat.usesPodMoves" -}}
{{- $apis := .Capabilities.APIVersions -}}
{{- $admits := or (not ($apis.Has "v1/Pod")) ($apis.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy") -}}
{{- if kindIs "bool" .Values.podMoves -}}
  {{- if .Values.podMoves }}true{{ end -}}
{{- else if and .Values.rbac.create $admits -}}
  {{- if not (include "reseat.foreignCRD" .) }}true{{ end -}}
{{- end -}}
{{- end }}
