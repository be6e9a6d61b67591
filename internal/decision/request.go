package decision

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// OwnerID names a move or a plan within one process.
type OwnerID uint64

// ActionID names one write of a move or a plan, so that a reply finds the write that it answers.
type ActionID struct {
	Owner  OwnerID
	Serial int
}

// TaintRequest asks to give a node one of Reseat's taints or, with no Key, none.
type TaintRequest struct {
	ID        ActionID
	Node, Key string
}

// Request asks for one eviction.
type Request struct {
	ID       ActionID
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
	// Gone is the API server's own 404 or, for an eviction, a 409: the object is gone or another has its name.
	Gone Result = "Gone"
	// BudgetClosed is a 429 with the cause DisruptionBudget.
	BudgetClosed Result = "BudgetClosed"
	// Evacuating is a refusal by which an operator, such as KubeVirt or Strimzi, says that it will move the pod itself.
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

// Reply is the answer to a write.
type Reply struct {
	ID ActionID
	// Pod is the request's; it is nil for a taint.
	Pod *cluster.Pod
	// Surge is set when it is the surge that failed, and not an eviction.
	Surge bool
	// Node and Tainted repeat what was asked of a node.
	Node    string
	Tainted bool

	Result Result
	// Message is the server's or the transport's own words.
	Message string
	// RetryAfter is the server's hint, if it gave one.
	RetryAfter time.Duration
}
