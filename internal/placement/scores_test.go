package placement

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/trim"
)

// The differential test sees only the formula of the scheduler that it runs.
func TestBalanceFollowsTheVersion(t *testing.T) {
	// The pod takes the node's evenness from 75 to 50.
	for version, want := range map[string]int64{"": 50, "v1.35.4": 50, "v1.36.0": 62, "v1.37.2-eks-1": 62} {
		p := newPlacer(node("n1", "a", func(n *corev1.Node) { n.Status.NodeInfo.KubeletVersion = version }), pod("p", "n1", cpu("1")))
		if got := balance(trim.Pod(pod("new", "", cpu("1"))).Template, p.Cluster.Node("n1")); got != want {
			t.Errorf("%q: got %d, want %d", version, got, want)
		}
	}
}
