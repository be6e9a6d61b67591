package engine

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/guard"
)

// Memory is what a restart or a new leader must not forget.
type Memory struct {
	guard.Memory
	InFlight []Flight `json:"inFlight,omitempty"`
}

// Flight is an eviction whose replacement has no node yet.
type Flight struct {
	decision.Strategy
	At          time.Time     `json:"at"`
	Kind        decision.Kind `json:"kind"`
	Workload    cluster.Ref   `json:"workload"`
	Revision    string        `json:"revision"`
	Pod         string        `json:"pod"`
	UID         types.UID     `json:"uid"`
	Node        string        `json:"node"`
	Destination string        `json:"destination,omitempty"`
	CostBefore  float64       `json:"costBefore,omitempty"`
	BadState    bool          `json:"badState,omitempty"`
	// Judged is set once the timeout has found the eviction futile.
	Judged bool `json:"judged,omitempty"`
	// NoSlot is set when the eviction does not count against maxInFlight.
	NoSlot bool `json:"noSlot,omitempty"`
}

// MemoryVersion rises whenever Memory would differ.
func (e *Engine) MemoryVersion() uint64 { return e.ledger.Version }

// Memory returns a copy that shares nothing with the engine.
func (e *Engine) Memory() *Memory {
	memory := &Memory{Memory: e.ledger.Memory(e.now())}
	for _, list := range e.moves.byWorkload {
		for _, m := range list {
			if m.awaitsNode && !m.Background { // a migration's annotations are its record
				memory.InFlight = append(memory.InFlight, Flight{
					Strategy: m.Strategy, At: m.at, Kind: m.Kind, Workload: m.Pod.Workload, Revision: m.Pod.Revision,
					Pod: m.Pod.Name, UID: m.Pod.UID, Node: m.Pod.NodeName, Destination: m.Verdict.Destination,
					CostBefore: m.Verdict.CostBefore, BadState: m.BadState, Judged: m.judged, NoSlot: !m.holdsSlot,
				})
			}
		}
	}
	slices.SortFunc(memory.InFlight, func(a, b Flight) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.UID, b.UID)) })
	return memory
}

func (e *Engine) recall(memory *Memory) {
	e.ledger.Recall(memory.Memory, e.now())
	claimed := map[types.UID]bool{}
	for _, flight := range memory.InFlight {
		m := e.resume(flight)
		// Creation times are in whole seconds. Of several new pods, one that still has no node is the cautious guess.
		for pod := range e.cluster.Workload(flight.Workload).Pods() {
			if pod.Live() && pod.UID != flight.UID && !claimed[pod.UID] && replaces(pod, m.Pod) &&
				!pod.Created.Time().Before(flight.At.Truncate(time.Second)) && (m.replacement == nil || newer(pod, m.replacement)) {
				e.replaceWith(m, pod)
			}
		}
		if m.replacement != nil {
			claimed[m.replacement.UID] = true
		}
	}
}

func newer(a, b *cluster.Pod) bool {
	if (a.NodeName == "") != (b.NodeName == "") {
		return a.NodeName == ""
	}
	return a.Created > b.Created
}

// resume follows an eviction that another process made. Whether it took effect is for the model to show.
func (e *Engine) resume(flight Flight) *move {
	template := &cluster.Template{Namespace: flight.Workload.Namespace, Workload: flight.Workload, Revision: flight.Revision}
	pod := (&cluster.Pod{Template: template, Name: flight.Pod}).Successor(flight.UID, flight.Node)
	m := &move{state: unsure, at: flight.At, recalled: true, judged: flight.Judged}
	// An owner of these kinds that the model lacks has been deleted since.
	m.hadOwner = slices.Contains([]cluster.Kind{
		cluster.KindDeployment, cluster.KindReplicaSet, cluster.KindStatefulSet, cluster.KindReplicationController,
	}, flight.Workload.Kind)
	m.Case = decision.Case{
		Proposal: decision.Proposal{Kind: flight.Kind, Pod: cmp.Or(e.cluster.Current(pod), pod), BadState: flight.BadState},
		Strategy: flight.Strategy, Trigger: cluster.Startup, DryRun: e.options.DryRun,
	}
	m.Verdict = decision.Verdict{Destination: flight.Destination, Likely: []string{flight.Destination}, CostBefore: flight.CostBefore}
	m.awaitsNode, m.holdsSlot = true, !flight.NoSlot
	e.moves.add(m)
	e.moves.deadlines.Set(m, e.now().Add(unsureFor))
	e.moves.touch(flight.Workload)
	e.cluster.SetEvicting(pod, true)
	if workload := e.cluster.Workload(flight.Workload); workload != nil && flight.Destination != "" && !flight.Judged {
		m.reservation = e.cluster.Reserve(pod.With(func(p *cluster.Pod) { p.Template = workload.Groups[0].Template }), flight.Destination)
	}
	return m
}
