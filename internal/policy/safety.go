package policy

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

type safetyBlock struct {
	Mode               Mode                `json:"mode"`
	EvictionsPerSecond float64             `json:"evictionsPerSecond"`
	Burst              int32               `json:"burst"`
	MaxInFlight        int32               `json:"maxInFlight"`
	MaxUnavailable     *intstr.IntOrString `json:"maxUnavailable"`
	MaxUnreadyNodes    *intstr.IntOrString `json:"maxUnreadyNodes"`
	ReplacementTimeout time.Duration       `json:"replacementTimeout"`
	Backoff            backoffBlock        `json:"backoff"`
	Churn              churnBlock          `json:"churn"`
	Windows            []windowEntry       `json:"windows"`
	AllowDowntime      bool                `json:"allowDowntime"`
	ZoneFailover       bool                `json:"zoneFailover"`
}

type backoffBlock struct {
	Initial time.Duration `json:"initial"`
	Max     time.Duration `json:"max"`
}

type churnBlock struct {
	MovesPerReplica int32         `json:"movesPerReplica"`
	Per             time.Duration `json:"per"`
}

func defaultSafety() safetyBlock {
	return safetyBlock{
		EvictionsPerSecond: 2,
		Burst:              10,
		MaxInFlight:        20,
		ReplacementTimeout: 5 * time.Minute,
		Backoff:            backoffBlock{Initial: 5 * time.Minute, Max: 24 * time.Hour},
		Churn:              churnBlock{MovesPerReplica: 2, Per: 6 * time.Hour},
		AllowDowntime:      true,
	}
}

func (b *safetyBlock) read(r *report, at *node) Safety {
	// These defaults come last, because a count that is decoded over a percentage keeps its text.
	maxUnavailable := ptr.Deref(b.MaxUnavailable, intstr.FromString("10%"))
	maxUnreadyNodes := ptr.Deref(b.MaxUnreadyNodes, intstr.FromString("20%"))
	checkRate(r, at.get("evictionsPerSecond"), b.EvictionsPerSecond)
	checkCount(r, at.get("burst"), b.Burst, 1)
	checkCount(r, at.get("maxInFlight"), b.MaxInFlight, 1)
	checkMaxUnavailable(r, at, maxUnavailable)
	checkCount(r, at.get("maxUnreadyNodes"), maxUnreadyNodes.IntVal, 0)
	checkDuration(r, at.get("replacementTimeout"), b.ReplacementTimeout, time.Millisecond)
	checkDuration(r, at.get("backoff", "initial"), b.Backoff.Initial, 0)
	checkDuration(r, at.get("backoff", "max"), b.Backoff.Max, 0)
	if b.Backoff.Max < b.Backoff.Initial && b.Backoff.Max >= 0 {
		r.fail(at.get("backoff"), "max (%s) must not be below initial (%s)", b.Backoff.Max, b.Backoff.Initial)
	}
	b.Churn.check(r, at.get("churn"))
	checkAllowDowntime(r, at)
	return Safety{
		Mode:                 readMode(r, at, b.Mode),
		EvictionsPerSecond:   b.EvictionsPerSecond,
		Burst:                int(b.Burst),
		MaxInFlight:          int(b.MaxInFlight),
		MaxUnavailable:       maxUnavailable,
		MaxUnreadyNodes:      maxUnreadyNodes,
		ReplacementTimeout:   b.ReplacementTimeout,
		BackoffInitial:       b.Backoff.Initial,
		BackoffMax:           b.Backoff.Max,
		ChurnMovesPerReplica: int(b.Churn.MovesPerReplica),
		ChurnPer:             b.Churn.Per,
		Windows:              readWindows(r, at.get("windows"), b.Windows),
		AllowDowntime:        b.AllowDowntime,
		ZoneFailover:         b.ZoneFailover,
	}
}

func (b churnBlock) check(r *report, at *node) {
	checkCount(r, at.get("movesPerReplica"), b.MovesPerReplica, 0)
	checkDuration(r, at.get("per"), b.Per, time.Millisecond)
}

func checkMaxUnavailable(r *report, safety *node, limit intstr.IntOrString) {
	if pods, _ := intstr.GetScaledValueFromIntOrPercent(&limit, 1, true); pods < 1 {
		r.fail(safety.get("maxUnavailable"), "must allow at least one pod; to stop evictions, set safety.mode to %s", Paused)
	}
}

// checkAllowDowntime refuses an empty key. A template leaves one when a variable is unset, and the default is the less cautious value.
func checkAllowDowntime(r *report, safety *node) {
	if at := safety.find("allowDowntime"); at != nil && !at.isSet() {
		r.fail(at, "must be set, to true or false")
	}
}

var modes = []Mode{Enforce, Approve, DryRun, Paused}

// readMode refuses a mode key with no value, as a template leaves it when a variable is unset.
func readMode(r *report, parent *node, mode Mode) Mode {
	at := parent.find("mode")
	if at == nil {
		return Enforce
	}
	oneOf(r, at, mode, modes...)
	return mode
}

func moreCautious(a, b Mode) Mode {
	if slices.Index(modes, b) > slices.Index(modes, a) {
		return b
	}
	return a
}
