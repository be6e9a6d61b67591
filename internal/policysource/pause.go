package policysource

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/yesno"
)

const pausedKey = "reseat/paused"

// pauseKeys matches the key, and what someone in a hurry may type for it.
var pauseKeys = regexp.MustCompile(`(?i)^(reseat(\.[a-z.]+)?[/._-])?paused?$`)

// WhyPaused names the annotation or label by which the policy's ConfigMap pauses Reseat, or nothing.
// Whoever set such a key meant to stop evictions, so only a clear no does not, and it undoes no other key.
func WhyPaused(configMap *corev1.ConfigMap) string {
	if why := whyPaused("annotated", configMap.Annotations); why != "" {
		return why
	}
	return whyPaused("labelled", configMap.Labels)
}

func whyPaused(how string, values map[string]string) string {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if !pauseKeys.MatchString(key) || yesno.No(value) {
			continue
		}
		why := fmt.Sprintf("the policy ConfigMap is %s %s: %q", how, key, value)
		if !yesno.Yes(value) {
			why += ", which is neither a clear yes nor a clear no"
		}
		if key != pausedKey {
			why += "; the key is taken for " + pausedKey
		}
		return why
	}
	return ""
}
