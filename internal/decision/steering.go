package decision

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
)

// Expectation is one new pod that the webhook is to gate.
type Expectation struct {
	Move      OwnerID
	Namespace string
	// Controller is the pod's controlling owner. Name is empty unless the replacement has the old pod's.
	Controller types.UID
	Name       string
	Scheduler  string
}

// NominateRequest asks to nominate a gated pod's node and then lift the gate.
type NominateRequest struct {
	ID   ActionID
	Pod  *cluster.Pod
	Node string
	// Withdraw is set to take the nomination of Node back instead.
	Withdraw bool
}

// Steering is what came of sending a replacement to its node.
type Steering struct {
	Case
	// Replacement is namespace/name.
	Replacement       string
	Destination, Node string
	// Miss is why Node is not the Destination. It is empty for a hit.
	Miss string
	// Ungated is set when the webhook never held the replacement.
	Ungated bool
	// SuspendedUntil is set when this miss was one too many.
	SuspendedUntil time.Time
}
