package report

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/simulate"
	"github.com/reseat/reseat/internal/whatif"
)

// Analysis answers any number of questions from one simulation. It belongs to one goroutine, and so does its Input's cluster.
type Analysis struct {
	// today is the cluster as it is. in is what Reseat acts on: the same, or what a what-if leaves of it.
	today, in *Input
	scenario  whatif.Scenario
	// supposed is nil without a what-if.
	supposed *whatif.Result

	done *run
	idle *simulate.Simulation
	// successors holds the replacements that the what-if has made.
	successors map[types.NamespacedName]*cluster.Pod
}

// Analyse does no work until the first question.
func Analyse(in *Input) *Analysis { return &Analysis{today: in, in: in} }

// Suppose first plays out a what-if, unless that is empty.
func Suppose(ctx context.Context, in *Input, scenario whatif.Scenario) (*Analysis, error) {
	if scenario.Empty() {
		return Analyse(in), nil
	}
	// It is dated back, so that the plan which follows does not wait for its new and Pending pods to be old enough.
	result, err := whatif.Play(ctx, in.Cluster, placement.Config(in.Policy.Scheduler), stillClock(in.Now.Add(-whatif.Horizon)), scenario)
	if missing, ok := errors.AsType[*whatif.NoNodeError](err); ok {
		return nil, fmt.Errorf("--%s: %w", missing.Flag, missingNode(in, missing.Name))
	}
	if err != nil {
		return nil, err
	}
	after := *in
	after.Cluster, after.Warnings = result.Cluster, slices.Concat(in.Warnings, result.Warnings)
	return &Analysis{today: in, in: &after, scenario: scenario, supposed: result, successors: successors(result.Cluster)}, nil
}

// run simulates the policy once.
func (a *Analysis) run(ctx context.Context) (*run, error) {
	if a.done == nil {
		r, err := a.in.simulate(ctx)
		if err != nil {
			return nil, err
		}
		a.done = r
	}
	return a.done, nil
}

// present is the engine as it would start now, before it has done anything.
func (a *Analysis) present() *simulate.Simulation {
	if in := a.in; a.idle == nil {
		a.idle = simulate.New(in.options(&recorder{}), in.Policy, in.Paused, in.Saved, simulate.Behaviour{})
	}
	return a.idle
}
