package move

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Action is what a step of a move or a plan asks for. A write has an ID, which its reply repeats.
type Action interface{ isAction() }

// action makes the type that embeds it an Action.
type action struct{}

func (action) isAction() {}

// Writes to the cluster.
type (
	// Evict asks the Eviction API. From here on the eviction counts against the caps and the rate.
	Evict struct {
		action
		ID          decision.ActionID
		Case        decision.Case
		Destination string
		// Detached is set when it has counted since the surge began.
		Detached bool
	}
	// Detach begins a surge, which counts against the caps and the rate as an eviction does.
	Detach struct {
		action
		decision.DetachRequest
		Case decision.Case
	}
	// Attach rolls one back.
	Attach struct {
		action
		decision.AttachRequest
	}
	// Nominate sends a gated replacement to its node, or takes that back.
	Nominate struct {
		action
		decision.NominateRequest
	}
	// Taint sets or removes Reseat's taint.
	Taint struct {
		action
		decision.TaintRequest
	}
)

// Word to the webhook.
type (
	// Expect has it gate one new pod.
	Expect struct {
		action
		decision.Expectation
	}
	// Forget takes that back, or says that the pod is in hand.
	Forget struct {
		action
		Move ID
	}
)

// Entries in the ledger.
type (
	// Refund takes back an eviction that did not happen.
	Refund struct {
		action
		Case    decision.Case
		Started time.Time
	}
	// Postpone holds a workload after the API server did not evict its pod.
	Postpone struct {
		action
		Reply   decision.Reply
		Budgets []*cluster.Budget
	}
	// BackOff keeps a strategy from a workload after a futile move.
	BackOff struct {
		action
		Strategy decision.Strategy
		Pod      *cluster.Pod
		Reason   string
	}
	// ResetBackoff follows a move that helped.
	ResetBackoff struct {
		action
		Strategy decision.Strategy
		Workload cluster.Ref
	}
	// BackOffNode keeps a node from being consolidated again at once.
	BackOffNode struct {
		action
		Node, Reason string
	}
	// KeepCounting has a pod count against the caps for as long as it migrates or is detached.
	KeepCounting struct {
		action
		Pod     *cluster.Pod
		Running bool
	}
)

// Work for the queue.
type (
	// Requeue has a strategy look at a pod again.
	Requeue struct {
		action
		Case decision.Case
	}
	// Replan has a consolidating strategy look at the cluster again.
	Replan struct {
		action
		Strategy decision.Strategy
	}
	// Wake releases the keys that wait for a topic.
	Wake struct {
		action
		Topic decision.Topic
	}
)

// Reports.
type (
	// ReportEviction says that the eviction was accepted.
	ReportEviction struct {
		action
		decision.Eviction
	}
	// ReportFailure says that it was not.
	ReportFailure struct {
		action
		Case  decision.Case
		Reply decision.Reply
	}
	// ReportSurge says how far a surge has come.
	ReportSurge struct {
		action
		decision.Surge
	}
	// ReportSteering says whether a replacement reached its node.
	ReportSteering struct {
		action
		decision.Steering
	}
	// ReportOutcome says, once, what came of it.
	ReportOutcome struct {
		action
		decision.Outcome
	}
	// ReportProgress says that a move has a new phase. Stays is set when it has ended with its pod in place, and may be tried again.
	ReportProgress struct {
		action
		decision.Progress
		Stays bool
		// Untouched is set while no write has taken effect.
		Untouched bool
	}
	// ReportStep says how far a plan has come.
	ReportStep struct {
		action
		decision.Consolidation
	}
	// ReportTaintFailure says that a change of the taint was refused.
	ReportTaintFailure struct {
		action
		Reply decision.Reply
	}
)
