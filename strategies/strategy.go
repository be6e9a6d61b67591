// Package strategies holds Reseat's strategies, one to a file. A strategy is a
// pure function from a cluster, a target and a time to proposals: it does no
// I/O, reads no clock and does not know the guard.
package strategies

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// All lists the strategies that a policy can enable.
func All() []Definition {
	return []Definition{
		define[lifeTimeArgs]("PodLifeTime", Deschedule),
		define[failedPodsArgs]("RemoveFailedPods", Deschedule),
		define[restartsArgs]("RemovePodsHavingTooManyRestarts", Deschedule),
		define[antiAffinityArgs]("RemovePodsViolatingInterPodAntiAffinity", Deschedule),
		define[podAffinityArgs]("RemovePodsViolatingInterPodAffinity", Deschedule),
		define[nodeAffinityArgs]("RemovePodsViolatingNodeAffinity", Deschedule),
		define[nodeTaintsArgs]("RemovePodsViolatingNodeTaints", Deschedule),
		define[toleratedNodesArgs]("ReturnPodsToToleratedNodes", Deschedule),
		define[unblockDrainsArgs]("UnblockDrains", Deschedule),
		define[matchingArgs]("RemovePodsMatching", Deschedule),
		define[duplicatesArgs]("RemoveDuplicates", Balance),
		define[spreadArgs]("RemovePodsViolatingTopologySpreadConstraint", Balance),
		define[lowUtilizationArgs]("LowNodeUtilization", Balance),
		define[highUtilizationArgs]("HighNodeUtilization", Balance),
		define[makeRoomArgs]("MakeRoomForPendingPods", Balance),
	}
}

// Point is the policy's extension point under which a strategy is enabled.
type Point string

// The extension points.
const (
	Deschedule Point = "deschedule"
	Balance    Point = "balance"
)

// Definition is a strategy before it has args.
type Definition struct {
	Name  string
	Point Point
	// NewArgs returns a pointer to a struct whose json tags are the policy's keys.
	NewArgs func() Args
}

func define[A any, P interface {
	*A
	Args
}](name string, point Point) Definition {
	return Definition{name, point, func() Args { return P(new(A)) }}
}

// Args is a strategy's settings.
type Args interface {
	// Build returns the strategy, which is usable only if no error was added.
	Build(*Problems) Strategy
}

// Strategy proposes evictions.
type Strategy interface {
	// Events lists the events that can change the strategy's answer.
	Events() []cluster.Event
	// Affected says which targets one of those events concerns.
	Affected(*Scene, *cluster.Signal) Reach
	// Targets lists every target, for a look at the whole cluster.
	Targets(*Scene) []cluster.Target
	// TargetOf is the target whose evaluation decides about a pod.
	TargetOf(*cluster.Pod) cluster.Target
	// Evaluate returns the target's proposals, best first. It is called again after each eviction.
	Evaluate(*Scene, cluster.Target) Result
	// Explain says why Evaluate proposes nothing for a pod.
	Explain(*Scene, *cluster.Pod) string
}

// Reach is the targets that an event concerns.
type Reach struct {
	Targets []cluster.Target
	All     bool
}

// Result is the answer for one target.
type Result struct {
	Proposals []decision.Proposal
	// More is set when Scene.Enough has left proposals out. They are all optional moves of the target, which is a workload.
	More bool
	// Examined counts the pods that were looked at.
	Examined int
	// Next is when time alone will change the answer; zero for never.
	Next time.Time
	// Waits is what else could change it, beside the strategy's events.
	Waits []decision.Wait
}

// Measured is a strategy that makes optional moves. Each must lower its
// measure and raise no other strategy's, which is why the cluster comes to rest.
type Measured interface {
	// Measure names the measure, such as "duplicates".
	Measure() string
	// Cost prices each node for a pod that the settled view has just lost. It is nil when the pod does not matter.
	Cost(*Scene, *cluster.Pod) decision.Cost
}

// Gauge is a strategy that sorts nodes by load. A node that changes level causes UtilizationChanged.
type Gauge interface {
	Classifier(*Scene) func(*cluster.NodeInfo) Level
	// Relative reports whether one node's load moves the thresholds of all.
	Relative() bool
	// UsageSource is empty when the strategy reads requests.
	UsageSource() cluster.UsageSource
}

// Dependent is a strategy whose answer also depends on objects that have no event.
type Dependent interface {
	DependsOn(*Scene, cluster.Ref) Reach
}

// Consolidator is a strategy that empties nodes.
type Consolidator interface{ consolidates() }
