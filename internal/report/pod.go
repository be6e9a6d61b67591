package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/simulate"
)

// Outcome is what becomes of a pod.
type Outcome string

// The outcomes.
const (
	// OutcomeEvict is of a pod that the plan evicts.
	OutcomeEvict Outcome = "Evict"
	// OutcomeHeld is of a pod that a strategy proposes and a check refuses.
	OutcomeHeld Outcome = "Held"
	// OutcomeSpared is of a pod that could go, but need not once others have.
	OutcomeSpared Outcome = "Spared"
	// OutcomeStays is of a pod that no strategy proposes.
	OutcomeStays Outcome = "Stays"
	// OutcomeLeaving is of a pod that is terminating, detached or being evicted.
	OutcomeLeaving Outcome = "Leaving"
	// OutcomeMoved is of a pod that is gone, and that a PodMove tells of.
	OutcomeMoved Outcome = "Moved"
)

// PodOutcome is a pod's outcome, with the one cause that decides it.
type PodOutcome struct {
	Subject
	Outcome Outcome `json:"outcome"`
	Summary string  `json:"summary"`
	// Eviction is set for OutcomeEvict, and Refusal for OutcomeHeld.
	Eviction *Eviction `json:"eviction,omitempty"`
	Refusal  *Refusal  `json:"objection,omitempty"`
	// Waiting is set for an OutcomeStays that may end with a wait.
	Waiting *Waiting `json:"waiting,omitempty"`
}

// Answer is what one strategy and the checks say about a pod as things stand.
type Answer struct {
	Strategy
	Proposed bool          `json:"proposed"`
	Kind     decision.Kind `json:"kind,omitempty"`
	// Reason is why the strategy proposes the pod, or why not.
	Reason      string `json:"reason"`
	Destination string `json:"destination,omitempty"`
	// Refusals holds, for a pod that is not proposed, the protections that would apply.
	Refusals []Refusal `json:"objections"`
}

// PodExplanation says why a pod goes or stays.
type PodExplanation struct {
	Basis
	PodOutcome
	// Pending is set for a pod that has no node.
	Pending *Pending `json:"pending,omitempty"`
	Answers []Answer `json:"answers"`
	// History has the PodMoves of the pod, and the one that it is the replacement in.
	History []podmove.PodMove `json:"history,omitempty"`
}

// ExplainPod asks every strategy and check about one pod.
func (a *Analysis) ExplainPod(ctx context.Context, namespace, name string) (*PodExplanation, error) {
	in := a.in
	history := in.historyOf(namespace, podmove.Subject{Kind: "pod", Name: name})
	if in.Cluster.Pod(namespace, name) == nil {
		return explainMoved(in, namespace, name, history)
	}
	r, err := a.run(ctx)
	if err != nil {
		return nil, err
	}
	present := a.present()
	pod := present.Model().Pod(namespace, name)
	answers := in.answers(present, pod)
	e := &PodExplanation{Basis: r.basis(in), PodOutcome: r.outcome(in, pod, answers), Answers: answers, History: history}
	if pod.NodeName == "" && pod.Live() {
		if e.Pending = new(r.advisor(in).pending(in.Cluster.Current(pod))); e.Outcome == OutcomeStays && e.Waiting == nil {
			e.Summary = e.Pending.Reason
		}
	}
	return e, nil
}

// Evicts reports whether the plan evicts the pod.
func (e *PodExplanation) Evicts() bool { return e.Outcome == OutcomeEvict }

func (in *Input) answers(present *simulate.Simulation, pod *cluster.Pod) []Answer {
	answers := []Answer{}
	for _, a := range present.Engine.Explain(pod) {
		answer := Answer{Strategy: in.strategy(a.Strategy), Reason: a.Reason, Destination: a.Verdict.Destination, Refusals: []Refusal{}}
		switch {
		case a.Proposal != nil && a.Proposal.Drain != nil && a.Proposal.Drain.For == pod: // it would move others, and not this pod
			a.Verdict.Refusals = nil
		case a.Proposal != nil:
			answer.Proposed, answer.Kind = true, a.Proposal.Kind
		}
		for _, refusal := range a.Verdict.Refusals {
			answer.Refusals = append(answer.Refusals, refusalOf(refusal))
		}
		answers = append(answers, answer)
	}
	return answers
}

// outcomes puts the pods that would be evicted first.
func (r *run) outcomes(ctx context.Context, in *Input, present *simulate.Simulation, pods []*cluster.Pod) ([]PodOutcome, error) {
	all := []PodOutcome{}
	for _, listed := range pods {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		pod := present.Model().Current(listed)
		all = append(all, r.outcome(in, pod, in.answers(present, pod)))
	}
	order := []Outcome{OutcomeEvict, OutcomeHeld, OutcomeSpared, OutcomeLeaving, OutcomeStays}
	slices.SortFunc(all, func(a, b PodOutcome) int {
		return cmp.Or(slices.Index(order, a.Outcome)-slices.Index(order, b.Outcome), cmp.Compare(a.Pod, b.Pod))
	})
	return all, nil
}

