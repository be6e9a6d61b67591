package request

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/decision"
)

// sorted gives entries an order, so that the same input gives the same reports.
func sorted(groups ...iter.Seq[*entry]) (all []*entry) {
	for _, group := range groups {
		all = slices.AppendSeq(all, group)
	}
	slices.SortFunc(all, func(a, b *entry) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(all)
}

// open returns a pod's PodMove, a new one if it has none, and has the key stand behind it.
func (r *Registry) open(key Key, c decision.Case, plan string) *entry {
	e := r.byPod[c.Pod.UID]
	if e != nil && plan != "" && e.Plan != plan && !e.moving {
		r.end(e, decision.PhaseWithdrawn, planChanged)
		e = nil
	}
	if e == nil {
		name := types.NamespacedName{Namespace: c.Pod.Namespace, Name: r.NewName(c.Pod)}
		e = &entry{PodMove: decision.PodMove{NamespacedName: name, Pod: c.Pod.Name, PodUID: c.Pod.UID, Strategy: c.Strategy, Plan: plan}, key: key}
		r.index(e)
	}
	r.claim(key, e)
	e.last = c
	return e
}

// claimableBy reports whether the PodMove is the key's own, or its strategy's and unclaimed.
func (e *entry) claimableBy(key Key) bool {
	return e.Strategy == key.Strategy && (e.key == key || e.key == Key{})
}

func (r *Registry) claim(key Key, e *entry) {
	if e.key == (Key{}) {
		leave(r.byKey, e.key, e)
		e.key = key
		join(r.byKey, key, e)
	}
}

// Admitted hears that a plan begins, so that its key stands behind the PodMoves that it has waited as.
func (r *Registry) Admitted(key Key, c *decision.Case) {
	if len(r.byPod) == 0 {
		return
	}
	for _, pod := range PodsOf(&c.Proposal) {
		if e := r.byPod[pod.UID]; e != nil && e.Strategy == key.Strategy {
			r.claim(key, e)
		}
	}
}

// Held hears of a refusal, and returns the pods whose PodMoves go on waiting. awaited is set if they still need an approval.
func (r *Registry) Held(key Key, c *decision.Case, refusal decision.Refusal, awaited bool) (waiting []types.UID) {
	p := decision.Progress{Phase: decision.PhaseHeld, Refusal: &refusal}
	if refusal.Pacing {
		p.Phase = decision.PhasePending
	}
	switch {
	case c.Strategy == decision.RequestedMove:
		e := r.entryOf(c)
		if e.last = *c; refusal.Never {
			p.Phase = decision.PhaseFailed
			defer r.close(e)
		}
		r.tell(e, p)
		return nil
	case c.Strategy == decision.RequestedDrain: // each of its pods has one, so that the command can list what blocks
		if r.listed && r.byPod[c.Pod.UID] == nil {
			r.open(key, *c, "")
		}
	case len(r.byPod) == 0, refusal.Never, refusal.Check == decision.CheckBackoff, refusal.Check == decision.CheckPlacement && c.Kind == decision.OptionalMove:
		return nil
	case c.Drain != nil && awaited && !r.Shown(c.Strategy, &c.Proposal): // no approval could let it run
		return nil
	}
	for _, pod := range PodsOf(&c.Proposal) {
		e := r.byPod[pod.UID]
		if e == nil || !e.claimableBy(key) {
			continue
		}
		r.claim(key, e)
		waiting = append(waiting, pod.UID)
		own := p
		if e.last = moveOf(c, pod); awaited && e.proposed && !refusal.Never {
			own.Phase = decision.PhaseAwaitingApproval
		}
		if !e.moving {
			r.tell(e, own)
		}
	}
	return waiting
}

// begun reports whether a PodMove's node has a plan under way.
func (r *Registry) begun(e *entry) bool {
	pod, _ := r.podOf(e)
	return pod != nil && e.Plan != "" && r.host.Planned(pod.NodeName)
}

// Settle ends a key's evaluation. It withdraws the PodMoves that no longer stand, and returns what the rest depend on.
func (r *Registry) Settle(key Key, stands func(*decision.PodMove) bool) (wait decision.Wait) {
	for _, e := range sorted(maps.Keys(r.byKey[key])) {
		pod, _ := r.podOf(e)
		switch {
		case e.moving:
			continue
		case pod == nil || pod.Terminating:
			r.end(e, decision.PhaseWithdrawn, "the pod has gone")
			continue
		case !stands(&e.PodMove) && !r.begun(e):
			r.end(e, decision.PhaseWithdrawn, "it is no longer needed, or can no longer be done")
			continue
		}
		wait.Topics = append(wait.Topics, decision.Topic(pod.Ref()), decision.Topic(pod.Workload), decision.NodeTopic(pod.NodeName))
		if e.last.Kind != decision.RequiredMove {
			wait.Topics = append(wait.Topics, decision.AnyOf(decision.TopicScores, ""), decision.AnyOf(decision.TopicMoves, ""))
		}
		if e.Plan != "" {
			wait.Topics = append(wait.Topics, decision.AnyOf(decision.TopicPending, ""))
		}
	}
	return wait
}

// Disown has each PodMove that Reseat has made claimed anew, as under another policy.
func (r *Registry) Disown() {
	clear(r.byKey)
	for _, e := range r.byPod {
		e.key = Key{}
		join(r.byKey, e.key, e)
	}
}

// Unclaimed reports whether some PodMove has no evaluation behind it. Settle with the zero Key withdraws those.
func (r *Registry) Unclaimed() bool { return r.listed && len(r.byKey[Key{}]) > 0 }

// UnclaimedBy reports whether one of those is a strategy's.
func (r *Registry) UnclaimedBy(s decision.Strategy) bool {
	for e := range r.byKey[Key{}] {
		if e.Strategy == s {
			return true
		}
	}
	return false
}

// Granted reports whether a key has an approved move that has yet to start.
func (r *Registry) Granted(key Key) bool {
	for e := range r.byKey[key] {
		if e.Approved && !e.moving {
			return true
		}
	}
	return false
}

// Waiting counts the PodMoves that Reseat has proposed.
func (r *Registry) Waiting() int { return r.proposals }
