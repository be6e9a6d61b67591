package workload_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/workload"
)

func TestDaemonSet(t *testing.T) {
	wantIdentity(t, cluster.KindDaemonSet, "5d4f", fixture.Owner("DaemonSet", "web"), fixture.Label("controller-revision-hash", "5d4f"))
	wantAwaited(t, cluster.KindDaemonSet, true)
	if !workload.For(cluster.KindDaemonSet).NoReplicaCount {
		t.Error("a DaemonSet is expected to replace every pod")
	}
}

// The DaemonSet controller does not read declared features, so it makes a pod that then stays Pending.
func TestADaemonSetWantsAPodWhateverTheNodeDeclares(t *testing.T) {
	userNamespace := func(p *corev1.Pod) { p.Spec.HostNetwork, p.Spec.HostUsers = true, new(false) }
	owner := fixture.Owner("DaemonSet", "agent")
	c := fixture.Cluster(fixture.Objects{
		fixture.Node("plain"), fixture.Pod("on-plain", "plain", owner, userNamespace),
		fixture.Node("tainted", fixture.Tainted("k=v")), fixture.Pod("on-tainted", "tainted", owner, userNamespace),
	})
	for pod := range c.Pods() {
		if got := workload.Of(c, pod.Workload).WantsPodOn(pod); got != (pod.NodeName == "plain") {
			t.Errorf("WantsPodOn(%s) = %t", pod.Name, got)
		}
	}
}
