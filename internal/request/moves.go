package request

import (
	"fmt"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/strategies"
)

// watchLag is how long a request waits for the watch to show its pod.
const watchLag = time.Second

func requestTarget(name types.NamespacedName) cluster.Target {
	return cluster.Target(decision.PodMoveTopic(name))
}

// TargetOf is the target whose evaluation decides about a requested move.
func TargetOf(c *decision.Case) cluster.Target { return requestTarget(objectOf(c)) }

// unprompted completes a strategy that no event concerns, since the engine queues its keys.
type unprompted struct{}

func (unprompted) Events() []cluster.Event { return nil }
func (unprompted) Affected(*strategies.Scene, *cluster.Signal) strategies.Reach {
	return strategies.Reach{}
}

// Moves is the strategy that proposes what operators have asked for, with one target for each PodMove.
type Moves struct {
	unprompted
	*Registry
}

// Targets implements strategies.Strategy, as the methods below do.
func (m Moves) Targets(*strategies.Scene) (targets []cluster.Target) {
	for _, e := range sorted(maps.Values(m.entries)) {
		if e.Requested && !e.ended {
			targets = append(targets, e.key.Target)
		}
	}
	return targets
}

// TargetOf names none: a request is not found by its pod.
func (Moves) TargetOf(*cluster.Pod) cluster.Target { return requestTarget(types.NamespacedName{}) }

// Explain has one answer.
func (Moves) Explain(*strategies.Scene, *cluster.Pod) string { return "no PodMove asks for it" }

func (r *Registry) waitingRequest(target cluster.Target) *entry {
	if e := r.entries[types.NamespacedName{Namespace: target.Namespace, Name: target.Name}]; e != nil && e.Requested && !e.moving && !e.ended {
		return e
	}
	return nil
}

// Evaluate proposes a request's pod.
func (m Moves) Evaluate(_ *strategies.Scene, target cluster.Target) (result strategies.Result) {
	e := m.waitingRequest(target)
	if e == nil {
		return result
	}
	pod, _ := m.podOf(e)
	if result.Waits = []decision.Wait{decision.On(decision.Topic{Kind: cluster.KindPod, Namespace: e.Namespace, Name: e.Pod})}; pod == nil {
		result.Next = e.seen.Add(watchLag)
	}
	if pod == nil || !pod.Movable() {
		return result
	}
	reason := fmt.Sprintf("PodMove %s asks for it", e.Name)
	if e.To != "" {
		reason = fmt.Sprintf("PodMove %s asks for it on node %s", e.Name, e.To)
	}
	result.Examined, result.Proposals = 1, []decision.Proposal{{
		Kind: decision.RequiredMove, Pod: pod, Reason: reason, PodMove: e.Name, To: e.To, LosesLocalData: e.LosesLocalData,
	}}
	return result
}

// podOf finds the pod that a PodMove means, or says why there is none. A StatefulSet's next pod has the same name.
func (r *Registry) podOf(e *entry) (pod *cluster.Pod, whyNot string) {
	switch pod = r.cluster.Pod(e.Namespace, e.Pod); {
	case pod == nil:
		return nil, fmt.Sprintf("there is no pod %s in namespace %s", e.Pod, e.Namespace)
	case e.PodUID != "" && pod.UID != e.PodUID:
		return nil, fmt.Sprintf("pod %s is not the one with the UID %s", e.Pod, e.PodUID)
	case e.PodUID == "" && pod.Created.Time().After(e.Created):
		return nil, fmt.Sprintf("pod %s is newer than the request", e.Pod)
	}
	return pod, ""
}

// Vet ends a request whose pod cannot be moved at all.
func (r *Registry) Vet(target cluster.Target) {
	e := r.waitingRequest(target)
	if e == nil {
		return
	}
	e.last.Strategy, e.last.Trigger = decision.RequestedMove, cluster.Requested
	pod, why := r.podOf(e)
	if pod != nil {
		e.PodUID, e.last.Pod = pod.UID, pod
	}
	switch {
	case pod == nil && e.last.Pod == nil && e.seen.Add(watchLag).After(r.clock.Now()):
	case pod == nil:
		r.end(e, decision.PhaseFailed, why)
	case pod.Finished():
		r.end(e, decision.PhaseFailed, fmt.Sprintf("the pod has finished (%s), so there is nothing to move", pod.Phase))
	case pod.NodeName == "":
		r.end(e, decision.PhaseFailed, "the pod has no node yet")
	case pod.Leaving():
		r.end(e, decision.PhaseFailed, "the pod is already on its way out")
	}
}

// Cancelled says why a requested move is no longer wanted, or nothing.
func (r *Registry) Cancelled(c *decision.Case) string {
	switch node := r.cluster.Node(c.Pod.NodeName); {
	case c.Strategy == decision.RequestedMove && r.listed && r.followed(c) == nil, c.PodMove != "" && r.declinedAs(c.Strategy, c.Pod) == c.PodMove:
		return fmt.Sprintf("PodMove %s was deleted", c.PodMove)
	case c.Strategy == decision.RequestedDrain && node != nil && !node.Draining():
		return fmt.Sprintf("the drain of node %s was cancelled", node.Name)
	}
	return ""
}
