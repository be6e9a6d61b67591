package ui

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/internal/whatif"
)

const (
	// mostKept is how many what-ifs keep their simulation, each of which holds several copies of the model's indexes.
	mostKept = 3
	// freshFor bounds how long a live answer is given out again while nothing changes. Pods grow old without an event.
	freshFor = 30 * time.Second
)

// Source is a cluster to show.
type Source struct {
	// Snapshot returns an Input that nothing else uses.
	Snapshot func(context.Context) *report.Input
	// State gives a channel that is closed at the next change, and whether the cluster can be seen. It is nil for a dump.
	State func() (changed <-chan struct{}, synced bool)
}

// answer is one snapshot under one what-if.
type answer struct {
	scenario whatif.Scenario
	analysis *report.Analysis
	picture  string
	// changed and expires end its use for a new picture. Neither is set for a dump.
	changed <-chan struct{}
	expires time.Time
}

func (a *answer) stale() bool {
	select {
	case <-a.changed:
		return true
	default:
		return !a.expires.IsZero() && time.Now().After(a.expires)
	}
}

// answers works on one question at a time, so that many tabs cost no more memory than one.
type answers struct {
	source  Source
	groupBy string
	// turn is held while kept or an analysis in it is used.
	turn chan struct{}
	// kept has the latest first.
	kept []*answer
}

// with calls use with the answer for a what-if. Unless it must be fresh, that is the one which the page has drawn.
func (s *answers) with(ctx context.Context, scenario whatif.Scenario, fresh bool, use func(*answer) error) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	same := func(a *answer) bool { return reflect.DeepEqual(a.scenario, scenario) }
	if i := slices.IndexFunc(s.kept, same); i >= 0 && (!fresh || !s.kept[i].stale()) {
		return use(s.kept[i])
	}
	s.kept = slices.DeleteFunc(s.kept, same)
	s.kept = slices.Delete(s.kept, min(len(s.kept), mostKept-1), len(s.kept))
	a, err := s.analyse(ctx, scenario)
	if err != nil {
		return err
	}
	s.kept = slices.Insert(s.kept, 0, a)
	return use(a)
}

func (s *answers) analyse(ctx context.Context, scenario whatif.Scenario) (_ *answer, err error) {
	a := &answer{scenario: scenario}
	if s.source.State != nil {
		a.changed, _ = s.source.State() // before the snapshot, so that no change falls between them
	}
	if a.analysis, err = report.Suppose(ctx, s.source.Snapshot(ctx), scenario); err != nil {
		return nil, err
	}
	picture, err := a.analysis.Picture(ctx, s.groupBy)
	if err != nil {
		return nil, err
	}
	if a.changed != nil {
		a.expires = timers.Earliest(time.Now().Add(freshFor), picture.Expires)
	}
	text, err := json.Marshal(picture)
	a.picture = string(text)
	return a, err
}