// outcome goes by the plan first: replicas are proposed alike, and only a run tells which of them go.
func (r *run) outcome(in *Input, pod *cluster.Pod, answers []Answer) PodOutcome {
	outcome := PodOutcome{Subject: podSubject(pod)}
	if i := slices.IndexFunc(r.evictions, func(e decision.Eviction) bool { return e.Pod.UID == pod.UID }); i >= 0 {
		e := r.eviction(in, i)
		outcome.Outcome, outcome.Eviction, outcome.Summary = OutcomeEvict, &e, e.Name+": "+e.Reason
		return outcome
	}
	if pod.Leaving() {
		if outcome.Outcome, outcome.Summary = OutcomeLeaving, "it is terminating"; pod.StandsIn() {
			outcome.Summary = r.unfinishedSurge(pod)
		} else if !pod.Terminating {
			outcome.Summary = "Reseat has asked for its eviction"
		}
		return outcome
	}
	held := func(strategy string, refusal Refusal) PodOutcome {
		refusal.RuledOut = nil // the answers have them
		outcome.Outcome, outcome.Refusal = OutcomeHeld, &refusal
		outcome.Summary = fmt.Sprintf("%s would evict it, but %s", strategy, refusal.Reason)
		return outcome
	}
	if h := r.holdOf(pod); h != nil {
		// Where the same check already refuses, its current figures agree with the rest of the explanation.
		if now := refusalBy(answers, h.Strategy, h.refusal.Check); now != nil {
			return held(h.Strategy.Name, *now)
		}
		outcome = held(h.Strategy.Name, refusalOf(h.refusal))
		outcome.Summary = "after the plan's other moves, " + outcome.Summary
		return outcome
	}
	if w := r.waitOf[pod.UID]; w != nil {
		outcome.Outcome, outcome.Waiting, outcome.Summary = OutcomeStays, new(in.waitingAlone(w)), w.strategy.Name+" waits: "+w.Reason
		return outcome
	}
	if i := slices.IndexFunc(answers, func(a Answer) bool { return a.Proposed && a.obstacle() == nil }); i >= 0 {
		outcome.Outcome, outcome.Summary = OutcomeSpared, r.spared(pod, answers[i].Strategy)
		return outcome
	}
	if i := slices.IndexFunc(answers, func(a Answer) bool { return a.Proposed }); i >= 0 {
		return held(answers[i].Name, *answers[i].obstacle())
	}
	if outcome.Outcome, outcome.Summary = OutcomeStays, "no strategy has a reason to evict it"; len(answers) == 0 {
		outcome.Summary = "the policy enables no strategy"
	}
	return outcome
}

// refusalBy finds a check's refusal of a strategy's proposal, or returns nil.
func refusalBy(answers []Answer, strategy decision.Strategy, check decision.Check) *Refusal {
	for _, a := range answers {
		i := slices.IndexFunc(a.Refusals, func(r Refusal) bool { return r.Check == check })
		if a.Proposed && a.Name == strategy.Name && a.Profile == strategy.Profile && i >= 0 {
			return &a.Refusals[i]
		}
	}
	return nil
}

// obstacle is the first refusal that would outlast a pause, or nil.
func (a *Answer) obstacle() *Refusal {
	for i := range a.Refusals {
		if a.Refusals[i].Check != decision.CheckPaused {
			return &a.Refusals[i]
		}
	}
	return nil
}

// holdOf prefers a refusal of the pod itself to one of its node's drain.
func (r *run) holdOf(pod *cluster.Pod) *hold {
	same := func(other *cluster.Pod) bool { return other != nil && other.UID == pod.UID }
	i := slices.IndexFunc(r.holds, func(h hold) bool { return same(h.Pod) })
	if i < 0 {
		i = slices.IndexFunc(r.holds, func(h hold) bool { return h.Drain != nil && slices.ContainsFunc(h.Drain.Pods, same) })
	}
	if i < 0 {
		return nil
	}
	return &r.holds[i]
}

// spared names the moves that make the pod's own needless: its siblings', or else those from its node.
func (r *run) spared(pod *cluster.Pod, s Strategy) string {
	var siblings, neighbours []string
	for _, e := range r.evictions {
		switch {
		case e.Pod.Simulated:
		case e.Pod.Workload == pod.Workload:
			siblings = append(siblings, e.Pod.Key())
		case e.Pod.NodeName == pod.NodeName:
			neighbours = append(neighbours, e.Pod.Key())
		}
	}
	if len(siblings) == 0 {
		siblings = neighbours
	}
	if len(siblings) == 0 {
		return s.Name + " could evict it, but makes other moves first and then has no reason to"
	}
	return fmt.Sprintf("%s could evict it, but evicting %s is enough", s.Name, some(siblings, fewNames))
}

// condition is what has to happen before a strategy's evictions are real.
func condition(mode policy.Mode) string {
	switch mode {
	case policy.Paused:
		return "once resumed"
	case policy.Approve:
		return "once approved"
	case policy.DryRun:
		return "if not in DryRun"
	}
	return ""
}
