package guard

import (
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

var paused = check{decision.CheckPaused, everyStage, wholePlan, checkPaused}

func checkPaused(s *State, c *Candidate) status {
	const until = "Reseat is resumed"
	switch {
	case c.Strategy.Mode == policy.Paused:
		// Only a new policy ends this, and that evaluates everything.
		return refuse(decision.Refusal{Reason: "the policy's mode is Paused", Setting: "safety.mode, or the profile's mode", Until: until})
	case c.Strategy.Mode == policy.DryRun && c.Strategy.ID.OnRequest():
		return refuse(decision.Refusal{Reason: "the policy's mode is DryRun", Setting: "safety.mode, or the profile's mode", Never: true})
	case s.Paused:
		return refuse(decision.Refusal{
			Reason: "the policy ConfigMap has reseat/paused set", Setting: "remove the annotation or label", Until: until,
			Wait: decision.Wait{Line: decision.Limit(decision.CheckPaused)},
		})
	}
	return status{}
}
