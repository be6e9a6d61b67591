// Package policy reads, converts and validates a policy, and builds the strategies from it.
package policy

import (
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/expression"
	"github.com/reseat/reseat/strategies"
)

// Policy is a valid policy with every default filled in. It is never changed after loading.
type Policy struct {
	// Text is what the policy was read from, and Hash a short digest of it.
	Text []byte
	Hash string

	// Strategies has every profile's deschedule plugins, then every profile's balance plugins, in file order.
	Strategies []*Strategy
	// NodeSelector is never nil.
	NodeSelector       labels.Selector
	Caps               Caps
	GracePeriodSeconds *int64
	FailureEvents      bool
	// Prometheus is nil when there is no such provider.
	Prometheus *Prometheus

	Triggers []Trigger
	Queue    Queue
	// Safety and Moves are the top-level blocks. For a key that a profile may override, read the Strategy's.
	Safety Safety
	Moves  Moves
	// Priorities holds strategy names, the most important first.
	Priorities []string
	Scheduler  Scheduler
	Prices     cluster.Prices
	// Expressions is what the watch has to evaluate.
	Expressions expression.Set
	History     History

	// profiles has each profile's settings, whether or not it enables a plugin.
	profiles []*Strategy
}

// Strategy is one enabled plugin of one profile.
type Strategy struct {
	// ID is unique in the policy: a profile whose name is repeated gets a suffix.
	ID decision.Strategy
	strategies.Strategy
	Evictor *Evictor
	// Mode is the more cautious of the profile's and safety.mode.
	Mode  Mode
	Scope Scope
	// Moves and Safety are the policy's, with the profile's own keys laid over them.
	Moves  Moves
	Safety Safety
}

// Caps is upstream's limits for one cycle. Nil is no limit.
type Caps struct{ PerNode, PerNamespace, Total *uint }

// Prometheus is where usage queries go.
type Prometheus struct {
	URL         string
	TokenSecret *types.NamespacedName
}

// Evictor is a profile's DefaultEvictor.
type Evictor struct {
	// LabelSelector, NamespaceSelector and NodeSelector are never nil.
	LabelSelector, NamespaceSelector, NodeSelector labels.Selector
	// Protections holds the ones that are on.
	Protections map[Protection]bool
	// StorageClasses narrows PodsWithPVC when it is not empty.
	StorageClasses []string
	// PriorityValue or PriorityClass is set when the policy has a priorityThreshold.
	PriorityValue *int32
	PriorityClass string
	MinReplicas   uint
	MinPodAge     *time.Duration
	// MandatoryNoEviction is noEvictionPolicy: Mandatory.
	MandatoryNoEviction bool
	// NodeFit is nil when the policy leaves it out.
	NodeFit *bool
}

// Protection is one of the DefaultEvictor's podProtections.
type Protection string

// The protections. The first four are on by default.
const (
	PodsWithLocalStorage   Protection = "PodsWithLocalStorage"
	DaemonSetPods          Protection = "DaemonSetPods"
	SystemCriticalPods     Protection = "SystemCriticalPods"
	FailedBarePods         Protection = "FailedBarePods"
	PodsWithPVC            Protection = "PodsWithPVC"
	PodsWithoutPDB         Protection = "PodsWithoutPDB"
	PodsWithResourceClaims Protection = "PodsWithResourceClaims"
)

// SystemCriticalPriority is the lowest priority of a system-critical pod.
const SystemCriticalPriority = 2_000_000_000

// Trigger is one entry of the triggers block. Its fields other than After and Disabled are
// conditions: the first entry that matches an event and a strategy decides for that pair.
type Trigger struct {
	Event cluster.Event
	// NodeSelector is nil for every node.
	NodeSelector labels.Selector
	// Taints holds patterns for a key or key=value, in which * stands for any text.
	Taints     []string
	Strategies []string
	// After is nil for the event's default.
	After    *time.Duration
	Disabled bool
}

// Queue is the queue block.
type Queue struct {
	EvaluationsPerSecond float64
	Burst                int
	MaxKeyDelay          time.Duration
}

// Mode says whether evictions happen.
type Mode string

// The modes, from the least cautious to the most.
const (
	Enforce Mode = "Enforce"
	Approve Mode = "Approve"
	DryRun  Mode = "DryRun"
	Paused  Mode = "Paused"
)

// Safety is the safety block.
type Safety struct {
	Mode               Mode
	EvictionsPerSecond float64
	Burst              int
	MaxInFlight        int
	// MaxUnavailable and MaxUnreadyNodes are a count or a valid percentage.
	MaxUnavailable, MaxUnreadyNodes intstr.IntOrString
	ReplacementTimeout              time.Duration
	// BackoffInitial of zero switches back-off off.
	BackoffInitial, BackoffMax time.Duration
	// ChurnMovesPerReplica of zero switches the churn limit off.
	ChurnMovesPerReplica int
	ChurnPer             time.Duration
	Windows              []Window
	// AllowDowntime permits a move that stops a workload's last available replica, or a pod that runs once.
	AllowDowntime bool
	// ZoneFailover keeps a zone that is wholly down from counting towards MaxUnreadyNodes while the others are healthy.
	ZoneFailover bool
}

// Window is a time in which evictions are allowed. A strategy that no window covers is not restricted.
type Window struct {
	// Schedule gives the starts, in the window's time zone; Spec is how the policy wrote it.
	Schedule cron.Schedule
	Spec     string
	Duration time.Duration
	// Strategies is empty for all.
	Strategies []string
}

// Scheduler mirrors a customised kube-scheduler.
type Scheduler struct {
	MostAllocated bool
	// DefaultConstraints have no Selector. When there are none, the scheduler's built-in ones apply.
	DefaultConstraints []cluster.Spread
	// Names lists further scheduler names that behave as the default scheduler does.
	Names []string
}
