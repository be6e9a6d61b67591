package request

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// MaxProposals bounds the PodMoves that Reseat has proposed and that have not ended. It is above what one node runs.
const MaxProposals = 500

// slots is the line of the keys that have something to propose, and may not yet.
var slots = decision.Limit(decision.CheckApproval)

const (
	approvalSetting = "reseat approve, or safety.mode"
	planChanged     = "the cluster has changed, and so has the plan"
)

// PodsOf lists the pods that a proposal would move, with those of the nodes that are admitted with it.
func PodsOf(p *decision.Proposal) []*cluster.Pod {
	if p.Drain == nil {
		return []*cluster.Pod{p.Pod}
	}
	pods := slices.Clone(p.Drain.Pods)
	for _, other := range p.Drain.Others() {
		pods = append(pods, other.Pods...)
	}
	return pods
}

// all reports whether each pod has a PodMove of the strategy that passes the test.
func (r *Registry) all(s decision.Strategy, pods []*cluster.Pod, test func(*entry) bool) bool {
	return !slices.ContainsFunc(pods, func(pod *cluster.Pod) bool {
		e := r.byPod[pod.UID]
		return e == nil || e.Strategy != s || !test(e)
	})
}

func ownPods(p *decision.Proposal) []*cluster.Pod {
	if p.Drain != nil {
		return p.Drain.Pods
	}
	return []*cluster.Pod{p.Pod}
}

// Shown reports whether operators have seen a proposal's pod, or every pod of its first node.
func (r *Registry) Shown(s decision.Strategy, p *decision.Proposal) bool {
	return r.all(s, ownPods(p), func(e *entry) bool { return e.proposed })
}

// whole reports whether a PodMove is approved, and the rest of its plan too.
func (r *Registry) whole(e *entry) bool {
	for member := range r.byPlan[e.Plan] {
		if !member.Approved {
			return false
		}
	}
	return e.Approved
}

// Approved reports whether a case may go ahead.
func (r *Registry) Approved(c *decision.Case) bool {
	if c.Strategy == decision.RequestedMove {
		return r.entryOf(c).Approved
	}
	return r.all(c.Strategy, ownPods(&c.Proposal), r.whole)
}

// Confine cuts a plan down to the nodes whose pods were approved or shown with the first, or else to what may wait at once.
func (r *Registry) Confine(c *decision.Case) {
	if c.Drain == nil || c.Drain.With == nil || len(c.Drain.Pods) == 0 {
		return
	}
	whole, confined, left := c.Drain, *c.Drain, MaxProposals-len(c.Drain.Pods)
	leftOut := func(other *decision.Drain) bool {
		left -= len(other.Pods)
		return len(other.Pods) > 0 && (left < 0 || slices.ContainsFunc(other.Pods, func(pod *cluster.Pod) bool { return r.declinedAs(c.Strategy, pod) != "" }))
	}
	if r.Shown(c.Strategy, &c.Proposal) {
		plan := r.byPod[whole.Pods[0].UID].Plan
		leftOut = func(other *decision.Drain) bool {
			return !r.all(c.Strategy, other.Pods, func(e *entry) bool { return e.Plan == plan && e.proposed })
		}
	}
	confined.With = sync.OnceValue(func() []*decision.Drain { return slices.DeleteFunc(slices.Clone(whole.Others()), leftOut) })
	c.Drain = &confined
}

// declinedAs names the deleted PodMove in which a strategy has proposed the pod, if there is one.
func (r *Registry) declinedAs(s decision.Strategy, pod *cluster.Pod) string {
	for _, m := range r.declined[pod.UID] {
		if m.Strategy == s {
			return m.Name
		}
	}
	return ""
}

// Obstacle is why a case cannot be proposed, whatever the guard says. It is nil if it can.
func (r *Registry) Obstacle(key Key, c *decision.Case) *decision.Refusal {
	if c.Strategy == decision.RequestedMove {
		return nil
	}
	for _, pod := range PodsOf(&c.Proposal) {
		if name := r.declinedAs(c.Strategy, pod); name != "" {
			return &decision.Refusal{
				Check: decision.CheckApproval, Reason: fmt.Sprintf("PodMove %s was declined", name), Until: "Reseat restarts", Wait: decision.On(decision.Topic(pod.Ref())),
			}
		}
		if e := r.byPod[pod.UID]; e != nil && !e.claimableBy(key) {
			return &decision.Refusal{
				Check: decision.CheckApproval, Routine: true, Until: "that has ended", Wait: decision.On(decision.PodMoveTopic(e.NamespacedName)),
				Reason: fmt.Sprintf("PodMove %s already covers pod %s", e.Name, pod.Key()),
			}
		}
	}
	return nil
}

