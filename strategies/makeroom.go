package strategies

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/planner"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/internal/workload"
)

type makeRoomArgs struct {
	scopeArgs
	PendingFor *time.Duration `json:"pendingFor"`
	MaxMoves   *int           `json:"maxMoves"`
}

// makeRoom moves pods off one node, so that a Pending pod fits there. Its targets are the Pending pods' workloads.
type makeRoom struct {
	byWorkload
	scope
	pendingFor time.Duration
	maxMoves   int
}

func (a *makeRoomArgs) Build(problems *Problems) Strategy {
	m := &makeRoom{scope: a.scope(problems), pendingFor: ptr.Deref(a.PendingFor, time.Minute), maxMoves: ptr.Deref(a.MaxMoves, 10)}
	if m.pendingFor < 0 {
		problems.fail(field.Invalid(field.NewPath("pendingFor"), m.pendingFor.String(), "must not be negative"))
	}
	if m.maxMoves < 1 {
		problems.fail(field.Invalid(field.NewPath("maxMoves"), m.maxMoves, "must be at least 1"))
	}
	return m
}

// MakesRoom tells the engine that a pod may be proposed under any target.
func (m *makeRoom) MakesRoom() {}

func (m *makeRoom) Events() []cluster.Event {
	return []cluster.Event{cluster.PodChanged, cluster.PodPlaced, cluster.PodRemoved}
}

// Affected is only about the Pending pods themselves. Each that has been looked at waits for the rest of the cluster.
func (m *makeRoom) Affected(_ *Scene, signal *cluster.Signal) Reach {
	if slices.ContainsFunc([]*cluster.Pod{signal.Pod, signal.OldPod}, func(pod *cluster.Pod) bool { return pod != nil && pod.Unschedulable() && m.covers(pod.Template) }) {
		return Reach{Targets: []cluster.Target{m.TargetOf(signal.Pod)}}
	}
	return Reach{}
}

// pending lists the pods that want room, in the scheduler's order.
func (m *makeRoom) pending(s *Scene, pods []*cluster.Pod) []*cluster.Pod {
	pods = slices.DeleteFunc(pods, func(pod *cluster.Pod) bool {
		return !pod.Live() || !pod.Unschedulable() || !m.covers(pod.Template) || workload.InGang(s.Cluster, pod.Template)
	})
	slices.SortFunc(pods, placement.QueueOrder)
	return pods
}

func (m *makeRoom) Targets(s *Scene) (targets []cluster.Target) {
	seen := map[cluster.Target]bool{}
	for _, pod := range m.pending(s, slices.Clone(s.Cluster.PodsOn(""))) {
		if target := m.TargetOf(pod); !seen[target] {
			seen[target], targets = true, append(targets, target)
		}
	}
	return targets
}

func (m *makeRoom) Evaluate(s *Scene, target cluster.Target) (result Result) {
	pods := m.pending(s, slices.Collect(s.Cluster.Workload(cluster.Ref(target)).Pods()))
	if result.Examined = len(pods); len(pods) == 0 || s.Planner == nil {
		return result
	}
	if s.Plans.RoomFor != nil {
		return m.carryOn(s, target)
	}
	result.Waits = []decision.Wait{decision.On(decision.AnyOf(decision.TopicScores, ""), decision.AnyOf(decision.TopicPending, ""))}
	if s.About != nil && s.About.NodeBound() {
		pods = slices.DeleteFunc(pods, func(pod *cluster.Pod) bool { return pod != s.About })
	}
	planned := map[*cluster.Template]bool{}
	for _, pod := range pods {
		if due := pod.PendingSince().Add(m.pendingFor); due.After(s.Now) {
			result.Next = timers.Earliest(result.Next, due)
			continue
		}
		// Replicas get the same answer, but for a DaemonSet's, which each have their node.
		if planned[pod.Template] && !pod.NodeBound() {
			continue
		}
		if !planned[pod.Template] {
			planned[pod.Template], result.Waits = true, append(result.Waits, decision.On(decision.PlacementInputs(pod)...))
		}
		room, done := m.plan(s, pod)
		if !done {
			return Result{Examined: len(pods)}
		}
		if result.Waits = append(result.Waits, room.Waits...); !room.Needless {
			result.Proposals = append(result.Proposals, m.propose(pod, room))
		}
		if room.Found { // room is made for one pod at a time
			break
		}
	}
	result.Next = timers.Earliest(result.Next, nextChangeOfHosts(s))
	return result
}

// Waiting tells of the pods that have not been Pending for pendingFor.
func (m *makeRoom) Waiting(s *Scene, target cluster.Target) (all []decision.Waiting) {
	for _, pod := range m.pending(s, slices.Collect(s.Cluster.Workload(cluster.Ref(target)).Pods())) {
		if due := pod.PendingSince().Add(m.pendingFor); due.After(s.Now) {
			all = append(all, decision.Waiting{
				Pods: []*cluster.Pod{pod}, Until: due, Setting: "pendingFor",
				Reason: fmt.Sprintf("it has been Pending for %s, and an autoscaler and preemption get %s before room is made for it", span(max(0, s.Now.Sub(pod.PendingSince()))), m.pendingFor),
			})
		}
	}
	return all
}

