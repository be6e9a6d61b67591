package policy

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
)

func TestMoves(t *testing.T) {
	assertEqual(t, Moves{Surge: SurgeNever, SurgeTimeout: 10 * time.Minute}, mustLoad(t, minimal).Moves)
	assertEqual(t, Moves{Surge: SurgeWhenNeeded, SurgeTimeout: 90 * time.Second, Steer: true},
		mustLoad(t, minimal+"moves: {surge: WhenNeeded, surgeTimeout: 90s, steer: true}").Moves)
}

func TestMovesProblems(t *testing.T) {
	runProblemCases(t,
		problemsOf("misspelt mode", minimal+"moves: {surge: whenneeded}", "…moves.surge…WhenNeeded…"),
		problemsOf("surge as a switch", minimal+"moves: {surge: true}", "…moves.surge…"),
		problemsOf("no time to surge", minimal+"moves: {surgeTimeout: 0s}", "…moves.surgeTimeout…must be at least 1ms"),
		problemsOf("misspelt key", minimal+"moves: {stear: true}", "…moves.stear…steer…"),
	)
}

func TestPrioritiesProblems(t *testing.T) {
	runProblemCases(t,
		problemsOf("misspelt", minimal+"priorities: [RemoveDuplicate]", "…priorities[0]…RemoveDuplicates…"),
		problemsOf("twice", minimal+"priorities: [RemoveDuplicates, RemoveDuplicates]", "…priorities[1]…listed twice…"),
		problemsOf("not enabled", minimal+"priorities: [LowNodeUtilization]", "…priorities[0]…no profile enables LowNodeUtilization"),
		problemsOf("no measure", withArgs("RemoveFailedPods", "{}")+"\npriorities: [RemoveFailedPods]", "…priorities[0]…makes no optional moves…"),
	)
}

func TestUnlistedStrategiesRankLastAndEqual(t *testing.T) {
	policy := Policy{Priorities: []string{"first", "second"}}
	names := []string{"first", "second", "unlisted", "other"}
	var wins []string
	for _, a := range names {
		for _, b := range names {
			if policy.Outranks(&Strategy{ID: decision.Strategy{Name: a}}, &Strategy{ID: decision.Strategy{Name: b}}) {
				wins = append(wins, a+">"+b)
			}
		}
	}
	assertEqual(t, []string{"first>second", "first>unlisted", "first>other", "second>unlisted", "second>other"}, wins)
}
