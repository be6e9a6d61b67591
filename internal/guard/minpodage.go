package guard

import (
	"fmt"
	"time"

	"github.com/reseat/reseat/internal/decision"
)

var minPodAge = check{decision.CheckProtection, admit | start, eachPod, checkMinPodAge}

func checkMinPodAge(s *State, c *Candidate) status {
	const setting = "DefaultEvictor minPodAge"
	age, started := c.Strategy.Evictor.MinPodAge, c.Pod.Started.Time()
	switch {
	case age == nil || c.waived():
	case started.IsZero():
		return refuse(decision.Refusal{Setting: setting, Reason: "it has not started, and minPodAge is set", Until: "it has started"})
	case started.Add(*age).After(s.Now):
		return refuse(decision.Refusal{
			Setting: setting, Wait: decision.Wait{Time: started.Add(*age)},
			Reason: fmt.Sprintf("it started %s ago, and minPodAge is %s", s.Now.Sub(started).Truncate(time.Second), *age),
		})
	}
	return status{}
}
