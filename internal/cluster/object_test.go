package cluster_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func TestOnlyWhatDecisionsReadChangesTheModel(t *testing.T) {
	transition := func(n *corev1.Node) { n.Status.Conditions[0].LastTransitionTime = metav1.NewTime(f.Now()) }
	down := f.Condition(corev1.ConditionFalse)
	for name, test := range map[string]struct {
		a, b runtime.Object
		same bool
	}{
		"a pod's other annotation": {f.Pod("p", "a"), f.Pod("p", "a", f.Annotated("note", "x")), true},
		"a pod's node":             {f.Pod("p", "a"), f.Pod("p", "b"), false},
		"a pod's label":            {f.Pod("p", "a"), f.Pod("p", "a", f.Label("k", "v")), false},
		"the same container state": {f.Pod("p", "a", f.Waiting("x")), f.Pod("p", "a", f.Waiting("x")), true},
		"another container state":  {f.Pod("p", "a", f.Waiting("x")), f.Pod("p", "a", f.Waiting("y")), false},
		"a Ready node's timestamp": {f.Node("a"), f.Node("a", transition), true},
		"a second outage":          {f.Node("a", down), f.Node("a", down, transition), false},
		"allocatable":              {f.Node("a"), f.Node("a", f.Cores("8")), false},
		"a taint's value":          {f.Node("a", f.Tainted("k=1")), f.Node("a", f.Tainted("k=2")), false},
		"the same PDB":             {f.Budget("b", "x", 2, 1), f.Budget("b", "x", 2, 1), true},
		"a PDB's status":           {f.Budget("b", "x", 2, 1), f.Budget("b", "x", 1, 1), false},
	} {
		t.Run(name, func(t *testing.T) {
			c := f.Cluster(f.Objects{test.a})
			before := c.Version()
			c.Apply(trim.Object(test.b), f.Now())
			equal(t, test.same, c.Version() == before)
		})
	}
}

func TestAStampKeepsATimeOrItsAbsence(t *testing.T) {
	for in, want := range map[time.Time]time.Time{f.Now(): f.Now(), {}: {}, time.Unix(-1, 0): {}} {
		equal(t, want, cluster.StampOf(in).Time())
	}
}
