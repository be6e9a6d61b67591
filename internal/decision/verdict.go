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
	CheckBudget       Check = "pdb"
	CheckAvailability Check = "availability"
	CheckInFlight     Check = "maxInFlight"
	CheckRate         Check = "rate"
	CheckPlacement    Check = "placement"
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
	// Routine marks what nobody needs telling unasked, such as that a DaemonSet's pod stays.
	Routine bool
	// Until says in words what the pod waits for, when that is not a time.
	Until string
	Wait  Wait
	// RuledOut says why each node is no destination. It is filled only for an explanation.
	RuledOut []RuledOut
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
	// Destination is the node to reserve; it is empty when none is predicted.
	Destination string
	// Likely holds the nodes that the scheduler is expected to choose among.
	Likely []string
	// CostBefore is the strategy's measure with the pod where it is.
	CostBefore float64
	// Downtime is set when the pod is its workload's only serving replica.
	Downtime bool
	// Caveat says what the prediction could not take into account.
	Caveat string
}

// Wait is what a refusal depends on. A change to any part has the key evaluated again.
type Wait struct {
	Time   time.Time
	Topics []Topic
	// Line is a shared limit. Its keys are released in order, one by one, from Time or when it is signalled.
	Line Topic
	// Room waits for a node to have room for the template.
	Room *cluster.Template
}

// Topic names something whose changes can be waited for: an object; with no
// name, any of a kind in a namespace; or one of the kinds below.
type Topic cluster.Ref

// Topics that are not objects.
const (
	// TopicReadiness is any pod in a namespace becoming Ready.
	TopicReadiness cluster.Kind = "Readiness"
	// TopicPending is the set of pods that wait for a node.
	TopicPending cluster.Kind = "Pending"
	// TopicScores is anything that can change how the scheduler ranks nodes, or what a strategy measures.
	TopicScores cluster.Kind = "Scores"
	// TopicMoves is an eviction reaching its end, or a consolidation.
	TopicMoves cluster.Kind = "Moves"
	// TopicLimit is a shared limit, named by its check.
	TopicLimit cluster.Kind = "Limit"
)
