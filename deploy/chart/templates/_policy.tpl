{{/* The text of policy.yaml; empty if the user supplies the ConfigMap. */}}
{{- define "reseat.policy" -}}
{{- if kindIs "map" .Values.deschedulerPolicy -}}
  {{- $policy := deepCopy .Values.deschedulerPolicy -}}
  {{- $old := and (hasKey $policy "strategies") (or (not (empty $policy.strategies)) (empty $policy.profiles)) -}}
  {{- $version := .Values.deschedulerPolicyAPIVersion | default $policy.apiVersion | default ($old | ternary "descheduler/v1alpha1" "descheduler/v1alpha2") -}}
  {{- if not (or (hasKey $policy "profiles") (hasKey $policy "strategies")) -}}
    {{- if eq $version "descheduler/v1alpha1" -}}
      {{- fail "A descheduler/v1alpha1 policy needs deschedulerPolicy.strategies." -}}
    {{- end -}}
    {{- range $key, $value := .Files.Get "policy.yaml" | fromYaml -}}
      {{- if not (hasKey $policy $key) -}}
        {{- $_ := set $policy $key $value -}}
      {{- else if and (kindIs "map" $value) (kindIs "map" (get $policy $key)) -}}
        {{- /* Key by key, so that safety.mode does not take allowDowntime: false with it. merge would overwrite a false. */ -}}
        {{- range $inner, $default := $value -}}
          {{- if not (hasKey (get $policy $key) $inner) }}{{ $_ := set (get $policy $key) $inner $default }}{{ end -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
apiVersion: {{ $version }}
kind: DeschedulerPolicy
{{ tpl (omit $policy "apiVersion" "kind" | toYaml) . }}
{{- end -}}
{{- end }}

{{/* The next three take the parsed policy, and render something only if it needs the permission. */}}

{{- define "reseat.consolidates" -}}
{{- if (((.strategies).HighNodeUtilization).enabled) }}true{{ end -}}
{{- range .profiles -}}
  {{- $enabled := (((.plugins).balance).enabled) | default list -}}
  {{- if or (has "HighNodeUtilization" $enabled) (has "MakeRoomForPendingPods" $enabled) }}true{{ end -}}
{{- end -}}
{{- end }}

{{- define "reseat.readsMetricsAPI" -}}
{{- if (.metricsCollector).enabled }}true{{ end -}}
{{- range .metricsProviders -}}
  {{- if eq (toString .source) "KubernetesMetrics" }}true{{ end -}}
{{- end -}}
{{- end }}

{{- define "reseat.prometheusSecret" -}}
{{- range .metricsProviders -}}
  {{- if and (eq (toString .source) "Prometheus") (.prometheus).authToken -}}
    {{- $secret := .prometheus.authToken.secretReference -}}
    {{- if not (and ($secret).namespace ($secret).name) -}}
      {{- fail "The Prometheus provider's authToken.secretReference needs both a namespace and a name." -}}
    {{- end -}}
    {{- toYaml $secret -}}
  {{- end -}}
{{- end -}}
{{- end }}
