package guard

import (
	"fmt"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

var window = check{decision.CheckWindow, admit | start, wholePlan, checkWindow}

func checkWindow(s *State, c *Candidate) status {
	var next *policy.Window
	var opens time.Time
	for i, w := range c.Strategy.Safety.Windows {
		if len(w.Strategies) > 0 && !slices.Contains(w.Strategies, c.Strategy.ID.Name) {
			continue
		}
		// The first start after one duration ago is either a window that is open or the next one.
		begins := w.Schedule.Next(s.Now.Add(-w.Duration))
		if !begins.IsZero() && !begins.After(s.Now) {
			return status{}
		}
		if next == nil || (!begins.IsZero() && begins.Before(opens)) {
			next, opens = &c.Strategy.Safety.Windows[i], begins
		}
	}
	if next == nil {
		return status{}
	}
	setting := "safety.windows"
	if common := s.Policy.Safety.Windows; len(common) == 0 || &common[0] != &c.Strategy.Safety.Windows[0] {
		setting = "the profile's safety.windows"
	}
	line := decision.Limit(decision.CheckWindow)
	line.Namespace = c.Strategy.ID.Profile + "/" + c.Strategy.ID.Name
	return refuse(decision.Refusal{
		Setting: setting, Wait: decision.Wait{Line: line, Time: opens},
		Reason: fmt.Sprintf("no maintenance window is open; the next (%s) opens at %s", next.Spec, decision.Timestamp(opens)),
	})
}
