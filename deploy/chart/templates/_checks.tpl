{{/* Refuses values that would install something other than what their author meant. */}}
{{- define "reseat.check" -}}
{{- $values := .Values -}}
{{- $kind := $values.kind | default (or $values.schedule $values.suspend | empty | ternary "Deployment" "CronJob") -}}
{{- if eq $kind "CronJob" -}}
  {{- fail "These values describe a CronJob, but Reseat runs all the time and reacts to events. Set kind: Deployment. To evict only at certain times, or not at all, use safety.windows or safety.mode in deschedulerPolicy." -}}
{{- end -}}
{{- if hasSuffix "descheduler/descheduler" $values.image.repository -}}
  {{- fail "image.repository names the image of kubernetes-sigs/descheduler, which does not take Reseat's flags. Point it at an image built with `make image`." -}}
{{- end -}}
{{- if and (gt (int $values.replicas) 1) (not $values.leaderElection.enabled) -}}
  {{- fail "More than one replica needs leaderElection.enabled, or each of them would evict." -}}
{{- end -}}
{{- if regexMatch "^(0+[a-z]+)+$" $values.deschedulingInterval -}}
  {{- fail "A deschedulingInterval of zero makes Reseat exit after one pass, which a Deployment would restart for ever. Leave it out." -}}
{{- end -}}
{{- $owners := dict "configmap" "deschedulerPolicy" "policy-config-file" "deschedulerPolicy" "descheduling-interval" "deschedulingInterval" "webhook-port" "webhookPort" "webhook-configuration" "permissions.steer" -}}
{{- range $key, $_ := $values.cmdOptions -}}
  {{- $flag := replace "_" "-" $key -}}
  {{- with hasPrefix "leader-elect" $flag | ternary "leaderElection" (get $owners $flag) -}}
    {{- fail (printf "The chart sets --%s itself. Use %s instead of cmdOptions.%s." $flag . $key) -}}
  {{- end -}}
{{- end -}}
{{- $policy := include "reseat.policy" . | fromYaml -}}
{{- include "reseat.checkStops" $policy -}}
{{- $withMoves := dict "deschedulerPolicy" $policy -}}
{{- range $i, $profile := $policy.profiles -}}
  {{- $_ := set $withMoves (printf "deschedulerPolicy.profiles[%d]" $i) $profile -}}
{{- end -}}
{{- range $path, $block := $withMoves -}}
  {{- if and (has ($block.moves).surge (list "WhenNeeded" "Always")) (not ($values.permissions).surge) -}}
    {{- fail (printf "%s.moves.surge is %s, which needs permission to patch pods. Set permissions.surge: true." $path $block.moves.surge) -}}
  {{- end -}}
  {{- if and (eq (toString ($block.moves).steer) "true") (not ($values.permissions).steer) -}}
    {{- fail (printf "%s.moves.steer needs a webhook and permission to patch pods. Set permissions.steer: true." $path) -}}
  {{- end -}}
{{- end -}}
{{- if and $values.hostNetwork ($values.permissions).steer (eq (include "reseat.webhookPort" .) "10250") -}}
  {{- fail "With hostNetwork, port 10250 is the kubelet's. Set webhookPort to another." -}}
{{- end -}}
{{- end }}
