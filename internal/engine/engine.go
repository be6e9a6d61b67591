// Package engine is the loop's body. It joins the triggers, the strategies, the
// guard, the ledger and the tracker of moves, and decides nothing itself.
//
// An Engine belongs to one goroutine and never blocks, so budgets and reserved
// room cannot race. Its owner passes on changes and replies, calls Step until
// there is nothing to do, and sleeps until Deadline.
package engine

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/forecast"
	"github.com/reseat/reseat/internal/guard"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/move"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/request"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/internal/workload"
	"github.com/reseat/reseat/triggers"
)

// Actor carries out writes. Each call returns at once and is answered later, through Engine.Reply.
type Actor interface {
	Evict(decision.Request)
	Taint(decision.TaintRequest)
	Detach(decision.DetachRequest)
	Attach(decision.AttachRequest)
	Nominate(decision.NominateRequest)
	// Expect and Forget tell the webhook which new pods to gate. They hold at once, and have no reply.
	Expect(decision.Expectation)
	Forget(decision.OwnerID)
}

// defaultWindow is the time over which upstream's per-cycle caps count, unless an interval is given.
const defaultWindow = 5 * time.Minute

// Settings is what the command line decides.
type Settings struct {
	// Window is the time over which the caps count; zero means defaultWindow.
	Window time.Duration
	Self   types.NamespacedName
	// Background is the EvictionsInBackground feature gate.
	Background bool
	// UndatedIsOld takes a state that has no timestamp as old enough.
	UndatedIsOld bool
	// Unpaced lifts the limits on rates, for a clock that stands still.
	Unpaced bool
}

// Options configure an Engine.
type Options struct {
	Settings
	Cluster  *cluster.Cluster
	Clock    clock.PassiveClock
	Actor    Actor
	Observer decision.Observer
	// Runs says which strategies this engine acts for; nil means all. The measures of the others still count.
	Runs func(*policy.Strategy) bool
	// WebhookDown is why new pods cannot be gated at the start; empty if they can.
	WebhookDown string
	// AwaitsPodMoves holds drains until PodMoveChanged has told of the first list, so that they go on with the PodMoves that they have.
	AwaitsPodMoves bool
	// DryRun marks everything that the engine reports.
	DryRun bool
	// Occasion is the trigger of the first look at the whole cluster; empty means Startup.
	Occasion cluster.Event
	// QueueMetrics may be nil. An engine that has them needs a Stop.
	QueueMetrics workqueue.MetricsProvider
}

// Engine decides for one cluster.
type Engine struct {
	options    Options
	cluster    *cluster.Cluster
	observer   decision.Observer
	policy     *policy.Policy
	dispatcher *triggers.Dispatcher
	checks     *guard.State
	ledger     *ledger.Ledger
	moves      *move.Tracker
	requests   *request.Registry
	// requestedMoves and requestedDrains are the strategies behind what operators ask for.
	requestedMoves, requestedDrains *policy.Strategy
	// claimsDue is when the PodMoves that no strategy has proposed again are withdrawn. It is zero once that has passed.
	claimsDue time.Time

	// rounds holds evaluations that have yielded to fresher work.
	rounds map[triggers.Key]*round
	// told holds the refusals that were last reported, so that only a change is.
	told map[triggers.Key]map[types.UID]summary
	// untold holds the news of the evaluations that have yet to end.
	untold    map[triggers.Key][]decision.Hold
	explained explanations

	braked        bool
	brakeReleased time.Time
}

// New returns an engine that will evaluate everything once. saved may be nil.
func New(options Options, p *policy.Policy, paused bool, saved *ledger.Snapshot) *Engine {
	if options.Window == 0 {
		options.Window = defaultWindow
	}
	if options.Runs == nil {
		options.Runs = func(*policy.Strategy) bool { return true }
	}
	e := &Engine{options: options, cluster: options.Cluster, observer: options.Observer, ledger: ledger.New(options.Window)}
	e.moves = move.NewTracker(e.cluster, options.Clock, host{e})
	e.requests = request.NewRegistry(e.cluster, options.Clock, requestHost{e})
	e.requestedMoves = &policy.Strategy{ID: decision.RequestedMove, Strategy: request.Moves{Registry: e.requests}, Mode: policy.Enforce}
	e.requestedDrains = &policy.Strategy{ID: decision.RequestedDrain, Strategy: request.Drains{}, Mode: policy.Enforce}
	e.checks = &guard.State{Cluster: e.cluster, Ledger: e.ledger, Moves: e.moves, Self: options.Self, Paused: paused, WebhookDown: options.WebhookDown}
	e.configure(p)
	if saved != nil {
		qualify := func(ref cluster.Ref) cluster.Ref { return workload.Qualify(e.cluster, ref) }
		e.moves.Restore(e.ledger.Restore(saved, qualify, e.now()))
	}
	e.moves.Adopt()
	e.requests.Adopt(e.moves.PodMoves())
	e.start(cmp.Or(options.Occasion, cluster.Startup))
	return e
}

// SetPolicy replaces the policy and evaluates everything again. Evictions under way are still followed.
func (e *Engine) SetPolicy(p *policy.Policy) {
	e.dispatcher.Stop()
	e.configure(p)
	e.requests.Disown()
	e.awaitClaims()
	e.start(cluster.PolicyChanged)
}

