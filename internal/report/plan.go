package report

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/simulate"
)

// Plan is what Reseat would do until the cluster comes to rest.
type Plan struct {
	Basis
	// WhatIf is set when the plan follows one.
	WhatIf *WhatIf `json:"whatIf,omitempty"`
	// Namespace is set when the lists of pods have only those of one.
	Namespace string `json:"namespace,omitempty"`
	// AtRest is false when the simulation was cut off, and Held and Waiting are then empty. It does not say that nothing waits.
	AtRest         bool            `json:"atRest"`
	Evictions      []Eviction      `json:"evictions"`
	Consolidations []Consolidation `json:"consolidations"`
	// Surges holds the surges that end in no eviction: those under way, and those that would be rolled back.
	Surges  []Surge    `json:"surges"`
	Held    []Held     `json:"held"`
	Waiting []Waiting  `json:"waiting"`
	Pending []Pending  `json:"pending"`
	Nodes   []NodeLoad `json:"nodes"`
	Gains   Gains      `json:"gains"`
}

// Subject is a pod, or with no Pod a node.
type Subject struct {
	// Pod is namespace/name.
	Pod string `json:"pod,omitempty"`
	// Replacement means the pod that an earlier eviction of the plan puts in Pod's place.
	Replacement bool   `json:"replacement,omitempty"`
	Workload    string `json:"workload,omitempty"`
	Node        string `json:"node"`
}

// Eviction is one planned eviction.
type Eviction struct {
	// Step counts from 1.
	Step int `json:"step"`
	Subject
	// Destination is empty when no replacement is expected, or no node is predicted.
	Destination string `json:"destination,omitempty"`
	// Alternatives counts the other nodes that the scheduler is as likely to pick.
	Alternatives int `json:"alternatives,omitempty"`
	Strategy
	Kind     decision.Kind `json:"kind"`
	Reason   string        `json:"reason"`
	Downtime bool          `json:"downtime"`
	// Surge is set when the replacement starts first, and Steered when Reseat sends it to the Destination.
	Surge   bool     `json:"surge"`
	Steered bool     `json:"steered"`
	Notes   []string `json:"notes,omitempty"`
}

// Surge is a detached pod, and what becomes of it.
type Surge struct {
	Subject
	Strategy
	Summary string `json:"summary"`
}

// Consolidation is how far the emptying of one node comes.
type Consolidation struct {
	Node string `json:"node"`
	Strategy
	State  decision.ConsolidationStep `json:"state"`
	Reason string                     `json:"reason"`
}

// Held is a proposal that still stands refused at rest.
type Held struct {
	Subject
	Strategy
	Reason  string  `json:"reason"`
	Refusal Refusal `json:"objection"`
}

// Refusal is why one check holds a pod. Its released JSON name is "objection".
type Refusal struct {
	Check  decision.Check `json:"check"`
	Reason string         `json:"reason"`
	// Permanent means that only a change to the pod or the policy lifts it.
	Permanent bool                `json:"permanent"`
	Until     string              `json:"until,omitempty"`
	UntilTime time.Time           `json:"untilTime,omitzero"`
	Setting   string              `json:"setting,omitempty"`
	RuledOut  []decision.RuledOut `json:"ruledOut,omitempty"`
}

// NodeLoad is what a node's pods request, before and after the plan.
type NodeLoad struct {
	Name        string `json:"name"`
	Allocatable Load   `json:"allocatable"`
	Before      Load   `json:"before"`
	After       Load   `json:"after"`
}

// Load is an amount of each resource.
type Load struct {
	MilliCPU    int64 `json:"milliCPU"`
	MemoryBytes int64 `json:"memoryBytes"`
	Pods        int64 `json:"pods"`
	// Extended has the extended resources, such as GPUs, whose amount is not zero.
	Extended map[corev1.ResourceName]int64 `json:"extended,omitempty"`
}

// NewPlan simulates the policy on the cluster.
func NewPlan(ctx context.Context, in *Input) (*Plan, error) { return Analyse(in).Plan(ctx) }

// Plan lists what Reseat would do.
func (a *Analysis) Plan(ctx context.Context) (*Plan, error) {
	in := a.in
	r, err := a.run(ctx)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Basis: r.basis(in), AtRest: r.atRest, Evictions: []Eviction{}, Consolidations: r.consolidated(in), Held: []Held{}}
	for i := range r.evictions {
		plan.Evictions = append(plan.Evictions, r.eviction(in, i))
	}
	plan.Surges = []Surge{}
	for _, s := range r.surges {
		surge := Surge{podSubject(s.Pod), in.strategy(s.Strategy), r.unfinishedSurge(s.Pod)}
		if surge.Summary != "" && !slices.Contains(plan.Surges, surge) {
			plan.Surges = append(plan.Surges, surge)
		}
	}
	for _, h := range r.holds {
		if forPending := h.Drain != nil && h.Drain.For != nil; !h.refusal.Routine && !forPending { // Pending has those
			plan.Held = append(plan.Held, Held{subjectOf(&h.Proposal), in.strategy(h.Strategy), withRealNames(h.Reason), refusalOf(h.refusal)})
		}
	}
	slices.SortStableFunc(plan.Held, func(a, b Held) int {
		return cmp.Or(cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Node, b.Node), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Profile, b.Profile))
	})
	plan.Waiting = r.waiting(in, func(*wait) bool { return true })
	for _, node := range in.Cluster.Nodes() {
		plan.Nodes = append(plan.Nodes, a.load(node))
	}
	if plan.Pending, err = r.allPending(ctx, in); err != nil {
		return nil, err
	}
	if plan.Gains = r.gains(in, plan); a.supposed != nil {
		plan.Cluster, plan.WhatIf = a.today.basis().Cluster, a.whatIf(plan)
	}
	return plan, nil
}

