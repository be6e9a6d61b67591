package engine_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	f "github.com/reseat/reseat/internal/fixture"
)

func TestATransientTaintGetsTimeToPass(t *testing.T) {
	for key, transient := range map[string]bool{
		"readiness.k8s.io/network-not-ready":                    true,
		"status-taint.cluster-autoscaler.kubernetes.io/repair":  true,
		"startup-taint.cluster-autoscaler.kubernetes.io/driver": true,
		"ignore-taint.cluster-autoscaler.kubernetes.io/cni":     true,
		"aws-node-termination-handler/rebalance-recommendation": true,
		"aws-node-termination-handler/spot-itn":                 false,
		"example.com/readiness.k8s.io":                          false,
	} {
		t.Run(key, func(t *testing.T) {
			r := newEnv(t, f.Policy(taints), f.Nodes("a b"), f.App("web", "a"))
			r.apply(f.Node("a", f.Tainted(key)))
			r.run(4 * time.Minute)
			expect(r, "the pod has stayed", r.evicted() == "", transient)
			r.run(2 * time.Minute)
			r.expectEvicted("web-0")
		})
	}
}

func TestANodeWithATransientTaintIsNoDestination(t *testing.T) {
	const key = "readiness.k8s.io/storage"
	r := newEnv(t, f.Policy(duplicates), f.Nodes("a"), f.Nodes("b", f.Tainted(key)), f.App("web", "a a", f.Tolerates(key)))
	r.run(time.Hour)
	r.apply(f.Node("b"))
	r.run(14 * time.Second)
	r.expectEvicted("")
	r.run(2 * time.Second)
	r.expectWhere("web", "a=1 b=1")
}

func TestAnOlderKarpentersDrainIsLeftToIt(t *testing.T) {
	nodes := []f.Objects{f.Nodes("a", f.Tainted("karpenter.sh/disruption=disrupting")), f.Nodes("b"), f.App("web", "a")}
	checkStates(t, []state{
		{"by default", []string{taints}, nodes, "", "a=1", "web-0", "another controller is draining"},
		{"unless the policy names the taint", []string{taints + " {includedTaints: [karpenter.sh/disruption]}"}, nodes, "web-0", "b=1", "", ""},
	})
}

func TestStatesAsKubectlShowsThem(t *testing.T) {
	rejected := func(p *corev1.Pod) { p.Status.Reason = "OutOfcpu" }
	pods := []f.Objects{
		f.Nodes("a b"), f.App("web", "a"), f.App("lost", "a", f.Exited("ContainerStatusUnknown", 137)), f.App("error", "a", f.Exited("Error", 1)),
		f.App("stuck", "a", f.Waiting("RunContainerError")), f.App("rejected", "a", f.Phase(corev1.PodFailed), rejected),
	}
	checkStates(t, []state{
		{"a container that has ended", []string{"PodLifeTime {states: [ContainerStatusUnknown]}"}, pods, "lost-0", "a=1", "error-0", "in none of the `states`"},
		{"one that waits, and a pod's own reason", []string{"PodLifeTime {states: [RunContainerError, OutOfcpu]}"}, pods, "rejected-0 stuck-0", "a=1", "", ""},
	})
}

func TestSchedulerNames(t *testing.T) {
	const named = "scheduler: {names: [packer]}"
	packer := f.Scheduler("packer")
	drawnBack := []f.Objects{zones("a", "b"), f.App("web", "a a", f.Prefers(zone, "a"), packer)}
	lastSlot := []f.Objects{
		f.Nodes("a", f.Tainted("broken")), f.Nodes("b", f.Cores("1500m")), f.App("web", "a", f.CPU("1")),
		{f.Pod("waiting", "", f.CPU("1"), f.Phase(corev1.PodPending), packer)},
	}
	checkStates(t, []state{
		{"its scores are predicted", []string{duplicates, named}, drawnBack, "", "a=2", "web-0", "would come back to node a"},
		{"control: another name's are not", []string{duplicates, "scheduler: {names: [other]}"}, drawnBack, "web-0", "a=1 b=1", "", ""},
		{"its Pending pods go first", []string{taints, named}, lastSlot, "", "a=1", "web-0", "pods that wait for a node"},
		{"control: unless it is unknown", []string{taints}, lastSlot, "web-0", "b=1", "", ""},
	})
}
