package guard

import "github.com/reseat/reseat/internal/decision"

var scope = check{decision.CheckProtection, admit | start, eachPod, checkScope}

// checkScope keeps a profile to its own pods. One that has no answer yet is not among them.
func checkScope(_ *State, c *Candidate) status {
	e := c.Strategy.Scope.PodExpression
	if e == nil {
		return status{}
	}
	if matches, _ := e.Matches(c.Pod); matches {
		return status{}
	}
	return refuse(c.protection("it is out of the profile's scope, whose podExpression "+e.Miss(c.Pod.Detail.Answers), "scope.podExpression"))
}
