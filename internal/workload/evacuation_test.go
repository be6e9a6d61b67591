package workload_test

import (
	"testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/workload"
)

func TestEvacuates(t *testing.T) {
	for name, test := range map[string]struct {
		pod  *cluster.Pod
		want bool
	}{
		"a VM":               {pod("web-0", "a", ownedBy("kubevirt.io/v1", "VirtualMachineInstance")), true},
		"a broker":           {pod("web-0", "a", ownedBy("core.strimzi.io/v1beta2", "StrimziPodSet")), true},
		"request-evict-only": {pod("web-0", "a", ownedBy("apps/v1", "StatefulSet"), fixture.Annotated(cluster.AnnotationRequestEvictOnly, "")), true},
		"a StatefulSet's":    {pod("web-0", "a", ownedBy("apps/v1", "StatefulSet")), false},
		"an unknown kind's":  {pod("web-0", "a", ownedBy("example.com/v1", "Database")), false},
	} {
		if got := workload.Evacuates(test.pod.Template); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}

func TestVirtualMachineInstance(t *testing.T) {
	wantAwaited(t, "VirtualMachineInstance.kubevirt.io", false)
}

func TestStrimziPodSet(t *testing.T) {
	const kind = "StrimziPodSet.core.strimzi.io"
	wantAwaited(t, kind, true)
	if w, old := load(kind), pod("web-0", "a"); !w.Replaces(pod("web-0", ""), old) || w.Replaces(pod("web-1", ""), old) {
		t.Error("a broker must be replaced by the pod of its name, and by no other")
	}
}
