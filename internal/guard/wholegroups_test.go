package guard

import (
	"slices"
	"testing"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestWholeGroups(t *testing.T) {
	own, other := fixture.Group("web", 0, "a b"), fixture.Group("web", 1, "b c")
	broken := fixture.Group("web", 1, "b c", unready)[1:]
	run(t, wholeGroups, decision.CheckAvailability, []row{
		{name: "no group"},
		{name: "all are whole", app: slices.Concat(own, other)},
		{name: "another is broken", app: slices.Concat(own, other, broken), want: "1 of the 2 groups of LeaderWorkerSet web are complete"},
		{name: "a PDB does not stand in", app: slices.Concat(own, other, broken), objects: fixture.Objects{fixture.Budget("web", "web-0", 2, 0)}, want: "1 of the 2 groups"},
		{name: "maxUnavailable allows two", policy: "safety: {maxUnavailable: 2}", app: slices.Concat(own, other, broken)},
		{name: "its own is broken already", app: slices.Concat(own[:1], other, broken)},
	})
}
