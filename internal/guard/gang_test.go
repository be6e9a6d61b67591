package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestGang(t *testing.T) {
	kueue := func(group string) fixture.PodOption { return fixture.Label("kueue.x-k8s.io/pod-group-name", group) }
	volcano := fixture.Annotated("scheduling.volcano.sh/group-name", "g")
	driver := func(options ...fixture.PodOption) fixture.Objects {
		return fixture.Pods("driver", "c", append(options, fixture.Owner("Job", "driver"))...)
	}
	run(t, gang, decision.CheckAvailability, []row{
		{name: "all are Ready", pods: kueue("g"), objects: driver(kueue("g"))},
		{name: "another owner's member is not", pods: kueue("g"), objects: driver(kueue("g"), unready), want: "pod default/driver-0 of its gang is not Ready"},
		{name: "the same under Volcano", pods: volcano, objects: driver(volcano, unready), want: "one at a time"},
		{name: "another gang's", pods: kueue("g"), objects: driver(kueue("h"), unready)},
		{name: "a member that has finished", pods: kueue("g"), objects: driver(kueue("g"), fixture.Phase(corev1.PodSucceeded))},
		{name: "a PDB sets the pace", pods: kueue("g"), objects: append(driver(kueue("g"), unready), fixture.Budget("web", "web", 3, 1))},
	})
}
