package guard

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/forecast"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/workload"
)

// State is what checks may read. They change none of it.
type State struct {
	Cluster    *cluster.Cluster
	Policy     *policy.Policy
	Ledger     Ledger
	Moves      Moves
	Forecaster *forecast.Forecaster
	Now        time.Time
	// Self is Reseat's own pod.
	Self types.NamespacedName
	// Paused is the pause annotation.
	Paused bool
	// WebhookDown is why new pods cannot be gated. It is empty once a probe has reached the webhook.
	WebhookDown string

	counts counts
}

// Ledger is the reading half of ledger.Ledger.
type Ledger interface {
	Window() time.Duration
	SpentInWindow(now time.Time, counts func(*ledger.Spent) bool) (used int, frees time.Time)
	OptionalMovesSince(workload cluster.Ref, since time.Time) []time.Time
	UntilToken(now time.Time) time.Duration
	Paused(s decision.Strategy, now time.Time) (ledger.Penalty, bool)
	BackedOff(s decision.Strategy, pod *cluster.Pod, now time.Time) (ledger.Penalty, bool)
	GivenUp(node string, now time.Time) (ledger.Penalty, bool)
	Exhausted(node string, c *cluster.Cluster) (ledger.Penalty, bool)
	Retry(workload cluster.Ref) (ledger.Retry, bool)
}

// Moves is what checks need to know of the moves under way.
type Moves interface {
	// InFlight counts the evictions whose replacement has no node yet.
	InFlight() int
	// Unreplaced counts a workload's evictions whose replacement does not exist: those that still expect it, and those that are overdue.
	Unreplaced(cluster.Ref) (expected, overdue int)
	// Consolidating names a node whose consolidation has not ended, if there is one, and counts those whose turn has come.
	Consolidating() (first string, moving int)
	// Planned reports whether a node has a plan, and whether that waits its turn.
	Planned(node string) (planned, queued bool)
	// CanTaint is false once Reseat has learnt that it may not patch nodes.
	CanTaint() bool
	// SurgeForbiddenUntil is when Reseat will next try, once it has learnt that it may not patch pods.
	SurgeForbiddenUntil() time.Time
	// SteeringSuspended is set for a while after repeated misses.
	SteeringSuspended() bool
}

// counts remembers what has been counted since the model last changed. Without it, judging every
// replica of a large workload would be quadratic. It must not be filled during a what-if.
type counts struct {
	version    uint64
	replicas   map[replicaSet]workload.Replicas
	healthy    map[*cluster.Budget]int
	neverOpens map[*cluster.Budget]bool
}

// replicaSet is a workload's pods of one revision, or all of them if that is empty.
type replicaSet struct {
	workload cluster.Ref
	revision string
}

func (s *State) freshCounts() *counts {
	if s.counts.replicas == nil || s.counts.version != s.Cluster.Version() {
		s.counts = counts{s.Cluster.Version(), map[replicaSet]workload.Replicas{}, map[*cluster.Budget]int{}, map[*cluster.Budget]bool{}}
	}
	return &s.counts
}

func (s *State) replicas(ref cluster.Ref) workload.Replicas {
	return s.count(replicaSet{workload: ref})
}

func (s *State) count(set replicaSet) workload.Replicas {
	known := s.freshCounts().replicas
	replicas, ok := known[set]
	if !ok || (replicas.Warming > 0 && !replicas.NextAvailable.After(s.Now)) {
		replicas = workload.Of(s.Cluster, set.workload).ReplicasOf(set.revision, s.Now)
		known[set] = replicas
	}
	return replicas
}

// peers counts the replicas that can stand in for a pod, and how many there should be.
func (s *State) peers(pod *cluster.Pod) (replicas workload.Replicas, desired int) {
	w := workload.Of(s.Cluster, pod.Workload)
	if !w.RevisionsApart {
		return s.replicas(w.Ref), s.desired(w.Ref)
	}
	replicas = s.count(replicaSet{w.Ref, pod.Revision})
	if owner := w.ReplicaSet(pod); owner != nil {
		return replicas, owner.Replicas
	}
	expected, overdue := s.Moves.Unreplaced(w.Ref)
	return replicas, max(replicas.Existing+expected+overdue, s.desired(w.Ref)-(s.replicas(w.Ref).Existing-replicas.Existing))
}

// warming reports whether a Ready pod has yet to be so for minReadySeconds.
func (s *State) warming(pod *cluster.Pod) bool {
	return workload.Of(s.Cluster, pod.Workload).AvailableAt(pod).After(s.Now)
}

// othersAvailable counts the available replicas beside a Ready pod.
func (s *State) othersAvailable(pod *cluster.Pod, replicas workload.Replicas) int {
	if s.warming(pod) {
		return replicas.Available
	}
	return replicas.Available - 1
}

// existing counts a workload's replicas, with the replacements that are about to be made.
func (s *State) existing(ref cluster.Ref) int {
	expected, _ := s.Moves.Unreplaced(ref)
	return s.replicas(ref).Existing + expected
}

// desired is how many replicas a workload should have. Where the owner cannot be read, its pods are counted.
func (s *State) desired(ref cluster.Ref) int {
	if owner := s.Cluster.Owner(ref); owner != nil {
		return owner.Replicas
	}
	expected, overdue := s.Moves.Unreplaced(ref)
	replicas := s.replicas(ref)
	return replicas.Existing + replicas.Awaited + expected + overdue
}

// healthy counts the available pods that a PDB selects.
func (s *State) healthy(pdb *cluster.Budget) int {
	known := s.freshCounts().healthy
	healthy, ok := known[pdb]
	if !ok {
		for pod := range s.Cluster.Selected(pdb.Namespace, pdb.Selector) {
			if workload.Available(s.Cluster, pod) {
				healthy++
			}
		}
		known[pdb] = healthy
	}
	return healthy
}
