package move

import (
	"cmp"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Settings is what the policy and the command line say about moves.
type Settings struct {
	// Timeout is safety.replacementTimeout.
	Timeout time.Duration
	// SurgeTimeout is moves.surgeTimeout, and SurgeTimeouts has each enabled strategy's own.
	SurgeTimeout  time.Duration
	SurgeTimeouts map[decision.Strategy]time.Duration
	// Background is the EvictionsInBackground feature gate. It adopts the migrations that others began.
	Background bool
	// DryRun marks what is reported of the moves and plans that were taken over.
	DryRun bool
}

// forStrategy returns the settings as they hold for one strategy's moves.
func (s Settings) forStrategy(id decision.Strategy) Settings {
	s.SurgeTimeout = cmp.Or(s.SurgeTimeouts[id], s.SurgeTimeout)
	return s
}

// Event is something that has just happened to a move. At most one field is set.
type Event struct {
	// Expired is set when the deadline has come. Only a model that is in sync may say so.
	Expired bool
	Reply   *decision.Reply
	// Relapse is why the move's own strategy wants the replacement removed too.
	Relapse string
	// Superseded is set when another move evicts the Pending replacement, and takes over the wait.
	Superseded bool
}

// Observed is all that Reconcile knows beyond the move.
type Observed struct {
	Settings
	Event
	// Old is the evicted pod as it is now; nil when it is gone.
	Old *cluster.Pod
	// OldServes is set while it is Ready, on a node that is not lost.
	OldServes bool
	// Replacement is the live pod that the workload's counts credit to the move, if any.
	Replacement *cluster.Pod
	Owner       OwnerState
	// Landing is filled once the move has a replacement on a node, and no Result.
	Landing Landing
	// Gated is a new pod that waits for the move to nominate it, and Nominee is that pod afterwards, while it lives.
	Gated, Nominee *cluster.Pod
	// Surge is filled in the phase Surging.
	Surge SurgeState
}

// OwnerState is what the owner is known to want in the old pod's place.
type OwnerState uint8

// The states of an owner.
const (
	// MayReplace is an owner that cannot be read and may rightly make no new pod, or that has no pod left.
	MayReplace OwnerState = iota
	// WantsReplacement is an owner whose replica count shows the missing pod.
	WantsReplacement
	// OwesReplacement is an owner that cannot be read, so only the move knows that a replica is missing.
	OwesReplacement
	// WantsNone is an owner that has scaled down or was deleted.
	WantsNone
)

// Landing is what the move's strategy makes of the replacement's node.
type Landing struct {
	// NoGain is set when an optional move has not lowered the strategy's measure.
	NoGain bool
	// Violation is the hard rule that a required move's replacement breaks there.
	Violation string
	// Skews is the topology key of a hard spread that a surge's replacement breaks once the old pod has gone.
	Skews string
}

// Reconcile takes a move one step, if what is observed allows it. It is pure.
func Reconcile(m Move, o Observed, now time.Time) (Move, []Action) {
	s := &step{Move: m, o: o, now: now}
	if m.wantsReplacement() {
		s.Replacement = o.Replacement
	}
	s.steer()
	switch {
	case o.Superseded && m.Phase == Surging:
		s.rollBack("its replacement was evicted while it waited for a node", Futile)
	case o.Superseded && m.Detached():
	case o.Superseded:
		s.Cause = "its replacement was evicted while it waited for a node"
		s.enter(Failed, never)
	case o.Relapse != "":
		s.relapse()
	default:
		s.advance()
	}
	s.stopSteering()
	return s.Move, s.actions
}

// step is one call of Reconcile, at work on its own copy of the move.
type step struct {
	Move
	o       Observed
	now     time.Time
	actions []Action
}

// never is the deadline of a phase that has none.
var never time.Time

func (s *step) advance() {
	switch s.Phase {
	case Pending:
		s.begin()
	case Detaching:
		s.awaitDetach()
	case Surging:
		s.surge()
	case RollingBack:
		s.awaitAttach()
	case Evicting:
		s.awaitReply()
	case Confirming:
		s.confirm()
	case MigrationRequested, Migrating:
		s.followMigration()
	case AwaitingReplacement, Unschedulable:
		s.awaitReplacement()
	case Missing:
		s.awaitMissing()
	case AwaitingReady:
		s.awaitReady()
	case Verifying:
		s.verify()
	}
}

func (s *step) do(actions ...Action) { s.actions = append(s.actions, actions...) }

func (s *step) enter(phase Phase, deadline time.Time) { s.Phase, s.Deadline = phase, deadline }

// end picks the last phase by the result.
func (s *step) end() {
	if s.Result == Futile || s.Result == Moot {
		s.enter(Failed, never)
	} else {
		s.enter(Succeeded, never)
	}
}

// futile earns one back-off, however often the move disappoints.
func (s *step) futile(reason string) {
	if s.Result != Futile {
		s.Result, s.Cause = Futile, cmp.Or(s.Cause, reason)
		s.do(BackOff{Strategy: s.Strategy, Pod: s.Pod, Reason: reason})
	}
}

func (s *step) helped() {
	s.Result = Helped
	s.do(ResetBackoff{Strategy: s.Strategy, Workload: s.Pod.Workload})
}
