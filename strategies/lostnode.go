package strategies

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

// lostAt is when a pod that has been unknown since then counts as lost.
func (s *Scene) lostAt(node *cluster.Node, since time.Time) time.Time {
	return s.oldEnoughAt(cluster.PodUnknown, node, nil, latest(since, s.BrakeReleased))
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// defaultTolerance is how long Kubernetes itself leaves a pod on a lost node.
const defaultTolerance = 300 * time.Second

var unreachable = cluster.Taint{Taint: corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}}

// onLostNode adds what holds for any removal from a node whose kubelet does not answer.
func onLostNode(s *Scene, proposal *decision.Proposal, node *cluster.Node) {
	pod := proposal.Pod
	proposal.NotBefore = latest(proposal.NotBefore, s.lostAt(node, node.ConditionSince))
	proposal.Note = fmt.Sprintf("the pod remains Terminating until node %s returns, is deleted or is tainted %s", node.Name, corev1.TaintNodeOutOfService)
	proposal.Refusal = stuckReplacement(s.Cluster, pod)
	tolerance := defaultTolerance
	for i := range pod.Tolerations {
		if rules := (cluster.Rules{Tolerations: pod.Tolerations[i : i+1]}); !rules.Tolerates(&unreachable) {
			continue
		}
		if pod.Tolerations[i].TolerationSeconds == nil {
			proposal.Refusal = fmt.Sprintf("the pod tolerates %s for ever", unreachable.Key)
			return
		}
		tolerance = secondsOf(*pod.Tolerations[i].TolerationSeconds)
		break // Kubernetes too reads only the first toleration that matches
	}
	// A pod that runs once may still be at work, and its node may return. A VM cannot migrate from there.
	if tolerance > defaultTolerance || ((workload.RunsOnce(pod.Template) || pod.Marks.Has(cluster.MarkNoRestart)) && !pod.Finished()) {
		proposal.NotBefore = latest(proposal.NotBefore, node.ConditionSince.Add(tolerance))
		proposal.Reason += fmt.Sprintf("; the pod tolerates a lost node for %s", tolerance)
	}
}

// stuckReplacement says why a replacement could not start while the old pod is Terminating.
func stuckReplacement(c *cluster.Cluster, pod *cluster.Pod) string {
	const remedy = "; taint the node " + corev1.TaintNodeOutOfService + " once it is known to be down"
	if kind := pod.Workload.Kind; workload.For(kind).Identity == workload.ByName {
		return "a " + kind.Name() + " replaces a pod only when it is gone, which it cannot be on a lost node" + remedy
	}
	for _, name := range pod.Claims {
		claim := cluster.Find[*cluster.Claim](c, cluster.KindClaim, pod.Namespace, name)
		if claim == nil {
			return fmt.Sprintf("volume %s cannot be read, so it may still be attached to the lost node", name)
		}
		if claim.SingleNode {
			return fmt.Sprintf("ReadWriteOnce volume %s stays attached to the lost node, so a replacement could not start", name) + remedy
		}
	}
	return ""
}
