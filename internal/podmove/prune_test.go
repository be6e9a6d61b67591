package podmove

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

func TestExpired(t *testing.T) {
	all := func() (moves []*PodMove) {
		for _, m := range []struct {
			name  string
			phase decision.Phase
			age   time.Duration
		}{
			{"waiting", decision.PhaseAwaitingApproval, 900 * time.Hour}, {"old", decision.PhaseSucceeded, 100 * time.Hour},
			{"recent", decision.PhaseFailed, time.Hour}, {"withdrawn", decision.PhaseWithdrawn, time.Minute}, {"fresh", decision.PhaseSucceeded, 0},
		} {
			at := metav1.NewTime(noon.Add(-m.age))
			move := &PodMove{ObjectMeta: metav1.ObjectMeta{Name: m.name, CreationTimestamp: at}, Status: Status{Phase: m.phase, FinishedAt: at}}
			if m.phase != decision.PhaseWithdrawn {
				move.Status.StartedAt = at
			}
			moves = append(moves, move)
		}
		return moves
	}
	for _, test := range []struct {
		history policy.History
		want    string
		next    time.Duration
	}{
		{policy.History{Keep: 168 * time.Hour, Max: 5000}, "", 68 * time.Hour},
		{policy.History{Keep: 100 * time.Hour, Max: 5000}, "old", 99 * time.Hour},
		{policy.History{Keep: 168 * time.Hour, Max: 3}, "withdrawn", 68 * time.Hour},
		{policy.History{Keep: 168 * time.Hour, Max: 2}, "old withdrawn", 167 * time.Hour},
		{policy.History{Keep: 168 * time.Hour}, "recent old withdrawn", shortestStay},
		{policy.History{Max: 5000}, "recent old withdrawn", shortestStay},
	} {
		surplus, next := expired(all(), test.history, noon)
		var names []string
		for _, m := range surplus {
			names = append(names, m.Name)
		}
		if got := strings.Join(names, " "); got != test.want || next.Sub(noon) != test.next {
			t.Errorf("under %+v, got %q and the next in %s, want %q and %s", test.history, got, next.Sub(noon), test.want, test.next)
		}
	}
}
