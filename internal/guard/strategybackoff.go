package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/ledger"
)

var strategyBackoff = check{decision.CheckBackoff, admit | start, wholePlan, checkStrategyBackoff}

func checkStrategyBackoff(s *State, c *Candidate) status {
	pause, ok := s.Ledger.Paused(c.Strategy.ID, s.Now)
	if !ok {
		return status{}
	}
	return refuse(decision.Refusal{
		Setting: "safety.backoff", Wait: decision.Wait{Time: pause.Until},
		Reason: fmt.Sprintf("%s is paused after %d evictions in a row that did not help; the last: %s", c.Strategy.ID.Name, ledger.FutileInARow, pause.Reason),
	})
}
