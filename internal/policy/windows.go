package policy

import (
	"strings"
	"time"
	_ "time/tzdata" // the image has no zone files

	"github.com/robfig/cron/v3"
)

type windowEntry struct {
	Schedule   string        `json:"schedule"`
	Duration   time.Duration `json:"duration"`
	TimeZone   string        `json:"timeZone"`
	Strategies []string      `json:"strategies"`
}

func readWindows(r *report, at *node, entries []windowEntry) []Window {
	if !checkLength(r, at) {
		return nil
	}
	var windows []Window
	for i, e := range entries {
		item := at.item(i)
		if duration := item.get("duration"); duration.isSet() {
			checkDuration(r, duration, e.Duration, time.Second)
		} else {
			r.fail(duration, "is missing; say how long the window stays open, such as 6h")
		}
		checkStrategyNames(r, item.get("strategies"), e.Strategies)
		schedule := readSchedule(r, item.get("schedule"), strings.TrimSpace(e.Schedule), readZone(r, item.get("timeZone"), e.TimeZone))
		windows = append(windows, Window{Schedule: schedule, Spec: e.Schedule, Duration: e.Duration, Strategies: e.Strategies})
	}
	return windows
}

// readZone gives UTC for no name. It refuses Local, with which a policy would mean another thing on each machine.
func readZone(r *report, at *node, name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		r.fail(at, "%s is not a time zone; use a name such as Europe/Berlin or UTC", quote(name))
		return time.UTC
	}
	return zone
}

func readSchedule(r *report, at *node, spec string, zone *time.Location) cron.Schedule {
	const advice = `give minute, hour, day of month, month and day of week, such as "0 22 * * 1-5"`
	if spec == "" {
		r.fail(at, "is missing; %s", advice)
		return nil
	}
	if strings.HasPrefix(spec, "TZ=") || strings.HasPrefix(spec, "CRON_TZ=") {
		r.fail(at, "cannot hold a time zone; set timeZone beside it")
		return nil
	}
	parsed, err := cron.ParseStandard(spec)
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), ":")
		r.fail(at, "%s is not a cron schedule (%s); %s", quote(spec), strings.Replace(cause, "failed to parse int from", "cannot read", 1), advice)
		return nil
	}
	schedule, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		r.fail(at, "@every has no fixed starts; %s", advice)
		return nil
	}
	schedule.Location = zone
	// Next looks five years ahead, which takes in a leap day. A fixed start keeps loading free of the clock.
	if schedule.Minute == 0 || schedule.Hour == 0 || schedule.Next(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		r.fail(at, "%s never fires, so the window would never open", quote(spec))
	}
	return schedule
}
