package decision

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Evaluation sums up the work that one event caused.
type Evaluation struct {
	Trigger                 cluster.Event
	Target                  string
	Strategies              []string
	Examined, Evicted, Held int
	DryRun                  bool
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
	// Surge is set when the old pod served until the replacement did.
	Surge  bool
	DryRun bool
}

// Backoff is a pause that a futile eviction caused.
type Backoff struct {
	Strategy Strategy
	// Workload is empty when the whole strategy pauses.
	Workload cluster.Ref
	Reason   string
	Until    time.Time
}

// Consolidation is a step in emptying a node, or in making room on it.
type Consolidation struct {
	Strategy Strategy
	Node     string
	// For is the Pending pod that the room is for, or nil.
	For    *cluster.Pod
	Step   ConsolidationStep
	Reason string
	// Futile is set when that pod did not get the room.
	Futile bool
	DryRun bool
}

// ConsolidationStep is how far a consolidation has come.
type ConsolidationStep string

// The steps of a consolidation.
const (
	// ConsolidationQueued is a node that is tainted, and waits its turn.
	ConsolidationQueued  ConsolidationStep = "Queued"
	ConsolidationStarted ConsolidationStep = "Started"
	ConsolidationEmptied ConsolidationStep = "Emptied"
	// ConsolidationCleared ends a drain that leaves the node in use.
	ConsolidationCleared ConsolidationStep = "Cleared"
	ConsolidationLifted  ConsolidationStep = "Lifted"
)
