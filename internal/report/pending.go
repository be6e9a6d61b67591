package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/planner"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/simulate"
)

// Pending is a pod that has no node, and what would give it one.
type Pending struct {
	// Pod is namespace/name.
	Pod      string `json:"pod"`
	Workload string `json:"workload,omitempty"`
	// Node is where the pod runs after the plan. It is empty if the pod stays Pending.
	Node string `json:"node,omitempty"`
	// Reason is why it has no node now.
	Reason string `json:"reason"`
	// Room is the plan's own moves if the pod gets a Node, and else moves that would help. NoRoom says why the plan has none.
	Room   *Room  `json:"room,omitempty"`
	NoRoom string `json:"noRoom,omitempty"`
	// Setting is what an operator would change about that, if anything would help.
	Setting string `json:"setting,omitempty"`
}

// Room is the moves off one node after which a Pending pod fits there.
type Room struct {
	Node  string     `json:"node"`
	Moves []RoomMove `json:"moves"`
}

// RoomMove is one of them.
type RoomMove struct {
	Pod         string `json:"pod"`
	Destination string `json:"destination,omitempty"`
}

// These bound the searches for moves that the policy does not ask for, to about a second. The pods that are first in the queue get them.
const (
	mostSearches = 50
	mostEffort   = 100 * planner.Slice
)

// advisor answers for Pending pods. Replicas share an answer.
type advisor struct {
	*run
	in     *Input
	placer placement.Placer
	// reasons and advice are by template. A DaemonSet's pods are not alike, and have their own.
	reasons  map[*cluster.Template]string
	advice   map[*cluster.Template]Pending
	searches int
	// asking is the cluster after the plan, under the policy with strategy added.
	asking   *simulate.Simulation
	policy   *policy.Policy
	strategy *policy.Strategy
}

func (r *run) advisor(in *Input) *advisor {
	return &advisor{
		run: r, in: in, placer: placement.Placer{Cluster: in.Cluster, Config: placement.Config(in.Policy.Scheduler)},
		reasons: map[*cluster.Template]string{}, advice: map[*cluster.Template]Pending{},
	}
}

func (r *run) allPending(ctx context.Context, in *Input) ([]Pending, error) {
	all, a := []Pending{}, r.advisor(in)
	for _, pod := range slices.SortedFunc(slices.Values(in.Cluster.PodsOn("")), placement.QueueOrder) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if pod.Live() {
			all = append(all, a.pending(pod))
		}
	}
	return all, nil
}

func (a *advisor) pending(pod *cluster.Pod) Pending {
	var answer Pending
	switch after := a.after.Current(pod); {
	case after == nil:
		answer.NoRoom = "the plan evicts it"
	case after.NodeName != "":
		answer.Node, answer.Room = after.NodeName, a.plannedRoom(after)
	case pod.Unschedulable():
		answer = a.advise(pod)
	}
	subject := podSubject(pod)
	answer.Pod, answer.Workload, answer.Reason = subject.Pod, subject.Workload, a.reason(pod)
	return answer
}

func (a *advisor) reason(pod *cluster.Pod) string {
	if a.reasons[pod.Template] == "" || pod.NodeBound() {
		a.reasons[pod.Template] = a.whyPending(pod)
	}
	return a.reasons[pod.Template]
}

func (a *advisor) whyPending(pod *cluster.Pod) string {
	cycle := a.placer.PreFilterPending(pod)
	switch own := a.in.Cluster.Node(pod.Detail.Nominated); {
	case pod.Marks.Has(cluster.MarkGated):
		return "a scheduling gate keeps it from the scheduler"
	case cycle.Unknown != "":
		return "its placement cannot be predicted: " + cycle.Unknown
	case pod.NodeBound() && own == nil:
		return "the node that it was made for does not exist"
	case pod.NodeBound() && !cycle.Fits(own):
		return "its node " + own.Name + " " + cycle.Why(own)
	case pod.NodeBound():
		return "its node " + own.Name + " passes every filter that Reseat knows, so the scheduler has not tried the pod yet, or has a filter that Reseat lacks"
	}
	summary, feasible := cycle.Summary("")
	if len(feasible) > 0 {
		return "node " + feasible[0].Name + " passes every filter that Reseat knows, so the scheduler has not tried the pod yet, or has a filter that Reseat lacks"
	}
	return "no node fits: " + cmp.Or(summary, "there is none")
}

