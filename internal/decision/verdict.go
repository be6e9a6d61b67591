package decision

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Check names one of the guard's checks in logs, metrics and JSON.
type Check string

// The checks, in the order in which they run.
const (
	CheckProtection   Check = "protection"
	CheckAfter        Check = "after"
	CheckPaused       Check = "paused"
	CheckBrake        Check = "brake"
	CheckWindow       Check = "window"
	CheckBackoff      Check = "backoff"
	CheckRetry        Check = "retry"
	CheckCap          Check = "cap"
	CheckChurn        Check = "churn"
	CheckRollout      Check = "rollout"
	CheckSurge        Check = "surge"
	CheckBudget       Check = "pdb"
	CheckAvailability Check = "availability"
	CheckInFlight     Check = "maxInFlight"
	CheckRate         Check = "rate"
	CheckPlacement    Check = "placement"
	CheckApproval     Check = "approval"
)

// Refusal is one check's refusal.
type Refusal struct {
	Check Check
	// Reason is a sentence with the real values.
	Reason string
	// Setting is what an operator would change to lift the refusal, if anything would.
	Setting string
	// Never is set when only a change to the pod or the policy can lift it.
	Never bool
	// Stuck is set when no waiting will lift it, though a change to another object may.
	Stuck bool
	// Routine marks what nobody needs telling unasked, such as that a DaemonSet's pod stays.
	Routine bool
	// Pacing marks a wait for Reseat's own rate, or for its moves under way.
	Pacing bool
	// OutOfScope marks a pod that the profile is not meant for, which is not held by it.
	OutOfScope bool
	// Until says in words what the pod waits for, when that is not a time.
	Until string
	Wait  Wait
	// RuledOut says why each node is no destination. It is filled only for an explanation.
	RuledOut []RuledOut
}

// Hold is a refusal that is news, with every case of one target that shares it.
type Hold struct {
	Target cluster.Target
	Cases  []HeldCase
}

// HeldCase is a case and its refusal. For a drain, Pod is nil.
type HeldCase struct {
	Case
	Refusal Refusal
}

// HeldBy is a check, and the strategy whose pods it holds.
type HeldBy struct {
	Strategy Strategy
	Check    Check
}

// RuledOut is why one node is no destination.
type RuledOut struct {
	Node   string `json:"node"`
	Reason string `json:"reason"`
}

// Verdict is the guard's answer: evict when there is no refusal.
type Verdict struct {
	// Refusals has the first refusal, or all of them for an explanation.
	Refusals []Refusal
	Prediction
	// Downtime is set when the pod is its workload's only available replica.
	Downtime bool
	// Surge is set when the new pod starts first. NoSurge says why it does not, where the policy would have it.
	Surge   bool
	NoSurge string
}

// Prediction is where a replacement is expected.
type Prediction struct {
	// Destination is the node on which room is reserved; it is empty when none is predicted.
	Destination string
	// Likely holds the nodes that the scheduler is expected to choose among.
	Likely []string
	// Steered is set when Reseat has chosen the Destination, and will send the replacement there.
	Steered bool
	// CostBefore is the strategy's measure with the pod where it is.
	CostBefore float64
	// Caveat says what the prediction could not take into account.
	Caveat string
}

// Timestamp writes a time as reasons have it.
func Timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
