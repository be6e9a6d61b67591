package policy

import "time"

const (
	// longestDuration keeps sums and doublings far from overflow.
	longestDuration = 365 * 24 * time.Hour
	// mostEntries bounds the lists that are searched on every event.
	mostEntries = 1000
)

func checkDuration(r *report, at *node, value, least time.Duration) {
	if value < least {
		r.fail(at, "must be at least %s", least)
	} else if value > longestDuration {
		r.fail(at, "must be at most %.0fh, a year", longestDuration.Hours())
	}
}

func checkCount(r *report, at *node, value, least int32) {
	if value < least {
		r.fail(at, "must be at least %d", least)
	}
}

func checkRate(r *report, at *node, value float64) {
	if value <= 0 {
		r.fail(at, "must be more than 0; to stop evictions, set safety.mode to %s", Paused)
	}
}

func checkLength(r *report, at *node) bool {
	if len(at.items) > mostEntries {
		r.fail(at, "has %d entries, and the limit is %d", len(at.items), mostEntries)
	}
	return len(at.items) <= mostEntries
}

func checkStrategyNames(r *report, at *node, names []string) {
	valid := strategyNames()
	for i, name := range names {
		oneOf(r, at.item(i), name, valid...)
	}
}
