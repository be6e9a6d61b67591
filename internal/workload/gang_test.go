package workload_test

import (
	"testing"

	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/workload"
)

func TestInGang(t *testing.T) {
	volcano := func(name string) f.PodOption { return f.Annotated("scheduling.k8s.io/group-name", name) }
	coscheduled, kueue := f.Label("scheduling.x-k8s.io/pod-group", "g"), f.Label("kueue.x-k8s.io/pod-group-name", "g")
	group := func(apiVersion, name, minMember string) f.Objects {
		return f.Objects{f.Custom(apiVersion, "PodGroup", name, "spec: {minMember: "+minMember+"}")}
	}
	for name, test := range map[string]struct {
		pod     []f.PodOption
		objects f.Objects
		want    bool
	}{
		"a plain pod":                {},
		"coscheduling":               {pod: []f.PodOption{coscheduled}, want: true},
		"coscheduling's older label": {pod: []f.PodOption{f.Label("pod-group.scheduling.sigs.k8s.io", "g")}, want: true},
		"a PodGroup of one":          {pod: []f.PodOption{coscheduled}, objects: group("scheduling.x-k8s.io/v1alpha1", "g", "1")},
		"the other project's":        {pod: []f.PodOption{coscheduled}, objects: group("scheduling.volcano.sh/v1beta1", "g", "1"), want: true},
		"Kueue":                      {pod: []f.PodOption{kueue}, want: true},
		"Kueue, one pod":             {pod: []f.PodOption{kueue, f.Annotated("kueue.x-k8s.io/pod-group-total-count", "1")}},
		"Volcano":                    {pod: []f.PodOption{volcano("g")}, want: true},
		"Volcano's made-up group":    {pod: []f.PodOption{volcano("podgroup-1")}},
		"with a minimum on the pod":  {pod: []f.PodOption{volcano("podgroup-1"), f.Annotated("scheduling.volcano.sh/group-min-member", "3")}, want: true},
		"with a minimum in the CRD":  {pod: []f.PodOption{volcano("podgroup-1")}, objects: group("scheduling.volcano.sh/v1beta1", "podgroup-1", "3"), want: true},
	} {
		if got := workload.InGang(f.Cluster(test.objects), pod("web-0", "a", test.pod...).Template); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}
