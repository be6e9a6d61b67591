package guard

import (
	"testing"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestCountsFollowTheModel(t *testing.T) {
	for name, objects := range map[decision.Check]fixture.Objects{
		decision.CheckAvailability: nil,
		decision.CheckBudget:       {fixture.Budget("web", "web", 3, 2)},
	} {
		e := (&row{objects: objects}).build()
		wantChecks(t, e.judge().Refusals)
		e.Cluster.SetEvicting(e.pod("web-1"), true)
		wantChecks(t, e.judge().Refusals, name)
	}
}
