package move

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/workload"
)

// credit shares a workload's new pods out among the moves that want a replacement. It leaves out a move that gets none.
func credit(w workload.Workload, moves []*Move, created []*cluster.Pod) map[ID]*cluster.Pod {
	if w.Identity == workload.Interchangeable {
		return creditByCounts(w, moves, created)
	}
	credited := map[ID]*cluster.Pod{}
	for _, m := range moves {
		if i := slices.IndexFunc(created, func(pod *cluster.Pod) bool { return w.Replaces(pod, m.Pod) }); i >= 0 {
			credited[m.ID] = created[i]
			created = slices.Delete(slices.Clone(created), i, i+1)
		}
	}
	return credited
}

// creditByCounts is for replicas that cannot be told from a scale-up's. For each replica
// that is still Pending or not yet created, one move goes on waiting.
func creditByCounts(w workload.Workload, moves []*Move, created []*cluster.Pod) map[ID]*cluster.Pod {
	landed := slices.DeleteFunc(slices.Clone(created), func(pod *cluster.Pod) bool { return !placed(pod) })
	pending := slices.DeleteFunc(slices.Clone(created), placed)
	replaced := len(moves)
	if !w.NoReplicaCount {
		replaced -= len(pending) + uncreated(w, moves)
	}
	// A move that has been given up as Missing must not take a later one's pod.
	moves = slices.Clone(moves)
	slices.SortStableFunc(moves, func(a, b *Move) int { return falseFirst(a.Phase == Missing, b.Phase == Missing) })

	credited := map[ID]*cluster.Pod{}
	for _, fits := range preferences {
		for _, m := range moves {
			i := slices.IndexFunc(landed, func(pod *cluster.Pod) bool { return fits(m, pod) })
			if i >= 0 && credited[m.ID] == nil && len(credited) < replaced {
				credited[m.ID] = landed[i]
				landed = slices.Delete(landed, i, i+1)
			}
		}
	}
	for _, m := range moves {
		if credited[m.ID] == nil && len(pending) > 0 {
			credited[m.ID], pending = pending[0], pending[1:]
		}
	}
	return credited
}

// preferences pairs a move with the pod that it could best have caused, so that a scale-up's does not make it look futile.
var preferences = []func(*Move, *cluster.Pod) bool{
	func(m *Move, pod *cluster.Pod) bool { return pod.UID == m.Assessed || m.nominated(pod) },
	func(m *Move, pod *cluster.Pod) bool {
		return m.fresh() && pod.NodeName == m.Verdict.Destination
	},
	func(m *Move, pod *cluster.Pod) bool {
		return m.fresh() && pod.NodeName != m.Pod.NodeName
	},
	func(*Move, *cluster.Pod) bool { return true },
}

// fresh holds for a move whose replacement is due now.
func (m *Move) fresh() bool { return m.Phase == AwaitingReplacement || m.Detached() }

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// uncreated counts the replicas that the owner has yet to create, beyond those that it lacked before the moves.
func uncreated(w workload.Workload, moves []*Move) int {
	excused := 0
	for _, m := range moves {
		excused = max(excused, m.Shortfall)
	}
	return shortfall(w, excused)
}

// shortfall counts the replicas that the owner has not created, beyond those that are accounted for.
func shortfall(w workload.Workload, accounted int) int {
	if w.Owner == nil {
		return 0
	}
	return max(0, w.Owner.Replicas-w.Live()-accounted)
}
