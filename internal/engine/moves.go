package engine

import (
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/triggers"
)

// moveState is how far the request has come. The watch may run ahead of it.
type moveState uint8

const (
	requested moveState = iota
	unsure
	accepted
)

// move is an eviction that is being followed.
type move struct {
	decision.Eviction
	state   moveState
	at, due time.Time
	// reply is the one that left the request unsure.
	reply    decision.Reply
	budgets  []*cluster.Budget
	hadOwner bool
	// recalled is set for an eviction that another process made and has reported.
	recalled bool

	// awaitsNode is set until the replacement has a node; holdsSlot, while that counts against maxInFlight.
	awaitsNode, holdsSlot bool
	reservation           *cluster.Pod
	replacement           *cluster.Pod
	// confirmed is set once an eviction in the background has shown its in-progress annotation.
	confirmed      bool
	judged, helped bool
	// relapsed is set once the strategy has wanted the replacement too, before that had a node.
	relapsed bool
}

// moves is every eviction that is being followed.
type moves struct {
	byWorkload map[cluster.Ref][]*move
	inFlight   int
	deadlines  timers.Heap[*move]
	// touched holds the workloads whose moves may be able to advance.
	touched []cluster.Ref
}

func newMoves() moves { return moves{byWorkload: map[cluster.Ref][]*move{}} }

func (ms *moves) add(m *move) {
	ms.byWorkload[m.Pod.Workload] = append(ms.byWorkload[m.Pod.Workload], m)
	if m.holdsSlot {
		ms.inFlight++
	}
}

func (ms *moves) remove(m *move) {
	workload := m.Pod.Workload
	if ms.byWorkload[workload] = slices.DeleteFunc(ms.byWorkload[workload], func(other *move) bool { return other == m }); len(ms.byWorkload[workload]) == 0 {
		delete(ms.byWorkload, workload)
	}
	ms.deadlines.Stop(m)
}

// of returns the move that evicts a pod, or nil.
func (ms *moves) of(pod *cluster.Pod) *move {
	for _, m := range ms.byWorkload[pod.Workload] {
		if m.Pod.UID == pod.UID {
			return m
		}
	}
	return nil
}

// awaiting returns the move whose replacement a pod without a node is, or nil.
func (ms *moves) awaiting(pod *cluster.Pod) *move {
	for _, m := range ms.byWorkload[pod.Workload] {
		if m.awaitsNode && m.replacement != nil && m.replacement.UID == pod.UID {
			return m
		}
	}
	return nil
}

func (ms *moves) touch(workload cluster.Ref) {
	if len(ms.byWorkload[workload]) > 0 && !slices.Contains(ms.touched, workload) {
		ms.touched = append(ms.touched, workload)
	}
}

func (ms *moves) any(matches func(*move) bool) bool {
	for _, list := range ms.byWorkload {
		if slices.ContainsFunc(list, matches) {
			return true
		}
	}
	return false
}

// expected reports whether an eviction that began after a time has yet to end.
func (ms *moves) expected(since time.Time) bool {
	return ms.any(func(m *move) bool { return m.at.After(since) && !m.Background })
}

func keyOf(s *policy.Strategy, pod *cluster.Pod) triggers.Key {
	return triggers.Key{Strategy: s, Target: s.TargetOf(pod)}
}
