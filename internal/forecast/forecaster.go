// Package forecast says where a pod's replacement would land, and whether that would help.
package forecast

import (
	"cmp"
	"fmt"
	"math"

	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

// Forecaster forecasts under one policy. It leaves the model as it found it.
type Forecaster struct {
	placer     placement.Placer
	policy     *policy.Policy
	scene      func(*policy.Strategy) *strategies.Scene
	costTables []*costTable
}

// New returns a Forecaster. scene gives a strategy's view of the cluster, and with it the time.
func New(c *cluster.Cluster, p *policy.Policy, scene func(*policy.Strategy) *strategies.Scene) *Forecaster {
	return &Forecaster{placer: placement.Placer{Cluster: c, Config: placement.Config(p.Scheduler)}, policy: p, scene: scene}
}

// Effort is a running count of the nodes that were tested.
func (f *Forecaster) Effort() int { return f.placer.Work }

// Placer is the Forecaster's own, so that the work done with it counts in Effort.
func (f *Forecaster) Placer() *placement.Placer { return &f.placer }

// OtherScheduler reports whether a pod's scheduler is one whose ways are not known.
func (f *Forecaster) OtherScheduler(t *cluster.Template) bool { return f.placer.OtherScheduler(t) }

// Request is one pod's proposal.
type Request struct {
	decision.Proposal
	Strategy *policy.Strategy
	// Unreplaced counts the workload's evictions whose replacement does not exist yet.
	Unreplaced int
	// Surge is set when the old pod goes on running, detached, until the replacement is available.
	Surge bool
	// NoSteering is why the replacement cannot be steered. It is nil when it can.
	NoSteering *decision.Refusal
	// Explain asks why each node was ruled out.
	Explain bool
}

// anyNodeWillDo holds for a removal, unless nodeFit asks for another node.
func (r *Request) anyNodeWillDo() bool {
	return r.Kind == decision.Removal && !ptr.Deref(r.Strategy.Evictor.NodeFit, false)
}

// forecast is the placement of one pod's replacement.
type forecast struct {
	Request
	*destinations
	forecaster *Forecaster
	cluster    *cluster.Cluster
	placer     *placement.Placer
	// leaving is the old pod in the what-if: terminating or detached, and still holding its room.
	leaving    *cluster.Pod
	prediction decision.Prediction
	// notSteered is why steering found no node, where it was tried and some node would help.
	notSteered string
}

// Predict returns where the replacement of a pod on a node will land, or refuses a move that would not help.
func (f *Forecaster) Predict(request Request) (decision.Prediction, *decision.Refusal) {
	whatIf := f.placer.Cluster.WhatIf()
	defer whatIf.Undo()
	one := &forecast{Request: request, forecaster: f, cluster: f.placer.Cluster, placer: &f.placer}
	if request.Surge {
		one.leaving = whatIf.Detach(request.Pod)
	} else {
		one.leaving = whatIf.Evict(request.Pod)
	}
	one.measure()
	refusal := one.predict()
	if refusal != nil {
		one.prediction.Destination, one.prediction.Likely, one.prediction.Steered = "", nil, false
		if refusal.Wait.Time = one.opensAt; !one.opensAt.IsZero() {
			refusal.Until, refusal.Setting = "", "the NodeReady trigger's after, for "+request.Strategy.ID.Name
		}
		refusal.Wait.Topics = append(refusal.Wait.Topics, decision.PlacementInputs(request.Pod)...)
		if off := request.NoSteering; off != nil {
			refusal.Wait.Topics = append(refusal.Wait.Topics, off.Wait.Topics...)
		}
	}
	return one.prediction, refusal
}

// measure prices the nodes for the model as it is now.
func (f *forecast) measure() {
	f.destinations = f.forecaster.destinationsFor(&f.Request)
	if f.own != nil && !math.IsNaN(f.own.before) {
		f.prediction.CostBefore = f.own.before
	}
}

func (f *forecast) predict() *decision.Refusal {
	if f.anyNodeWillDo() && !f.Surge {
		cycle := f.placer.PreFilter(f.Pod.Template)
		f.expect(cycle.Rank(cycle.Sample(f.Pod.Name)).Best())
		return nil
	}
	if refusal := f.unmodelled(); refusal != nil {
		return refusal
	}
	if refusal := f.run(nil); refusal != nil || f.prediction.Destination == "" {
		return refusal
	}
	// Pods that wait for a node can only take room away, so they are asked last.
	pending := f.rivals()
	if len(pending) == 0 {
		return nil
	}
	refusal := f.run(pending)
	if refusal != nil {
		refusal.Reason += fmt.Sprintf(", once the %d pods that wait for a node are placed", len(pending))
		refusal.Wait.Topics = append(refusal.Wait.Topics, decision.AnyOf(decision.TopicPending, ""), decision.AnyOf(decision.TopicScores, ""))
	}
	return refusal
}

// rivals returns the pods that wait for a node and will be placed before the replacement.
// Of a long backlog, which is mostly pods that fit nowhere, it keeps those that could take the predicted room.
func (f *forecast) rivals() []*cluster.Pod {
	const longBacklog = 50
	if !f.placer.MorePendingThan(longBacklog) {
		return f.placer.Pending()
	}
	destination := f.cluster.Node(f.prediction.Destination)
	var last *cluster.Template
	var sibling, mayFit bool
	return f.placer.PendingWhere(func(pod *cluster.Pod) bool {
		if pod.Template != last {
			last, sibling, mayFit = pod.Template, pod.Workload == f.Pod.Workload, placement.MayFit(pod.Template, destination)
		}
		return sibling || (mayFit && cmp.Or(pod.Detail.Nominated, destination.Name) == destination.Name)
	})
}
