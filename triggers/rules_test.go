package triggers

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
)

func TestTheFirstMatchingRuleDecides(t *testing.T) {
	compiled := newRules(f.Policy("RemoveDuplicates", `triggers:
  - {event: NodeReady, after: 1m, nodeSelector: pool=spot, strategies: [RemoveDuplicates]}
  - {event: NodeReady, after: 2m, nodeSelector: pool=spot}
  - {event: TaintChanged, taints: ["example.com/*", "gpu=broken"], after: 10s}
  - {event: PodChanged, after: 3m, nodeSelector: "!pool"}
  - {event: PodUnknown, enabled: false}`).Triggers)
	ready := func(pool string) cluster.Signal {
		return cluster.Signal{Event: cluster.NodeReady, Node: cluster.NewNode(f.Node("a", f.Labelled("pool", pool)))}
	}
	taint := func(text string, removed bool) cluster.Signal {
		return cluster.Signal{Event: cluster.TaintChanged, Taint: &cluster.NewNode(f.Node("a", f.Tainted(text))).Taints[0], TaintRemoved: removed}
	}
	for name, test := range map[string]struct {
		strategy string
		signal   cluster.Signal
		want     string
	}{
		"every condition holds":      {"RemoveDuplicates", ready("spot"), "1m0s true"},
		"another strategy":           {"Other", ready("spot"), "2m0s true"},
		"another node":               {"RemoveDuplicates", ready("fixed"), "15s true"},
		"a selector needs a node":    {"", cluster.Signal{Event: cluster.PodChanged}, "0s true"},
		"a wildcard":                 {"", taint("example.com/x=y", false), "10s true"},
		"a dot is no wildcard":       {"", taint("example-com/x", false), "0s true"},
		"a key and value":            {"", taint("gpu=broken", false), "10s true"},
		"a longer value":             {"", taint("gpu=broken2", false), "0s true"},
		"a transient taint is added": {"", taint(corev1.TaintNodeNotReady, false), "5m0s true"},
		"it is removed":              {"", taint(corev1.TaintNodeNotReady, true), "0s true"},
		"disabled keeps its after":   {"", cluster.Signal{Event: cluster.PodUnknown}, "30s false"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, test.want, fmt.Sprint(compiled.find(&policy.Strategy{ID: decision.Strategy{Name: test.strategy}}, &test.signal)))
		})
	}
}
