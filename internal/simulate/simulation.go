package simulate

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
)

// Simulation is the real engine, acting on a FakeCluster.
type Simulation struct {
	Engine      *engine.Engine
	FakeCluster *FakeCluster
	// model is the engine's.
	model        *cluster.Cluster
	undatedIsOld bool
}

// New starts from copies of options.Cluster, which it leaves alone. It supplies options.Actor itself.
func New(options engine.Options, p *policy.Policy, paused bool, saved *ledger.Snapshot, behaviour Behaviour) *Simulation {
	fake := NewFakeCluster(options.Cluster, placement.Config(p.Scheduler), options.Clock, behaviour)
	s := &Simulation{FakeCluster: fake, model: options.Cluster.Clone(), undatedIsOld: options.UndatedIsOld}
	fake.reply = func(reply decision.Reply) { s.Engine.Reply(reply) }
	options.Cluster, options.Actor = s.model, fake
	s.Engine = engine.New(options, p, paused, saved)
	return s
}

// Model is the engine's view, which holds the pods to pass to Engine.Explain.
func (s *Simulation) Model() *cluster.Cluster { return s.model }

// Step lets the FakeCluster or else the engine do one thing that is due, and reports whether there was any.
func (s *Simulation) Step() bool {
	s.watch()
	if s.FakeCluster.Step() {
		s.watch()
		return true
	}
	return s.Engine.Step()
}

// watch shows the engine what has changed in the FakeCluster.
func (s *Simulation) watch() {
	if !s.FakeCluster.objects.HasChanges() {
		return
	}
	var seen time.Time
	if !s.undatedIsOld {
		seen = s.FakeCluster.clock.Now()
	}
	for _, change := range s.FakeCluster.objects.TakeChanges() {
		if change.New == nil {
			s.model.Apply(cluster.Deleted{Object: change.Ref()}, seen)
		} else {
			s.model.Apply(change.New, seen)
		}
	}
	s.Engine.Notice(nil)
}

// Deadline is when Step may have work although nothing changes; zero for never.
func (s *Simulation) Deadline() time.Time {
	return timers.Earliest(s.Engine.Deadline(), s.FakeCluster.agenda.Next())
}
