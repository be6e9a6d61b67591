package decision

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Waiting is something wrong that a strategy proposes nothing for yet, so that no refusal tells of it.
type Waiting struct {
	// Node is set when it is about a node, and Pods then holds those that could move. Otherwise Pods has the one pod.
	Node string
	Pods []*cluster.Pod
	// Reason is a sentence with the real values.
	Reason string
	// Until is zero when time alone will not end the wait.
	Until time.Time
	// Setting is the policy's key that changes it, if one does.
	Setting string
}
