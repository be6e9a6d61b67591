// Package guard decides whether a proposal is carried out, by one ordered list of checks, each in a
// file of its own. A check that cannot decide refuses.
package guard

import (
	"slices"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

// checks is in the order in which checks run: first those whose answer lasts
// longest, so that the log gives the lasting cause, and placement, the dearest, last.
var checks = []check{
	inScope,
	nodeRefusedByStrategy,
	untouchable,
	optedOut,
	doNotDisrupt,
	groupMates,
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
	parallelNodes,
	onePlanANode,
	pendingBackoff,
	workloadBackoff,
	retry,
	caps,
	churn,
	rollout,
	sameRevision,
	completeWorkload,
	surge,
	budget,
	minReadySeconds,
	maxUnavailable,
	wholeGroups,
	gang,
	ordering,
	allowDowntime,
	maxInFlight,
	rate,
	podPlacement,
	nodePlacement,
	settling,
}

// Judge returns the verdict with its first refusal, and spends nothing. A node to empty is admitted as a plan.
// A pod's move has to pass the stages start and evict at once, although a surge evicts only later.
func Judge(s *State, strategy *policy.Strategy, proposal decision.Proposal) decision.Verdict {
	return judge(s, Candidate{Proposal: proposal, Strategy: strategy}, checks)
}

// untimedChecks leaves out those that only say when. A move is proposed by day although its window is at night.
var untimedChecks = slices.DeleteFunc(slices.Clone(checks), func(k check) bool {
	return k.name == decision.CheckWindow || k.name == decision.CheckInFlight || k.name == decision.CheckRate
})

// JudgeUnapproved is Judge for a move that will run only once it is approved.
func JudgeUnapproved(s *State, strategy *policy.Strategy, proposal decision.Proposal) decision.Verdict {
	return judge(s, Candidate{Proposal: proposal, Strategy: strategy}, untimedChecks)
}

// JudgeEviction returns what holds the eviction of a detached pod, or nil.
func JudgeEviction(s *State, strategy *policy.Strategy, proposal decision.Proposal) *decision.Refusal {
	c := Candidate{Proposal: proposal, Strategy: strategy}
	if verdict := runChecks(s, &c, checks, evict); len(verdict.Refusals) > 0 {
		return &verdict.Refusals[0]
	}
	return nil
}

// Explain returns the verdict with every refusal, and the nodes that were ruled out.
func Explain(s *State, strategy *policy.Strategy, proposal decision.Proposal) decision.Verdict {
	return judge(s, Candidate{Proposal: proposal, Strategy: strategy, Explain: true}, checks)
}

// Protections returns every protection that holds a proposal.
func Protections(s *State, strategy *policy.Strategy, proposal decision.Proposal) []decision.Refusal {
	protections := slices.DeleteFunc(slices.Clone(checks), func(k check) bool { return k.name != decision.CheckProtection })
	return judge(s, Candidate{Proposal: proposal, Strategy: strategy, Explain: true}, protections).Refusals
}

// judge tries each pod as a surge where that is wanted, and again as an eviction if its replacement finds no place so.
func judge(s *State, c Candidate, checks []check) decision.Verdict {
	stages := start | evict
	if c.Drain != nil {
		stages, c.methods = admit, make([]*method, len(c.Drain.Pods))
		for i, pod := range c.Drain.Pods {
			c.methods[i] = methodOf(s, c.Strategy, &decision.Proposal{Kind: decision.OptionalMove, Pod: pod})
		}
	} else {
		c.method = methodOf(s, c.Strategy, &c.Proposal)
	}
	for {
		surges := c.surges()
		verdict := runChecks(s, &c, checks, stages)
		if c.surges() < surges {
			continue
		}
		if c.Pod != nil && (c.Explain || len(verdict.Refusals) == 0) {
			verdict.Surge = c.method.surges()
			if verdict.Downtime = !verdict.Surge && s.causesDowntime(c.Pod); c.method.obstacle != nil {
				verdict.NoSurge = c.method.obstacle.Reason
			}
		}
		return verdict
	}
}

func runChecks(s *State, c *Candidate, checks []check, stages stage) decision.Verdict {
	var verdict decision.Verdict
	for i := range checks {
		if checks[i].stages&stages == 0 {
			continue
		}
		status := checks[i].apply(s, c)
		if verdict.Refusals = append(verdict.Refusals, status.refusals...); len(verdict.Refusals) > 0 && !c.Explain {
			return decision.Verdict{Refusals: verdict.Refusals[:1]}
		}
		if status.prediction != nil {
			verdict.Prediction = *status.prediction
		}
	}
	return verdict
}
