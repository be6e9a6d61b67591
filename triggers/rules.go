package triggers

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/policy"
)

// rule is an entry of the triggers block, with its taint patterns compiled.
type rule struct {
	policy.Trigger
	taints *regexp.Regexp
}

type rules []rule

func newRules(triggers []policy.Trigger) rules {
	compiled := make(rules, len(triggers))
	for i, trigger := range triggers {
		compiled[i].Trigger = trigger
		var patterns []string
		for _, pattern := range trigger.Taints {
			patterns = append(patterns, strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")), `\*`, ".*"))
		}
		if len(patterns) > 0 {
			compiled[i].taints = regexp.MustCompile("^(?:" + strings.Join(patterns, "|") + ")$")
		}
	}
	return compiled
}

// find returns the `after` of the first entry that matches, else the default, and whether the event queues work.
func (rs rules) find(s *policy.Strategy, signal *cluster.Signal) (after time.Duration, enabled bool) {
	for i := range rs {
		if r := &rs[i]; r.matches(s, signal) {
			if r.After != nil {
				return *r.After, !r.Disabled
			}
			return defaultAfter(signal), !r.Disabled
		}
	}
	return defaultAfter(signal), true
}

func (r *rule) matches(s *policy.Strategy, signal *cluster.Signal) bool {
	node, taint := signal.Node, signal.Taint
	return r.Event == signal.Event &&
		(len(r.Strategies) == 0 || slices.Contains(r.Strategies, s.ID.Name)) &&
		(r.NodeSelector == nil || (node != nil && r.NodeSelector.Matches(node.Labels))) &&
		(r.taints == nil || (taint != nil && (r.taints.MatchString(taint.Key) || r.taints.MatchString(taint.Key+"="+taint.Value))))
}

func defaultAfter(signal *cluster.Signal) time.Duration {
	switch signal.Event {
	case cluster.NodeReady:
		return 15 * time.Second
	case cluster.PodUnknown:
		return 30 * time.Second
	case cluster.UtilizationChanged:
		return time.Minute
	case cluster.TaintChanged:
		if !signal.TaintRemoved && signal.Taint.Transient() {
			return 5 * time.Minute
		}
	}
	return 0
}
