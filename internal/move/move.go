// Package move follows evictions to their outcome. A move, and a plan to empty a node, is a value with one
// phase, and a pure function gives its next value and its actions. A Tracker feeds those functions from the model.
package move

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// ID names a move or a plan within one process.
type ID = decision.OwnerID

// Phase is how far a move has come.
type Phase = decision.Phase

// The phases. docs/architecture.md draws the ways between them.
const (
	// Pending has passed the guard, and has asked for nothing yet.
	Pending = decision.PhasePending
	// Detaching waits for the watch to show the old pod detached from its ReplicaSet.
	Detaching Phase = "Detaching"
	// Surging lasts while the old pod serves, until its replacement is available and it may be evicted.
	Surging Phase = "Surging"
	// RollingBack lasts until the watch shows the old pod attached again.
	RollingBack Phase = "RollingBack"
	// Evicting waits for the Eviction API's answer.
	Evicting Phase = "Evicting"
	// Confirming waits for the watch to show the old pod leaving. No answer alone is proof of that.
	Confirming Phase = "Confirming"
	// MigrationRequested and Migrating are an eviction in the background, which another controller carries out.
	MigrationRequested Phase = "MigrationRequested"
	Migrating          Phase = "Migrating"
	// AwaitingReplacement lasts until the replacement has a node.
	AwaitingReplacement Phase = "AwaitingReplacement"
	// Unschedulable is past the timeout with a replacement that is Pending.
	Unschedulable Phase = "Unschedulable"
	// Missing is past the timeout with no replacement at all.
	Missing Phase = "Missing"
	// AwaitingReady lasts until the replacement is Ready, or has ended.
	AwaitingReady Phase = "AwaitingReady"
	// Verifying watches whether a removal's replacement ends up in the same bad state.
	Verifying Phase = "Verifying"

	Succeeded = decision.PhaseSucceeded
	Failed    = decision.PhaseFailed
)

// Result is what a move is known to have achieved.
type Result uint8

// The results.
const (
	Undecided Result = iota
	// Provisional has helped, unless the bad state returns before the deadline.
	Provisional
	Helped
	// Futile has earned a back-off.
	Futile
	// Moot did not help, but its cause has gone, so there is nothing to learn.
	Moot
)

// Expectation is what should follow an eviction.
type Expectation uint8

// The expectations.
const (
	NoReplacement Expectation = iota
	// ReplacementInSlot counts against maxInFlight.
	ReplacementInSlot
	// ReplacementOfPending does not: its eviction leaves no more pods Pending than before.
	ReplacementOfPending
)

// Spec is what is fixed when a move begins.
type Spec struct {
	decision.Case
	Verdict decision.Verdict
	// Due is when the evaluation behind the move became due.
	Due, Started time.Time
	Expects      Expectation
	// Budgets is the pod's PDBs as they were when the request was made.
	Budgets []*cluster.Budget
	// Shortfall counts the replicas that the owner had not created even before the move.
	Shortfall int
	// HadOwner is set when the owner's absence from the model would mean that it was deleted.
	HadOwner bool
	// Record is what a surge writes on the old pod.
	Record decision.SurgeRecord
	// Inherited is set when someone else asked for the eviction, and has reported it.
	Inherited bool
}

// Move is one pod on its way to another node, or out. It is a value: Reconcile returns the next.
type Move struct {
	Spec
	ID     ID
	Phase  Phase
	Result Result
	// Deadline is when the phase expires; zero for never.
	Deadline time.Time
	// Writes counts the move's requests. Only a reply to the latest decides anything.
	Writes int
	// Reply is the answer to it, and Latency the time from Due until it came.
	Reply   decision.Reply
	Latency time.Duration
	// Replacement is the pod that stands for the replacement so far, if any.
	Replacement *cluster.Pod

	Steering Steering

	// GiveUpAt is when a surge's time is over. It is zero once the old pod has gone, or was never to be detached.
	GiveUpAt time.Time
	// Assessed is the replacement whose node a surge has found to help.
	Assessed types.UID
	// Cause is why the move has failed, or is rolled back.
	Cause string
	// AttachRefused is set once the API server has been in the way of a rollback.
	AttachRefused bool
}

// Detached reports whether the old pod is detached, or about to be.
func (m *Move) Detached() bool { return m.UnderWay() && !m.GiveUpAt.IsZero() }

// oldPodServes reports whether the old pod is out of the settled view but not yet on its way out.
func (m *Move) oldPodServes() bool {
	return m.Phase == Detaching || m.Phase == Surging || m.Phase == RollingBack
}

// oldPodEvicted is the rest of UnderWay.
func (m *Move) oldPodEvicted() bool { return m.UnderWay() && !m.oldPodServes() }

// Ended reports whether nothing is left to follow.
func (m *Move) Ended() bool { return m.Phase == Succeeded || m.Phase == Failed }

// UnderWay reports whether the move still disrupts its workload. The old pod is out of the settled view meanwhile.
func (m *Move) UnderWay() bool { return m.Phase != Pending && m.Phase != Verifying && !m.Ended() }

// Background reports whether another controller is carrying the eviction out.
func (m *Move) Background() bool { return m.UnderWay() && m.Reply.Result == decision.Evacuating }

// wantsReplacement holds until the move has settled on a pod that has a node.
func (m *Move) wantsReplacement() bool {
	return m.UnderWay() && m.Phase != AwaitingReady && m.Phase != RollingBack && m.Expects != NoReplacement && m.Reply.Result != decision.Gone
}

// AwaitsNode reports whether a replacement is expected and has no node yet.
func (m *Move) AwaitsNode() bool { return m.wantsReplacement() && !placed(m.Replacement) }

// HoldsSlot reports whether the move counts against maxInFlight. An Unschedulable
// one does, or each timeout would leave another maxInFlight pods Pending.
func (m *Move) HoldsSlot() bool {
	return m.AwaitsNode() && m.Expects == ReplacementInSlot && m.Phase != Missing
}

// ReservesRoom reports whether room is held on the predicted node.
func (m *Move) ReservesRoom() bool {
	return m.AwaitsNode() && m.Verdict.Destination != "" && m.Phase != Unschedulable && m.Phase != Missing
}

// Saved reports whether the ledger has the move. A surge's record is on its pod.
func (m *Move) Saved() bool { return m.AwaitsNode() && !m.Detached() }

func placed(pod *cluster.Pod) bool { return pod != nil && pod.NodeName != "" }
