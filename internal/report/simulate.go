package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/simulate"
)

// stepsPerObject bounds a simulation. One that comes to rest takes a few steps for each pod that it moves.
const stepsPerObject = 1000

// run is a simulation that was carried through to rest.
type run struct {
	recorder
	after  *cluster.Cluster
	atRest bool
	// waits is empty unless the run is at rest. waitOf has the first that each pod is in.
	waits  []wait
	waitOf map[types.UID]*wait
}

func (in *Input) mostSteps() int {
	return stepsPerObject * (1 + len(in.Cluster.Nodes()) + in.Cluster.PodCount())
}

// simulate runs the engine as though nothing were paused or dry.
func (in *Input) simulate(ctx context.Context) (*run, error) {
	r, resumed := &run{}, in.Policy.Enforced()
	enforced := func(s *policy.Strategy) bool { return in.strategy(s.ID).Mode == policy.Enforce }
	// What will really happen goes first, so that no pretence takes its pods or its room.
	enforcedOnly := slices.ContainsFunc(resumed.Strategies, enforced)
	options := in.options(&r.recorder)
	options.Runs = func(s *policy.Strategy) bool { return !enforcedOnly || enforced(s) }
	simulation := simulate.New(options, resumed, false, in.Saved, simulate.Behaviour{})
	r.after = simulation.FakeCluster.Objects()
	complete := !enforcedOnly || !slices.ContainsFunc(resumed.Strategies, func(s *policy.Strategy) bool { return !enforced(s) })

	for steps := in.mostSteps(); steps > 0; steps-- {
		acted := r.actions()
		for ; steps > 0 && simulation.Step(); steps-- {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
		}
		if r.atRest = steps > 0 && complete && r.actions() == acted; r.atRest {
			return r, r.findWaits(ctx, in, simulation, resumed)
		}
		// A refusal on the way may have lapsed. Those of a fresh look that does nothing are the ones that stand.
		r.holds, enforcedOnly, complete = nil, false, true
		simulation.Engine.SetPolicy(resumed)
	}
	return r, r.failure
}

// hold is a refusal with what it refuses.
type hold struct {
	decision.Case
	refusal decision.Refusal
}

// recorder is the Observer of a simulation.
type recorder struct {
	evictions      []decision.Eviction
	consolidations []decision.Consolidation
	// evictedBefore counts, for each of those, the evictions that came before it.
	evictedBefore []int
	// surges holds the steps that no eviction tells of.
	surges  []decision.Surge
	holds   []hold
	failure error
}

func (r *recorder) actions() int { return len(r.evictions) + len(r.consolidations) }

func (r *recorder) Evicted(e decision.Eviction) { r.evictions = append(r.evictions, e) }

func (r *recorder) Surging(s decision.Surge) {
	if s.Step == decision.SurgeResumed || s.Step == decision.SurgeRolledBack {
		r.surges = append(r.surges, s)
	}
}

// unfinishedSurge says what becomes of a pod that is detached and not evicted. It is empty for any other.
func (r *recorder) unfinishedSurge(pod *cluster.Pod) (outcome string) {
	for _, s := range r.surges {
		switch {
		case s.Pod.UID != pod.UID:
		case s.Step == decision.SurgeRolledBack:
			outcome = "its surge would be rolled back: " + s.Cause
		default:
			outcome = fmt.Sprintf("it is detached, and serves on node %s until its replacement is available", pod.NodeName)
		}
	}
	if outcome != "" && slices.ContainsFunc(r.evictions, func(e decision.Eviction) bool { return e.Pod.UID == pod.UID }) {
		return ""
	}
	return outcome
}

func (r *recorder) Held(h decision.Hold) {
	for _, c := range h.Cases {
		if !c.Refusal.OutOfScope || (c.Drain != nil && c.Drain.For != nil) {
			r.holds = append(r.holds, hold{c.Case, c.Refusal})
		}
	}
}

func (r *recorder) Consolidating(c decision.Consolidation) {
	r.consolidations, r.evictedBefore = append(r.consolidations, c), append(r.evictedBefore, len(r.evictions))
}

// Panicked fails the answer: with one evaluation missing it would mislead.
func (r *recorder) Panicked(s decision.Strategy, target cluster.Target, cause string, stack []byte) {
	r.failure = fmt.Errorf("a bug: strategy %s panicked on %v: %s\n%s", s.Name, target, cause, stack)
}

func (*recorder) Evaluated(decision.Evaluation)                {}
func (*recorder) EvictionFailed(decision.Case, decision.Reply) {}
func (*recorder) Progressed(decision.Progress)                 {}
func (*recorder) Steered(decision.Steering)                    {}
func (*recorder) Replaced(decision.Outcome)                    {}
func (*recorder) BackedOff(decision.Backoff)                   {}
func (*recorder) TaintFailed(decision.Reply)                   {}
func (*recorder) Braked(bool, int, int)                        {}
func (*recorder) Signalled(cluster.Event)                      {}
func (*recorder) Timed(decision.Strategy, time.Duration)       {}