// plannedRoom is nil for a pod that gets room which was not made for it.
func (r *run) plannedRoom(placed *cluster.Pod) *Room {
	for i, step := range slices.Backward(r.consolidations) {
		if step.For == nil || step.For.UID != placed.UID || step.Node != placed.NodeName || step.Step != decision.ConsolidationStarted {
			continue
		}
		end := len(r.evictions)
		if next := slices.IndexFunc(r.consolidations[i+1:], func(c decision.Consolidation) bool { return c.Node == step.Node }); next >= 0 {
			end = r.evictedBefore[i+1+next]
		}
		room := &Room{Node: step.Node, Moves: []RoomMove{}}
		for _, e := range r.evictions[r.evictedBefore[i]:end] {
			if e.Strategy == step.Strategy && e.Pod.NodeName == step.Node {
				room.Moves = append(room.Moves, RoomMove{podSubject(e.Pod).Pod, e.Verdict.Destination})
			}
		}
		return room
	}
	return nil
}

// advise looks for moves that would help, whether or not the policy would make them.
func (a *advisor) advise(pod *cluster.Pod) (advice Pending) {
	if known, ok := a.advice[pod.Template]; ok && !pod.NodeBound() {
		return known
	}
	if a.searches++; a.searches > mostSearches || (a.asking != nil && a.asking.Engine.Effort() > mostEffort) {
		return Pending{NoRoom: "too many Pending pods come first, so Reseat did not look for moves; reseat explain pod does look"}
	}
	if a.asking == nil {
		a.policy, a.strategy = a.in.Policy.Enforced().WithRoomAtOnce()
		options := a.in.options(&recorder{})
		options.Cluster = a.after
		a.asking = simulate.New(options, a.policy, false, a.in.Saved, simulate.Behaviour{})
	}
	pod = a.asking.Model().Current(pod)
	answer := a.asking.Engine.Answer(a.strategy, pod)
	stranded := slices.ContainsFunc(answer.Verdict.Refusals, func(r decision.Refusal) bool { return r.Check == decision.CheckPlacement })
	if answer.Proposal != nil && answer.Proposal.Drain.Node != "" && !stranded {
		drain := answer.Proposal.Drain
		advice.Room = &Room{drain.Node, each(drain.Pods, func(moved *cluster.Pod) RoomMove {
			return RoomMove{podSubject(moved).Pod, drain.Destinations[moved.UID]}
		})}
	}
	switch refusals := answer.Verdict.Refusals; {
	case answer.Proposal == nil:
		advice.NoRoom = answer.Reason
	case len(refusals) > 0:
		advice.NoRoom, advice.Setting = refusals[0].Reason, refusals[0].Setting
	default:
		advice.NoRoom, advice.Setting = a.whyNotMade(pod)
	}
	a.advice[pod.Template] = advice
	return advice
}

// whyNotMade is what the policy's own strategy says, if it has one.
func (a *advisor) whyNotMade(pod *cluster.Pod) (reason, setting string) {
	for _, h := range a.holds {
		if h.Drain != nil && h.Drain.For != nil && h.Drain.For.UID == pod.UID {
			return h.refusal.Reason, h.refusal.Setting
		}
	}
	if own := a.policy.Strategies[slices.IndexFunc(a.policy.Strategies, (*policy.Strategy).MakesRoom)]; own != a.strategy {
		return a.asking.Engine.Answer(own, pod).Reason, ""
	}
	return "the policy does not enable " + a.strategy.ID.Name, "plugins.balance.enabled"
}