// Narrow keeps the pods of one namespace. The steps keep their numbers, and the nodes, the gains and a what-if stay the whole plan's.
func (p *Plan) Narrow(namespace string) {
	other := func(pod string) bool { return !strings.HasPrefix(pod, namespace+"/") }
	p.Namespace = namespace
	p.Evictions = slices.DeleteFunc(p.Evictions, func(e Eviction) bool { return other(e.Pod) })
	p.Surges = slices.DeleteFunc(p.Surges, func(s Surge) bool { return other(s.Pod) })
	p.Held = slices.DeleteFunc(p.Held, func(h Held) bool { return other(h.Pod) })
	p.Waiting = narrowWaiting(p.Waiting, namespace)
	p.Pending = slices.DeleteFunc(p.Pending, func(x Pending) bool { return other(x.Pod) })
}

// Evicts reports whether the plan has an eviction.
func (p *Plan) Evicts() bool { return len(p.Evictions) > 0 }

func (r *run) basis(in *Input) Basis {
	b := in.basis()
	if !r.atRest {
		b.Warnings = append(b.Warnings, "the plan did not come to rest and was cut off, so it is incomplete")
	}
	if len(r.evictions) > 0 && len(in.Policy.UsageSources()) > 0 {
		b.Warnings = append(b.Warnings, "usage cannot be foreseen, so the plan does not judge a node by it again after a move; the controller may go on with the next sample")
	}
	return b
}

func (r *run) eviction(in *Input, i int) Eviction {
	e, noSurge := &r.evictions[i], ""
	if e.Verdict.NoSurge != "" {
		noSurge = "it cannot surge: " + e.Verdict.NoSurge
	}
	return Eviction{
		Step: i + 1, Subject: subjectOf(&e.Proposal), Destination: e.Verdict.Destination, Alternatives: max(0, len(e.Verdict.Likely)-1),
		Strategy: in.strategy(e.Strategy), Kind: e.Kind, Reason: withRealNames(e.Reason), Downtime: e.Verdict.Downtime, Surge: e.Verdict.Surge, Steered: e.Verdict.Steered,
		Notes: slices.DeleteFunc([]string{e.Note, noSurge, e.Verdict.Caveat}, func(note string) bool { return note == "" }),
	}
}

// consolidated gives each node's last step. An emptied node keeps the reason for which it was picked.
func (r *run) consolidated(in *Input) []Consolidation {
	all, index := []Consolidation{}, map[string]int{}
	for _, c := range r.consolidations {
		latest := Consolidation{c.Node, in.strategy(c.Strategy), c.Step, withRealNames(c.Reason)}
		switch i, seen := index[c.Node]; {
		case c.For != nil:
		case !seen:
			index[c.Node], all = len(all), append(all, latest)
		case c.Step == decision.ConsolidationEmptied, c.Step == decision.ConsolidationCleared:
			all[i].State = c.Step
		default:
			all[i] = latest
		}
	}
	return all
}

// load takes Before from today, so a node that a what-if adds starts empty.
func (a *Analysis) load(node *cluster.NodeInfo) NodeLoad {
	load := NodeLoad{Name: node.Name, Allocatable: loadOf(node.Allocatable), After: loadOf(a.done.after.Node(node.Name).Load)}
	if today := a.today.Cluster.Node(node.Name); today != nil {
		load.Before = loadOf(today.Load)
	}
	return load
}

func loadOf(r cluster.Resources) Load { return Load{r.CPU, r.Memory, r.Pods, extendedOf(&r)} }

func subjectOf(p *decision.Proposal) Subject {
	if p.Pod == nil {
		return Subject{Node: p.Drain.Node}
	}
	return podSubject(p.Pod)
}

// simulatedName is how a reason names a replacement that exists only in the simulation.
var simulatedName = regexp.MustCompile(`([\w.-]+)~\d+\b`)

func withRealNames(reason string) string {
	if !strings.Contains(reason, "~") {
		return reason
	}
	return simulatedName.ReplaceAllString(reason, "${1}'s replacement")
}

// original is the name that the pod has, or that of the real pod that it descends from.
func original(pod *cluster.Pod) string {
	if !pod.Simulated {
		return pod.Name
	}
	return simulate.Original(pod.Name)
}

func podSubject(pod *cluster.Pod) Subject {
	subject := Subject{Pod: pod.Namespace + "/" + original(pod), Replacement: pod.Simulated, Node: pod.NodeName}
	if len(pod.Owners) > 0 {
		subject.Workload = pod.Workload.Kind.Name() + "/" + pod.Workload.Name
	}
	return subject
}

func refusalOf(r decision.Refusal) Refusal {
	converted := Refusal{Check: r.Check, Reason: withRealNames(r.Reason), Permanent: r.Never, Until: r.Until, Setting: r.Setting, RuledOut: r.RuledOut}
	if !r.Wait.Time.IsZero() {
		converted.UntilTime = r.Wait.Time.UTC().Truncate(time.Second)
		if r.Check != decision.CheckPlacement { // elsewhere the words only stand in for a time that is not known
			converted.Until = ""
		}
	}
	return converted
}
