// Package guard decides whether a proposal is carried out, by one ordered list of checks, each in a
// file of its own. A check that cannot decide refuses.
package guard

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

// checks is in the order in which checks run: first those whose answer lasts
// longest, so that the log gives the lasting cause, and placement, the dearest, last.
var checks = []check{
	nodeRefusedByStrategy,
	untouchable,
	optedOut,
	doNotDisrupt,
	selectors,
	priority,
	drainedNode,
	podProtections,
	minReplicas,
	minPodAge,
	sparedFromOptionalMoves,
	podRefusedByStrategy,
	after,
	paused,
	brake,
	window,
	strategyBackoff,
	nodeBackoff,
	oneNodeAtATime,
	workloadBackoff,
	retry,
	caps,
	churn,
	rollout,
	sameRevision,
	completeWorkload,
	budget,
	minReadySeconds,
	maxUnavailable,
	wholeGroups,
	ordering,
	allowDowntime,
	maxInFlight,
	rate,
	podPlacement,
	nodePlacement,
}

// Judge returns the verdict with its first refusal, and spends nothing. A node to empty is admitted as a plan.
// A pod's move starts and evicts in one step, so it has to pass both of those stages.
func Judge(s *State, strategy *policy.Strategy, proposal decision.Proposal) decision.Verdict {
	return judge(s, Candidate{Proposal: proposal, Strategy: strategy}, checks)
}

// Explain returns the verdict with every refusal, and the nodes that were ruled out.
func Explain(s *State, strategy *policy.Strategy, proposal decision.Proposal) decision.Verdict {
	return judge(s, Candidate{Proposal: proposal, Strategy: strategy, Explain: true}, checks)
}

// Protections returns what would protect a pod from a required move.
func Protections(s *State, strategy *policy.Strategy, pod *cluster.Pod) []decision.Refusal {
	protections := slices.DeleteFunc(slices.Clone(checks), func(k check) bool { return k.name != decision.CheckProtection })
	return judge(s, Candidate{Proposal: decision.Proposal{Kind: decision.RequiredMove, Pod: pod}, Strategy: strategy, Explain: true}, protections).Refusals
}

func judge(s *State, c Candidate, checks []check) decision.Verdict {
	stages := start | evict
	if c.Drain != nil {
		stages = admit
	}
	var verdict decision.Verdict
	for i := range checks {
		if checks[i].stages&stages == 0 {
			continue
		}
		status := checks[i].apply(s, &c)
		if verdict.Refusals = append(verdict.Refusals, status.refusals...); len(verdict.Refusals) > 0 && !c.Explain {
			return decision.Verdict{Refusals: verdict.Refusals[:1]}
		}
		if status.prediction != nil {
			verdict.Prediction = *status.prediction
		}
	}
	verdict.Downtime = c.Pod != nil && s.causesDowntime(c.Pod)
	return verdict
}
