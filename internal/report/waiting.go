package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/simulate"
)

// Waiting is a node or a pod for which a strategy waits, for a time or for a receiver. What it has proposed is Held instead.
type Waiting struct {
	Subject
	Strategy
	Reason    string    `json:"reason"`
	UntilTime time.Time `json:"untilTime,omitzero"`
	Setting   string    `json:"setting,omitempty"`
	// Pods is set for a node, and has the namespace/name of each pod that the wait keeps in place.
	Pods []string `json:"pods,omitempty"`
}

// wait is what one strategy waits for.
type wait struct {
	decision.Waiting
	strategy decision.Strategy
}

// findWaits uses up a simulation that is at rest.
func (r *run) findWaits(ctx context.Context, in *Input, simulation *simulate.Simulation, p *policy.Policy) error {
	var own []wait
	for _, s := range p.Strategies {
		for _, w := range simulation.Engine.Waiting(s) {
			own = append(own, wait{w, s.ID})
		}
	}
	forNodes, err := r.waitsForNewNodes(ctx, in, simulation, p)
	if err != nil {
		return err
	}
	// An overloaded node whose receiver is only too new has one wait, which has a time.
	timed := map[podOfStrategy]bool{}
	for _, w := range forNodes {
		for _, pod := range w.Pods {
			timed[podOfStrategy{pod.UID, w.strategy}] = true
		}
	}
	r.waits = slices.Concat(forNodes, slices.DeleteFunc(own, func(w wait) bool {
		return w.Until.IsZero() && slices.ContainsFunc(w.Pods, func(pod *cluster.Pod) bool { return timed[podOfStrategy{pod.UID, w.strategy}] })
	}))
	r.waitOf = map[types.UID]*wait{}
	for i := range slices.Backward(r.waits) {
		for _, pod := range r.waits[i].Pods {
			r.waitOf[pod.UID] = &r.waits[i]
		}
	}
	return r.failure
}

// waitingAlone leaves out a node's pods, which the outcome of each would repeat.
func (in *Input) waitingAlone(w *wait) Waiting {
	converted := Waiting{Subject: Subject{Node: w.Node}, Strategy: in.strategy(w.strategy), Reason: w.Reason, Setting: w.Setting}
	if !w.Until.IsZero() {
		converted.UntilTime = w.Until.UTC().Truncate(time.Second)
	}
	if w.Node == "" {
		converted.Subject = podSubject(w.Pods[0])
	}
	return converted
}

func (in *Input) waiting(w *wait) Waiting {
	converted := in.waitingAlone(w)
	if w.Node != "" {
		names := each(w.Pods, func(pod *cluster.Pod) string { return podSubject(pod).Pod })
		slices.Sort(names)
		converted.Pods = slices.Compact(names)
	}
	return converted
}

// waiting lists the waits that matter, those of nodes first.
func (r *run) waiting(in *Input, matters func(*wait) bool) []Waiting {
	all := []Waiting{}
	for i := range r.waits {
		if matters(&r.waits[i]) {
			all = append(all, in.waiting(&r.waits[i]))
		}
	}
	slices.SortStableFunc(all, func(a, b Waiting) int {
		return cmp.Or(cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Node, b.Node), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Profile, b.Profile))
	})
	return all
}

// narrowWaiting keeps a node for as long as one of the namespace's pods waits with it.
func narrowWaiting(all []Waiting, namespace string) []Waiting {
	other := func(pod string) bool { return !strings.HasPrefix(pod, namespace+"/") }
	for i := range all {
		all[i].Pods = slices.DeleteFunc(all[i].Pods, other)
	}
	return slices.DeleteFunc(all, func(w Waiting) bool { return other(w.Pod) && len(w.Pods) == 0 })
}

func (p *page) waiting(b *Basis, all []Waiting) {
	if len(all) == 0 {
		return
	}
	p.heading("Waiting")
	type likeness struct {
		Strategy
		reason string
		until  int64
	}
	groups, rest := grouped(all, func(w Waiting) likeness { return likeness{w.Strategy, w.Reason, w.UntilTime.Unix()} }), len(all)
	for _, group := range groups[:p.bound(len(groups), maxHolds)] {
		first := &group[0]
		p.sentence(2, span{}, span{bold, p.names(each(group, func(w Waiting) string { return w.label() }))})
		p.sentence(4, span{}, span{text: b.title(first.Strategy) + ": " + first.Reason})
		p.field(6, "pods", p.names(first.Pods))
		p.waitsUntil(6, first, b.At)
		rest -= len(group)
	}
	p.omitted(2, rest, "waiting")
}

func (p *page) waitsUntil(indent int, w *Waiting, now time.Time) {
	p.remedy(indent, &Refusal{UntilTime: w.UntilTime, Setting: w.Setting}, now)
}
