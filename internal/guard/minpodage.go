package guard

import (
	"fmt"
	"time"

	"github.com/reseat/reseat/internal/decision"
)

var minPodAge = check{decision.CheckProtection, admit | start, eachPod, checkMinPodAge}

func checkMinPodAge(s *State, c *Candidate) status {
	age, since, verb := c.Strategy.Evictor.MinPodAge, c.Pod.Started.Time(), "started"
	if since.IsZero() {
		since, verb = c.Pod.Created.Time(), "was created"
	}
	const setting = "DefaultEvictor minPodAge"
	switch {
	case age == nil || c.waived():
	case since.IsZero():
		return refuse(decision.Refusal{Setting: setting, Reason: "it has not started, and minPodAge is set", Until: "it has started"})
	case since.Add(*age).After(s.Now):
		return refuse(decision.Refusal{
			Setting: setting, Wait: decision.Wait{Time: since.Add(*age)},
			Reason: fmt.Sprintf("it %s %s ago, and minPodAge is %s", verb, s.Now.Sub(since).Truncate(time.Second), *age),
		})
	}
	return status{}
}
