{{/*
Refuses a stop control that Reseat would refuse, since it would then go on evicting under its last good policy.
These are the cases that the schema cannot see: a key in the wrong place, and a mode that a template gives.
*/}}
{{- define "reseat.checkStops" -}}
{{- $places := dict "deschedulerPolicy" (omit . "safety" "moves" "priorities" "prices" "history" "triggers" "queue" "scheduler") -}}
{{- $withMode := dict "deschedulerPolicy.safety" (.safety | default dict) -}}
{{- range $i, $profile := .profiles -}}
  {{- $_ := set $withMode (printf "deschedulerPolicy.profiles[%d]" $i) $profile -}}
  {{- $_ := set $places (printf "deschedulerPolicy.profiles[%d]" $i) (omit $profile "mode" "scope" "moves" "safety") -}}
{{- end -}}
{{- range $name, $strategy := .strategies -}}
  {{- if and (kindIs "map" $strategy) (eq $.apiVersion "descheduler/v1alpha1") -}}
    {{- $_ := set $withMode (printf "deschedulerPolicy.strategies.%s" $name) $strategy -}}
    {{- $_ := set $places (printf "deschedulerPolicy.strategies.%s" $name) (omit $strategy "mode") -}}
  {{- end -}}
{{- end -}}

{{- range $path, $block := $withMode -}}
  {{- if and (hasKey $block "mode") (not (has $block.mode (list "Enforce" "Approve" "DryRun" "Paused"))) -}}
    {{- fail (printf "%s.mode is %s. Use Enforce, Approve, DryRun or Paused." $path (toJson $block.mode)) -}}
  {{- end -}}
{{- end -}}

{{- $own := list "safety" "moves" "priorities" "prices" "history" "steer" "surge" "surgeTimeout" "triggers" "queue" "scheduler" "mode" "evictionsPerSecond" "burst" "maxInFlight" "maxUnavailable" "maxUnreadyNodes" "replacementTimeout" "backoff" "churn" "windows" "allowDowntime" "zoneFailover" "scope" "namespaceSelector" "podSelector" "podExpression" -}}
{{- $misspelt := "^(?i)(.?afety|s.?fety|sa.?ety|saf.?ty|safe.?y|safety?.?|asfety|sfaety|saefty|saftey|safeyt|moves?|triggers?|queues?|schedulers?)$" -}}
{{- $misspeltInProfile := "^(?i)(.?cope|s.?ope|sc.?pe|sco.?e|scope?.?|socpe|scpoe|.?afety|s.?fety|sa.?ety|saf.?ty|safe.?y|safety?.?|saftey|moves?)$" -}}
{{- range $path, $block := $places -}}
  {{- range $key, $value := $block -}}
    {{- if hasPrefix "x-" $key -}}
    {{- else if or (and (has $value (list "DryRun" "Paused")) (not (has $key (list "name" "nodeSelector")))) (and (regexMatch "^(?i)(dry.?run|paused?)$" $key) (eq (toJson $value) "true")) -}}
      {{- fail (printf "%s.%s would not stop evictions. Set deschedulerPolicy.safety.mode, or a profile's mode, to DryRun or Paused." $path $key) -}}
    {{- else if and (kindIs "map" $value) (regexMatch $misspeltInProfile $key) (contains "profiles" $path) -}}
      {{- fail (printf "%s.%s is misspelt. A profile takes scope, moves and safety." $path $key) -}}
    {{- else if or (has $key $own) (and (eq $path "deschedulerPolicy") (regexMatch $misspelt $key) (or (kindIs "map" $value) (kindIs "slice" $value))) -}}
      {{- fail (printf "%s.%s is misspelt or misplaced. The keys safety, moves, priorities, prices, triggers, queue and scheduler go directly under deschedulerPolicy, the limits on evictions under safety, surge and steer under moves, and selectors under a profile's scope." $path $key) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end }}
