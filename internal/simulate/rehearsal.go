package simulate

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
)

// Rehearsal is the real engine, acting on a World.
type Rehearsal struct {
	Engine *engine.Engine
	World  *World
	// model is the engine's.
	model        *cluster.Cluster
	undatedIsOld bool
}

// Rehearse starts from copies of options.Cluster, which it leaves alone. It supplies options.Actor itself.
func Rehearse(options engine.Options, p *policy.Policy, paused bool, memory *engine.Memory, behaviour Behaviour) *Rehearsal {
	world := &World{Behaviour: behaviour, truth: options.Cluster.Clone(), clock: options.Clock, overlay: newOverlay()}
	world.placer = placement.Placer{Cluster: world.truth, Config: placement.Config(p.Scheduler)}
	r := &Rehearsal{World: world, model: options.Cluster.Clone(), undatedIsOld: options.UndatedIsOld}
	world.reply = func(reply decision.Reply) { r.Engine.Reply(reply) }
	options.Cluster, options.Actor = r.model, world
	r.Engine = engine.New(options, p, paused, memory)
	return r
}

// Model is the engine's view, which holds the pods to pass to Engine.Explain.
func (r *Rehearsal) Model() *cluster.Cluster { return r.model }

// Step lets the World or else the engine do one thing that is due, and reports whether there was any.
func (r *Rehearsal) Step() bool {
	r.watch()
	if action, ok := r.World.agenda.Due(r.World.clock.Now()); ok {
		(*action)()
		r.watch()
		return true
	}
	return r.Engine.Step()
}

// watch shows the engine what has changed in the World.
func (r *Rehearsal) watch() {
	if !r.World.truth.HasChanges() {
		return
	}
	var seen time.Time
	if !r.undatedIsOld {
		seen = r.World.clock.Now()
	}
	for _, change := range r.World.truth.TakeChanges() {
		if change.New == nil {
			r.model.Apply(cluster.Deleted{Object: change.Ref()}, seen)
		} else {
			r.model.Apply(change.New, seen)
		}
	}
	r.Engine.Notice(nil)
}

// Deadline is when Step may have work although nothing changes; zero for never.
func (r *Rehearsal) Deadline() time.Time {
	return timers.Earliest(r.Engine.Deadline(), r.World.agenda.Next())
}
