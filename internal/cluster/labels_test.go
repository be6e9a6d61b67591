package cluster_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func TestLabelsAnswerAsTheirMapDoes(t *testing.T) {
	for _, in := range []labels.Set{{}, {"a": ""}, {"b": "1", "a": "\x01é", "c": ""}, {"a": strings.Repeat("x", 20_000), "b": strings.Repeat("y", 128), "c": "z"}} {
		got := cluster.NewLabels(in)
		equal(t, in, got.Set())
		for _, key := range []string{"a", "b", "c", "d", ""} {
			value, ok := got.Lookup(key)
			equal(t, []any{in[key], in[key], in.Has(key), in.Has(key)}, []any{value, got.Get(key), ok, got.Has(key)})
		}
	}
}

func TestWorkloadsShareOnlyTheTraitsThatAreEqual(t *testing.T) {
	web := trim.Pod(f.Pod("web", "a"))
	for name, test := range map[string]struct {
		change func(*corev1.Pod)
		shared bool
	}{
		"an image":     {func(p *corev1.Pod) { p.Spec.Containers[0].Image = "other" }, true},
		"a label":      {f.Label("k", "v"), true},
		"a namespace":  {func(p *corev1.Pod) { p.Namespace = "other" }, false},
		"a scheduler":  {f.Scheduler("other"), false},
		"a toleration": {func(p *corev1.Pod) { p.Spec.Tolerations = []corev1.Toleration{{Key: "k"}} }, false},
		"a host port":  {func(p *corev1.Pod) { p.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}} }, false},
	} {
		t.Run(name, func(t *testing.T) {
			other := trim.Pod(f.Pod("api", "a", test.change))
			equal(t, []bool{test.shared, test.shared}, []bool{web.Traits == other.Traits, web.Rules == other.Rules})
		})
	}
}
