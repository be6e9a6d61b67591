package workload_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/workload"
)

func TestGroupsOf(t *testing.T) {
	type counts struct {
		size, desired, whole int
		own, grouped         bool
	}
	two := slices.Concat(f.Group("llm", 0, "a a"), f.Group("llm", 1, "a a"))
	set := func(spec string) f.Objects {
		return f.Objects{f.Custom("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", "llm", "spec: "+spec)}
	}
	for name, test := range map[string]struct {
		objects f.Objects
		want    counts
	}{
		"two whole groups":        {two, counts{2, 2, 2, true, true}},
		"the other lacks a pod":   {two[:3], counts{2, 2, 1, true, true}},
		"its own is not Ready":    {slices.Concat(two, f.Group("llm", 0, "a a", f.Phase(corev1.PodRunning))[1:]), counts{2, 2, 1, false, true}},
		"the CRD wants more":      {slices.Concat(two, set("{replicas: 3, leaderWorkerTemplate: {size: 2}}")), counts{2, 3, 2, true, true}},
		"every group lacks a pod": {slices.Concat(two, set("{replicas: 2, leaderWorkerTemplate: {size: 3}}")), counts{3, 2, 0, false, true}},
		"leaders alone":           {f.Group("llm", 0, "a"), counts{1, 1, 1, true, false}},
	} {
		c := f.Cluster(f.Nodes("a"), test.objects)
		g, grouped := workload.GroupsOf(c, c.Pod(f.Namespace, "llm-0"), f.Now())
		if got := (counts{g.Size, g.Desired, g.Whole, g.OwnWhole, grouped}); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
