package move

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reseat/reseat/internal/decision"
)

func TestWhatFollowsFromThePhase(t *testing.T) {
	got := map[Phase]string{}
	for _, phase := range []Phase{Pending, Evicting, Confirming, AwaitingReplacement, Unschedulable, Missing, AwaitingReady, Verifying, Succeeded, Failed} {
		got[phase] = holdings(moveIn(phase))
	}
	const all = "mark slot room ledger"
	want := map[Phase]string{
		Pending: "", Evicting: all, Confirming: all, AwaitingReplacement: all, Unschedulable: "mark slot ledger", Missing: "mark ledger",
		AwaitingReady: "mark", Verifying: "", Succeeded: "", Failed: "",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWhatAMoveDoesNotNeed(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*Move)
		want   string
	}{
		"no replacement":       {func(m *Move) { m.Expects = NoReplacement }, "mark"},
		"a Pending pod's":      {func(m *Move) { m.Expects = ReplacementOfPending }, "mark room ledger"},
		"said to be gone":      {func(m *Move) { m.Reply.Result = decision.Gone }, "mark"},
		"in the background":    {func(m *Move) { m.Reply.Result = decision.Evacuating }, "mark slot room ledger"},
		"replaced before that": {func(m *Move) { m.Replacement = pod("new", "b") }, "mark"},
		"no prediction":        {func(m *Move) { m.Verdict.Destination = "" }, "mark slot ledger"},
	} {
		if got := holdings(moveIn(Confirming, test.change)); got != test.want {
			t.Errorf("%s: holds %q, want %q", name, got, test.want)
		}
	}
}

func holdings(m Move) string {
	var held []string
	for i, holds := range []bool{m.UnderWay(), m.HoldsSlot(), m.ReservesRoom(), m.Saved()} {
		if holds {
			held = append(held, []string{"mark", "slot", "room", "ledger"}[i])
		}
	}
	return strings.Join(held, " ")
}
