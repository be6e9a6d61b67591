package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var rate = check{decision.CheckRate, start | evict, eachPod, checkRate}

func checkRate(s *State, _ *Candidate) status {
	wait := s.Ledger.UntilToken(s.Now)
	if wait <= 0 {
		return status{}
	}
	return refuse(decision.Refusal{
		Setting: "safety.evictionsPerSecond", Until: "its turn",
		Reason: fmt.Sprintf("evictions are paced at %g a second, after a burst of %d", s.Policy.Safety.EvictionsPerSecond, s.Policy.Safety.Burst),
		Wait:   decision.Wait{Line: decision.Limit(decision.CheckRate), Time: s.Now.Add(wait)},
	})
}