func (e *Engine) configure(p *policy.Policy) {
	e.policy = p
	e.dispatcher = triggers.New(triggers.Options{
		Cluster: e.cluster, Policy: p, Runs: e.options.Runs, Clock: e.options.Clock, Observer: e.observer,
		UndatedIsOld: e.options.UndatedIsOld, Unpaced: e.options.Unpaced, Name: e.queueName(), Metrics: e.options.QueueMetrics,
	})
	e.dispatcher.RestartUnknownClocks(e.brakeReleased)
	e.checks.Policy, e.checks.Forecaster = p, forecast.New(e.cluster, p, e.sceneOf)
	safety := p.Safety
	safety.ChurnPer = p.LongestChurnPer()
	if e.options.Unpaced {
		safety.Burst = 1 << 30
	}
	e.ledger.Configure(safety, e.now())
	e.rounds, e.told, e.explained = map[triggers.Key]*round{}, map[triggers.Key]map[types.UID]summary{}, explanations{}
	e.untold = map[triggers.Key][]decision.Hold{}
	settings := move.Settings{
		Timeout: safety.ReplacementTimeout, SurgeTimeout: p.Moves.SurgeTimeout, Background: e.options.Background, DryRun: e.options.DryRun,
		SurgeTimeouts: map[decision.Strategy]time.Duration{},
	}
	for _, s := range p.Strategies {
		settings.SurgeTimeouts[s.ID] = s.Moves.SurgeTimeout
	}
	e.moves.Configure(settings)
}

func (e *Engine) queueName() string {
	switch {
	case e.options.QueueMetrics == nil:
		return ""
	case e.options.DryRun:
		return "reseat_dry_run"
	}
	return "reseat"
}

// Stop releases the workqueue. The engine must not be used afterwards.
func (e *Engine) Stop() { e.dispatcher.Stop() }

func (e *Engine) start(event cluster.Event) {
	e.dispatcher.Start(event)
	e.queueRequests()
	e.moves.Review()
	e.Notice(nil)
}

// SetPaused follows the pause annotation.
func (e *Engine) SetPaused(paused bool) {
	if e.checks.Paused == paused {
		return
	}
	e.checks.Paused = paused
	e.moves.Review()
	e.dispatcher.Wake(decision.Limit(decision.CheckPaused))
	e.Notice(nil)
}

// SetWebhookDown says why new pods cannot be gated or, with no reason, that they can.
func (e *Engine) SetWebhookDown(reason string) {
	e.checks.WebhookDown = reason
	e.dispatcher.Wake(decision.SteeringWorks) // with a new reason too, which a hold should tell
}

func (e *Engine) now() time.Time { return e.options.Clock.Now() }

// state is what the checks read, as of now.
func (e *Engine) state() *guard.State {
	e.checks.Now = e.now()
	return e.checks
}

// contain calls a strategy about a pod, outside an evaluation.
func (e *Engine) contain(s *policy.Strategy, pod *cluster.Pod, call func()) {
	decision.Contain(e.observer, s.ID, cluster.Target(pod.Ref()), call)
}

// strategy finds a strategy of the current policy, or returns nil.
func (e *Engine) strategy(id decision.Strategy) *policy.Strategy {
	switch id {
	case decision.RequestedMove:
		return e.requestedMoves
	case decision.RequestedDrain:
		return e.requestedDrains
	}
	for _, s := range e.policy.Strategies {
		if s.ID == id {
			return s
		}
	}
	return nil
}

// Notice takes in changes that the model has made, and then those that the engine makes in answer.
func (e *Engine) Notice(changes []cluster.Change) {
	for changes = append(changes, e.cluster.TakeChanges()...); ; changes = e.cluster.TakeChanges() {
		e.checkBrake()
		for _, change := range changes {
			e.dispatcher.Notice(change)
			e.moves.Notice(change)
			e.noticeForDrains(change)
		}
		e.moves.Reconcile()
		if !e.cluster.HasChanges() {
			return
		}
	}
}

// Reply takes in the answer to a write.
func (e *Engine) Reply(reply decision.Reply) {
	e.moves.Reply(reply)
	e.Notice(nil)
}

func (e *Engine) checkBrake() {
	braked := e.checks.Braked()
	if braked == e.braked {
		return
	}
	e.braked = braked
	notReady, inService := e.cluster.Outage()
	e.observer.Braked(braked, notReady, inService)
	if !braked {
		e.brakeReleased = e.now()
		e.dispatcher.RestartUnknownClocks(e.brakeReleased)
		e.dispatcher.Wake(decision.Limit(decision.CheckBrake))
		e.moves.Review()
	}
}

// Step does one piece of work that is due, and reports whether there was any.
func (e *Engine) Step() bool {
	if !e.moves.Expire() {
		work, ok := e.dispatcher.Next()
		if !ok {
			return e.withdrawUnclaimed()
		}
		// The key is parked before its own evictions are noticed, so that none of them is missed.
		e.dispatcher.Done(work, e.evaluate(work))
	}
	e.Notice(nil)
	return true
}

// Deadline is when Step may have work although nothing changes; zero for never.
func (e *Engine) Deadline() time.Time {
	return timers.Earliest(e.dispatcher.Deadline(), e.moves.Deadline(), e.claimsDeadline())
}

// Load counts what the engine has outstanding.
type Load struct {
	triggers.Load
	InFlight, Detached, Proposed int
}

// Load returns the counts.
func (e *Engine) Load() Load {
	load := Load{e.dispatcher.Load(), e.moves.InFlight(), e.moves.Detached(), e.requests.Waiting()}
	load.Timers += e.moves.Timers()
	return load
}

// Busy reports whether paced evictions are still going on, as opposed to waiting for the cluster to change.
func (e *Engine) Busy() bool {
	return e.dispatcher.Load().Queued > 0 || e.dispatcher.Awaited(decision.Limit(decision.CheckRate)) || e.moves.Busy()
}

// Snapshot returns what a restart must not forget. It shares nothing with the engine.
func (e *Engine) Snapshot() *ledger.Snapshot { return e.ledger.Snapshot(e.moves.Save(), e.now()) }
