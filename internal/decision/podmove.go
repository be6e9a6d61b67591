package decision

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
)

// Phase is how far a move has come, from before it starts. Package move has those in between.
type Phase string

// The phases before and after a move.
const (
	// PhasePending waits only for its turn.
	PhasePending          Phase = "Pending"
	PhaseHeld             Phase = "Held"
	PhaseAwaitingApproval Phase = "AwaitingApproval"

	PhaseSucceeded Phase = "Succeeded"
	PhaseFailed    Phase = "Failed"
	// PhaseWithdrawn was no longer needed before it started.
	PhaseWithdrawn Phase = "Withdrawn"
)

// Waiting reports whether the move has yet to start.
func (p Phase) Waiting() bool {
	return p == "" || p == PhasePending || p == PhaseHeld || p == PhaseAwaitingApproval
}

// Ended reports whether nothing more will happen.
func (p Phase) Ended() bool { return p == PhaseSucceeded || p == PhaseFailed || p == PhaseWithdrawn }

// The strategies behind what operators ask for. They belong to no profile.
var (
	RequestedMove  = Strategy{Name: "RequestedMove"}
	RequestedDrain = Strategy{Name: "RequestedDrain"}
)

// OnRequest reports whether an operator is behind the strategy, and not the policy.
func (s Strategy) OnRequest() bool { return s == RequestedMove || s == RequestedDrain }

// PodMove is what decisions read of a PodMove that has not ended.
type PodMove struct {
	types.NamespacedName
	UID     types.UID
	Created time.Time
	// Requested is set when an operator asks for the move. Any other PodMove only ever gives an approval.
	Requested bool

	Pod                      string
	PodUID                   types.UID
	To                       string
	Approved, LosesLocalData bool

	// Inherited is set for one that was there before this process led. The fields below are as its predecessor left them.
	Inherited bool
	Phase     Phase
	Strategy  Strategy
	Plan      string
	// Landed is set when the replacement had another node, and the one that was asked for.
	Landed bool
}

// PodMoveChange is one piece of news about the PodMoves. One field is set.
type PodMoveChange struct {
	Put *PodMove
	// Gone has ended, or was deleted.
	Gone types.NamespacedName
	// Listed follows the first full list. Unavailable says that there is none to wait for.
	Listed, Unavailable bool
}

// PodMoveTopic is the topic for one PodMove.
func PodMoveTopic(name types.NamespacedName) Topic {
	return Topic{Kind: "PodMove", Namespace: name.Namespace, Name: name.Name}
}

// Progress is a move's state after a change.
type Progress struct {
	// Case has no Pod where that was never found.
	Case
	// Object has no name while the move has no PodMove. Request is its UID, if it is an operator's.
	Object  types.NamespacedName
	Request types.UID
	// Move is zero before the move starts.
	Move  OwnerID
	Phase Phase
	At    time.Time
	// Message says why it waits, failed or was withdrawn. Refusal is set when a check is the cause.
	Message string
	Refusal *Refusal
	// Plan names the PodMoves that are approved together.
	Plan string

	Verdict      Verdict
	Due, Started time.Time
	Replacement  *cluster.Pod
	// Helped is nil until that is known.
	Helped *bool
	// Downtime is how long the workload had no available replica. It is nil until that is known.
	Downtime *time.Duration
}
