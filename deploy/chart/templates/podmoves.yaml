{{- /*
A template, since Helm never upgrades the folder crds. The history would go with the CRD, so an uninstall or a rollback
keeps it, and with it the policy that guards it.
*/}}
{{- if include "reseat.usesPodMoves" . }}
{{- if not (include "reseat.foreignCRD" .) }}
{{- range $text := prepend (.Files.Get "podmove-policy.yaml" | splitList "\n---\n") (.Files.Get "podmove-crd.yaml") }}
{{- $object := fromYaml $text }}
{{- $_ := set $object.metadata "labels" (include "reseat.labels" $ | fromYaml) }}
{{- $_ := set $object.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