// stuckAfter is how long past its grace period a terminating pod is still expected to go.
const stuckAfter = 5 * time.Minute

// stuckAt is when a node's first terminating pod counts as stuck; zero if it has none.
func stuckAt(node *cluster.NodeInfo) (at time.Time) {
	for _, pod := range node.Pods {
		if pod.Terminating && pod.HoldsRoom() && pod.Detail.StopsBy != 0 {
			at = timers.Earliest(at, pod.Detail.StopsBy.Time().Add(stuckAfter))
		}
	}
	return at
}

// nextChangeOfHosts is when time alone will add a node to those that room can be made on, or take one away.
func nextChangeOfHosts(s *Scene) (next time.Time) {
	for _, node := range s.Cluster.Nodes() {
		for _, at := range []time.Time{s.OpensAt(node.Node), stuckAt(node)} {
			if at.After(s.Now) {
				next = timers.Earliest(next, at)
			}
		}
	}
	return next
}

func (m *makeRoom) plan(s *Scene, pod *cluster.Pod) (room planner.Room, done bool) {
	return s.Planner.MakeRoom(pod, func() planner.RoomGoal {
		return planner.RoomGoal{
			MaxMoves: m.maxMoves, MayMove: func(other *cluster.Pod) bool { return m.covers(other.Template) },
			Stuck: func(node *cluster.NodeInfo) bool { at := stuckAt(node); return !at.IsZero() && !at.After(s.Now) },
			Nodes: slices.DeleteFunc(slices.Clone(s.Cluster.Nodes()), func(node *cluster.NodeInfo) bool { return !s.Open(node.Node) }),
		}
	})
}

func (m *makeRoom) propose(pod *cluster.Pod, room planner.Room) decision.Proposal {
	if room.Drain == nil {
		return decision.Proposal{Kind: decision.OptionalMove, Drain: &decision.Drain{For: pod}, Refusal: room.Reason, Reason: fmt.Sprintf("pod %s fits no node", pod.Key())}
	}
	return decision.Proposal{Kind: decision.OptionalMove, Drain: room.Drain, Reason: roomReason(room.Drain)}
}

func roomReason(drain *decision.Drain) string {
	return fmt.Sprintf("pod %s fits no node, and would fit node %s after %s", drain.For.Key(), drain.Node, decision.Count(len(drain.Pods), "move"))
}

// carryOn proposes the next move of the room that is being made, if that is the target's. Any other waits for its end.
func (m *makeRoom) carryOn(s *Scene, target cluster.Target) Result {
	wait := decision.On(decision.AnyOf(decision.TopicMoves, ""))
	var proposals []decision.Proposal
	for _, drain := range s.Plans.Moving {
		if m.TargetOf(drain.For) != target {
			continue
		}
		if move, _ := nextMove(s, drain); move != nil && s.Planner.FitsAlready(drain.For, s.Cluster.Node(drain.Node)) {
			wait.Topics = append(wait.Topics, decision.AnyOf(decision.TopicScores, "")) // other pods have left, and may come back
		} else if move != nil {
			move.Reason, move.Refusal = roomReason(drain), m.uncovered(move.Pod)
			proposals = append(proposals, *move)
		}
		for _, pod := range drain.Pods { // an eviction may fail
			wait.Topics = append(wait.Topics, decision.Topic(pod.Ref()))
		}
	}
	return Result{Proposals: proposals, Examined: 1, Waits: []decision.Wait{wait}}
}

func (m *makeRoom) Measure() string { return "load on the node that room is made on" }

func (m *makeRoom) Cost(*Scene, *cluster.Pod) decision.Cost {
	return func(node *cluster.NodeInfo) float64 { return float64(rank(node.Closing() == cluster.MakingRoomTaint)) }
}

func (m *makeRoom) Explain(s *Scene, pod *cluster.Pod) string {
	if pod.NodeName != "" || pod.Finished() {
		return cmp.Or(m.uncovered(pod), s.immobile(pod), "no Pending pod needs it to move")
	}
	switch due, other := pod.PendingSince().Add(m.pendingFor), s.Plans.RoomFor; {
	case !m.covers(pod.Template):
		return m.uncovered(pod)
	case !pod.Unschedulable():
		return "the scheduler has not found the pod unschedulable"
	case workload.InGang(s.Cluster, pod.Template):
		return "the pod belongs to a gang, and room for one pod would not start the gang"
	case due.After(s.Now):
		return "an autoscaler and preemption go first, so it waits until " + decision.Timestamp(due) + " (`pendingFor`)"
	case other != nil:
		return "room is being made for pod " + other.Key()
	case s.Planner != nil:
		if room, _ := m.plan(s, pod); room.Needless {
			return room.Reason
		}
	}
	return "an older replica gets its room first"
}