// Propose has a case that the guard allows wait as PodMoves, and returns what holds it. placed is false if it got none.
func (r *Registry) Propose(key Key, c *decision.Case, verdict decision.Verdict) (refusal decision.Refusal, placed bool) {
	refusal = decision.Refusal{Check: decision.CheckApproval, Setting: approvalSetting, Until: "it is approved"}
	if c.Strategy == decision.RequestedMove {
		e := r.entryOf(c)
		e.last, refusal.Reason = *c, awaits(e)
		r.tell(e, decision.Progress{Phase: decision.PhaseAwaitingApproval, Refusal: &refusal, Verdict: verdict})
		return refusal, true
	}
	if !r.listed {
		refusal.Reason, refusal.Setting = "the mode is Approve, and PodMoves cannot be read", "install the PodMove CRD, and grant Reseat its permissions"
		refusal.Until, refusal.Wait.Line = "they can", slots
		return refusal, false
	}
	pods, plan := PodsOf(&c.Proposal), ""
	if !r.Shown(c.Strategy, &c.Proposal) {
		if c.Drain != nil { // an approval of part of it was for another plan
			r.replace(key)
			plan = r.NewName(pods[0])
		}
		if r.proposals > 0 && r.proposals+len(pods) > MaxProposals {
			refusal.Reason = fmt.Sprintf("the mode is Approve, %d moves already wait for approval, and the limit is %d", r.proposals, MaxProposals)
			refusal.Until, refusal.Wait.Line = "some of those have ended", slots
			return refusal, false
		}
	}
	for _, pod := range slices.Backward(pods) {
		e := r.open(key, moveOf(c, pod), plan)
		if !e.proposed {
			e.proposed = true
			r.proposals++
		}
		if refusal.Reason = awaits(e); c.Drain != nil {
			verdict = decision.Verdict{Prediction: decision.Prediction{Destination: destinationOf(c.Drain, pod)}}
		}
		r.tell(e, decision.Progress{Phase: decision.PhaseAwaitingApproval, Refusal: new(refusal), Verdict: verdict})
	}
	return refusal, true
}

func awaits(e *entry) string {
	if e.Plan != "" {
		return fmt.Sprintf("the mode is Approve, and the plan of PodMove %s has moves that are not approved", e.Name)
	}
	return fmt.Sprintf("the mode is Approve, and PodMove %s is not approved", e.Name)
}

// replace withdraws a key's plan for another. What has begun goes on.
func (r *Registry) replace(key Key) {
	for _, e := range sorted(maps.Keys(r.byKey[key])) {
		if !e.moving && !r.begun(e) {
			r.end(e, decision.PhaseWithdrawn, planChanged)
		}
	}
}

// moveOf is the case of one of the pods of a case.
func moveOf(c *decision.Case, pod *cluster.Pod) decision.Case {
	move := *c
	if move.Drain, move.Pod = nil, pod; c.Drain != nil && pod.NodeName != c.Drain.Node {
		move.Reason = fmt.Sprintf("node %s is to be freed after node %s", pod.NodeName, c.Drain.Node)
	}
	return move
}

func destinationOf(first *decision.Drain, pod *cluster.Pod) string {
	for _, drain := range append([]*decision.Drain{first}, first.Others()...) {
		if drain.Node == pod.NodeName {
			return drain.Destinations[pod.UID]
		}
	}
	return ""
}

func (r *Registry) approvalChanged(e *entry) {
	if e.moving || e.ended || (e.Approved && !r.whole(e)) {
		return
	}
	if e.Approved {
		for _, member := range sorted(maps.Keys(r.byPlan[e.Plan]), slices.Values([]*entry{e})) {
			if !member.moving {
				r.tell(member, decision.Progress{Phase: decision.PhasePending})
			}
		}
	}
	if e.key != (Key{}) {
		r.host.Queue(e.key)
	}
}

// decline remembers a proposal that was deleted, or it would be made again at once. The rest of its plan goes with it.
func (r *Registry) decline(e *entry) {
	maps.DeleteFunc(r.declined, func(uid types.UID, moves []decision.PodMove) bool {
		pod := r.cluster.Pod(moves[0].Namespace, moves[0].Pod)
		return pod == nil || pod.UID != uid
	})
	r.declined[e.PodUID] = append(r.declined[e.PodUID], e.PodMove)
	for _, member := range sorted(maps.Keys(r.byPlan[e.Plan])) {
		if member != e && !member.moving {
			r.declined[member.PodUID] = append(r.declined[member.PodUID], member.PodMove)
			r.end(member, decision.PhaseWithdrawn, fmt.Sprintf("PodMove %s of its plan was deleted", e.Name))
		}
	}
}
