// Package decision holds the words that strategies, the guard and the engine share.
package decision

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Kind is how much a proposal is needed, which sets what it has to prove.
type Kind string

// The kinds of proposal.
const (
	// Removal is of a pod that is failed, lost or too old.
	Removal Kind = "Removal"
	// RequiredMove is of a pod whose node breaks a hard rule.
	RequiredMove Kind = "RequiredMove"
	// OptionalMove is for balance or preference.
	OptionalMove Kind = "OptionalMove"
)

// Proposal is a strategy's wish to evict a pod, or to move several off one node.
type Proposal struct {
	Kind Kind
	// Pod is nil for a drain.
	Pod   *cluster.Pod
	Drain *Drain
	// Reason is a sentence with the real values.
	Reason string
	// NotBefore is when the state behind the proposal will have lasted for its trigger's `after`.
	NotBefore time.Time
	// MatchFor is the `for` of the rule behind the proposal. A replacement takes as long to be proposed in its turn.
	MatchFor time.Duration
	// Refusal is why the strategy itself would leave the pod, although it matches.
	Refusal string
	// Advice is added to the verdict when the pod would not land where that helps.
	Advice string
	// Note is added to the log when the pod is evicted.
	Note string
	// BadState marks a removal that was futile if the replacement ends up the same.
	BadState bool
	// DespiteDrain is set when the policy asks for the pod although another controller drains its node.
	DespiteDrain bool
	// SurgeOnly is set when the pod must stay unless its replacement can start first.
	SurgeOnly bool
	// WithoutRoom names the strategy's setting that asks for the move although no node has room, if one does.
	WithoutRoom string
	// NodeLimit caps the strategy's evictions from the pod's node in one window. Nil is no cap.
	NodeLimit *uint
	// Receivers, where set, are the nodes that the move is made for. One of them must fit the pod.
	Receivers *Receivers
	// Destination is the node that the planner has chosen, if it has. It counts only where the replacement can be steered.
	Destination string
	// FillTo is how full the move may leave the replacement's node.
	FillTo cluster.Percentages

	// PodMove names the pod's PodMove, if it has one yet.
	PodMove string
	// To is the one node that an operator will have, if there is one.
	To string
	// LosesLocalData is set when an operator has given up the protection of local storage.
	LosesLocalData bool
}

// Receivers is a set of nodes.
type Receivers struct {
	// Are completes "the nodes that are ...".
	Are     string
	Include func(*cluster.NodeInfo) bool
	// Usage, where set, is how busy each really is. Steering prefers the least.
	Usage Cost
}

// Replaceable reports whether something will make a new pod once this one is evicted.
// A DaemonSet makes none for a node that its pod had to leave.
func (p *Proposal) Replaceable() bool {
	return len(p.Pod.Owners) > 0 && !p.Pod.Finished() && (p.Kind == Removal || !p.Pod.NodeBound())
}

// Cost gives a strategy's measure with one pod's replacement on a node; lower is better.
// Only differences between nodes have meaning. NaN means that the node cannot be measured.
type Cost func(*cluster.NodeInfo) float64

// Strategy identifies one strategy of one profile.
type Strategy struct {
	Profile string `json:"profile"`
	Name    string `json:"strategy"`
}
