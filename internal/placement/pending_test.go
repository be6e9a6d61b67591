package placement

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPending(t *testing.T) {
	created := func(second int64) func(*corev1.Pod) {
		return func(p *corev1.Pod) { p.CreationTimestamp = metav1.Unix(second, 0) }
	}
	replica := func(p *corev1.Pod) { p.OwnerReferences = []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "web"}} }
	p := newPlacer(node("n1", "a"),
		pod("young", "", created(2)), pod("old", "", created(1)),
		pod("urgent", "", created(9), func(p *corev1.Pod) { p.Spec.Priority = new(int32(1)) }),
		pod("gated", "", func(p *corev1.Pod) { p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "quota"}} }),
		pod("deleted", "", terminating),
		pod("evicted", "n1", replica, terminating), pod("reserved", "", replica, created(3)), pod("scaled-up", "", replica, created(4)),
	)
	p.Cluster.Assume(p.Cluster.Reserve(p.Cluster.Pod("ns", "evicted"), "n1"), p.Cluster.Pod("ns", "reserved"))
	var got []string
	for _, pod := range p.Pending() {
		got = append(got, pod.Name)
	}
	if diff := cmp.Diff([]string{"urgent", "old", "young", "scaled-up"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAssumePending(t *testing.T) {
	nominated := func(name string) func(*corev1.Pod) { return func(p *corev1.Pod) { p.Status.NominatedNodeName = name } }
	for _, tt := range []struct {
		name    string
		pending objects
		// want is the CPU held on n1, which starts with 500m, and on n2.
		want [2]int64
	}{
		{"the best node", objects{pod("a", "", cpu("1"))}, [2]int64{500, 1000}},
		{"each sees the one before", objects{pod("a", "", cpu("1500m")), pod("b", "", cpu("1500m")), pod("c", "", cpu("1500m"))}, [2]int64{2000, 1500}},
		{"no node fits", objects{pod("a", "", cpu("3"))}, [2]int64{500, 0}},
		{"its nominated node, fit or not", objects{pod("a", "", cpu("2"), nominated("n1"))}, [2]int64{2500, 0}},
		{"its claim is missing", objects{pod("a", "", cpu("1"), mounts)}, [2]int64{500, 0}},
	} {
		p := newPlacer(append(tt.pending, node("n1", "a"), node("n2", "a"), pod("resident", "n1", cpu("500m")))...)
		ok := p.AssumePending(p.Cluster.WhatIf(), p.Pending())
		if got := [2]int64{p.Cluster.Node("n1").Held.CPU, p.Cluster.Node("n2").Held.CPU}; !ok || got != tt.want {
			t.Errorf("%s: got %v and %t, want %v", tt.name, got, ok, tt.want)
		}
	}
}

func TestAssumePendingGivesUpOnACrowd(t *testing.T) {
	for count, want := range map[int]bool{maxPending: true, maxPending + 1: false} {
		all := manyNodes(3)
		for i := range count {
			all = append(all, pod(fmt.Sprint("p", i), ""))
		}
		p := newPlacer(all...)
		if got := p.AssumePending(p.Cluster.WhatIf(), p.Pending()); got != want {
			t.Errorf("%d pods: got %t, want %t", count, got, want)
		}
	}
}
