package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var after = check{decision.CheckAfter, start, eachPod, checkAfter}

// checkAfter holds a proposal until the state behind it has lasted.
func checkAfter(s *State, c *Candidate) status {
	if !c.NotBefore.After(s.Now) {
		return status{}
	}
	setting := "the trigger's after"
	if c.MatchFor > 0 {
		setting = "the rule's for"
	}
	return refuse(decision.Refusal{
		Setting: setting,
		Reason:  fmt.Sprintf("%s, but that state may be temporary, so Reseat waits until %s", c.Reason, decision.Timestamp(c.NotBefore)),
		Wait:    decision.Wait{Time: c.NotBefore, Topics: []decision.Topic{decision.NodeTopic(c.Pod.NodeName)}},
	})
}
