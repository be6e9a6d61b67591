package guard

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
)

func TestWindow(t *testing.T) {
	windows := func(list string) string { return "safety: {windows: [" + list + "]}" }
	const night = `{schedule: "0 22 * * *", duration: 6h}`
	run(t, window, decision.CheckWindow, []row{
		{name: "no windows"},
		{name: "just opened", policy: windows(`{schedule: "0 12 * * *", duration: 1h}`)},
		{name: "just closed", policy: windows(`{schedule: "0 11 * * *", duration: 1h}`), want: "opens at 2026-03-03T11:00:00Z", until: now.Add(23 * time.Hour),
			line: decision.Topic{Kind: decision.TopicLimit, Namespace: "test/RemoveDuplicates", Name: "window"}},
		{name: "open since yesterday", policy: windows(`{schedule: "0 22 * * *", duration: 15h}`)},
		{name: "one of two is open", policy: windows(night + `, {schedule: "0 9 * * 1", duration: 8h}`)},
		{name: "the earlier of two", policy: windows(night + `, {schedule: "0 14 * * *", duration: 1h}`), want: "0 14 * * *", until: now.Add(2 * time.Hour)},
		{name: "time zone", policy: windows(`{schedule: "0 22 * * *", duration: 1h, timeZone: Europe/Berlin}`), want: "opens at 2026-03-02T21:00:00Z"},
		{name: "its strategy's", policy: windows(`{schedule: "0 22 * * *", duration: 1h, strategies: [RemoveDuplicates]}`), want: "no maintenance window is open"},
		{name: "another strategy's", policy: windows(`{schedule: "0 22 * * *", duration: 1h, strategies: [PodLifeTime]}`)},
		{name: "a plan", policy: windows(night), plan: true, want: "no maintenance window is open"},
	})
}
