package decision

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Request asks for one eviction.
type Request struct {
	Pod      *cluster.Pod
	Strategy Strategy
	Reason   string
	// Destination is where the replacement is expected, if anywhere.
	Destination string
	// GracePeriodSeconds overrides the pod's own when set.
	GracePeriodSeconds *int64
}

// Result classifies the API server's answer to a write.
type Result string

// The results of a write.
const (
	// Accepted is a 2xx.
	Accepted Result = "Accepted"
	// Gone is a 404 or, for an eviction, a 409: the object is gone or another has its name.
	Gone Result = "Gone"
	// BudgetClosed is a 429 with the cause DisruptionBudget.
	BudgetClosed Result = "BudgetClosed"
	// Evacuating is the 429 by which KubeVirt says that it has started to migrate the pod.
	Evacuating Result = "Evacuating"
	// Throttled is any other 429: overload, or a webhook.
	Throttled Result = "Throttled"
	// SeveralBudgets is the 500 for a pod that more than one PDB selects.
	SeveralBudgets Result = "SeveralBudgets"
	// Forbidden is a 401 or 403.
	Forbidden Result = "Forbidden"
	// Failed is any other refusal.
	Failed Result = "Failed"
	// Unsure is a time-out or a broken connection: the write may have happened.
	Unsure Result = "Unsure"
)

// Reply is the answer to a Request, or to a change of the consolidation taint.
type Reply struct {
	// Pod is the Request's; it is nil for a taint.
	Pod *cluster.Pod
	// Node and Tainted repeat what was asked of a node.
	Node    string
	Tainted bool

	Result Result
	// Message is the server's or the transport's own words.
	Message string
	// RetryAfter is the server's hint, if it gave one.
	RetryAfter time.Duration
}

// Evaluation sums up the work that one event caused.
type Evaluation struct {
	Trigger                 cluster.Event
	Target                  string
	Strategies              []string
	Examined, Evicted, Held int
}

// Case is a proposal with who made it and why it was looked at.
type Case struct {
	Proposal
	Strategy Strategy
	Trigger  cluster.Event
	DryRun   bool
}

// Eviction is a case that the guard allowed.
type Eviction struct {
	Case
	Verdict Verdict
	// Latency runs from when the evaluation became due to the API server's answer.
	Latency time.Duration
	// Background is set when another controller carries the eviction out.
	Background bool
}

// Outcome is what came of an eviction.
type Outcome struct {
	Strategy Strategy
	Workload cluster.Ref
	// Pod and Replacement are namespace/name. Replacement and Node are empty when there was none.
	Pod, Replacement string
	From, Node       string
	Predicted        bool
	Helped           bool
	// Ready is false when the replacement ended before it was Ready.
	Ready      bool
	UnreadyFor time.Duration
	DryRun     bool
}

// Backoff is a pause that a futile eviction caused.
type Backoff struct {
	Strategy Strategy
	// Workload is empty when the whole strategy pauses.
	Workload cluster.Ref
	Reason   string
	Until    time.Time
}

// Consolidation is a step in emptying a node.
type Consolidation struct {
	Strategy Strategy
	Node     string
	Step     ConsolidationStep
	Reason   string
	DryRun   bool
}

// ConsolidationStep is how far a consolidation has come.
type ConsolidationStep string

// The steps of a consolidation.
const (
	ConsolidationStarted ConsolidationStep = "Started"
	ConsolidationEmptied ConsolidationStep = "Emptied"
	ConsolidationLifted  ConsolidationStep = "Lifted"
)

// Observer hears of everything that the engine decides. It is called on the
// deciding goroutine, so it must not block.
type Observer interface {
	// Evaluated follows each NodeReady, TaintChanged and PodUnknown event, the start and a policy change.
	Evaluated(Evaluation)
	Evicted(Eviction)
	// Held reports a refusal, and again only when it changes. For a drain, Case.Pod is nil.
	Held(Case, Refusal)
	// EvictionFailed reports a request that was not accepted.
	EvictionFailed(Case, Reply)
	Replaced(Outcome)
	BackedOff(Backoff)
	Consolidating(Consolidation)
	// TaintFailed reports a refused change of the consolidation taint.
	TaintFailed(Reply)
	// Braked reports that the outage brake went on or off.
	Braked(on bool, stricken, inService int)
	// Signalled counts every event.
	Signalled(cluster.Event)
	// Timed reports how long one evaluation took.
	Timed(Strategy, time.Duration)
	// Panicked reports a panic that cost one evaluation.
	Panicked(strategy Strategy, target cluster.Target, cause string, stack []byte)
}
