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
	fake := &FakeCluster{Behaviour: behaviour, objects: options.Cluster.Clone(), clock: options.Clock, overlay: newOverlay()}
	fake.placer = placement.Placer{Cluster: fake.objects, Config: placement.Config(p.Scheduler)}
	r := &Simulation{FakeCluster: fake, model: options.Cluster.Clone(), undatedIsOld: options.UndatedIsOld}
	fake.reply = func(reply decision.Reply) { r.Engine.Reply(reply) }
	options.Cluster, options.Actor = r.model, fake
	r.Engine = engine.New(options, p, paused, saved)
	return r
}

// Model is the engine's view, which holds the pods to pass to Engine.Explain.
func (r *Simulation) Model() *cluster.Cluster { return r.model }

// Step lets the FakeCluster or else the engine do one thing that is due, and reports whether there was any.
func (r *Simulation) Step() bool {
	r.watch()
	if action, ok := r.FakeCluster.agenda.Due(r.FakeCluster.clock.Now()); ok {
		(*action)()
		r.watch()
		return true
	}
	return r.Engine.Step()
}

// watch shows the engine what has changed in the FakeCluster.
func (r *Simulation) watch() {
	if !r.FakeCluster.objects.HasChanges() {
		return
	}
	var seen time.Time
	if !r.undatedIsOld {
		seen = r.FakeCluster.clock.Now()
	}
	for _, change := range r.FakeCluster.objects.TakeChanges() {
		if change.New == nil {
			r.model.Apply(cluster.Deleted{Object: change.Ref()}, seen)
		} else {
			r.model.Apply(change.New, seen)
		}
	}
	r.Engine.Notice(nil)
}

// Deadline is when Step may have work although nothing changes; zero for never.
func (r *Simulation) Deadline() time.Time {
	return timers.Earliest(r.Engine.Deadline(), r.FakeCluster.agenda.Next())
}
