package triggers

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/trim"
	"github.com/reseat/reseat/strategies"
)

// stub is a strategy whose targets are nodes. An event concerns its own node, unless affected is set.
type stub struct {
	strategies.Strategy
	events   []cluster.Event
	affected func(*cluster.Signal) strategies.Reach
}

func on(events ...cluster.Event) *stub { return &stub{events: events} }

func (s *stub) Events() []cluster.Event { return s.events }

func (s *stub) Affected(_ *strategies.Scene, signal *cluster.Signal) strategies.Reach {
	if s.affected != nil {
		return s.affected(signal)
	}
	return strategies.Reach{Targets: []cluster.Target{cluster.NodeTarget(signal.Node.Name)}}
}

func (*stub) Targets(scene *strategies.Scene) (targets []cluster.Target) {
	for _, node := range scene.Cluster.Nodes() {
		targets = append(targets, cluster.NodeTarget(node.Name))
	}
	return targets
}

// env is a Dispatcher for one strategy, on a fake clock and the nodes a, b and c. Pod p takes 3 of a's 4 CPUs.
type env struct {
	*Dispatcher
	t       *testing.T
	clock   *testingclock.FakeClock
	journal f.Journal
}

func newEnv(t *testing.T, s strategies.Strategy, changes ...func(*Options)) *env {
	e := &env{t: t, clock: testingclock.NewFakeClock(f.Now())}
	options := Options{
		Cluster: f.Cluster(f.Objects{f.Node("a"), f.Node("b"), f.Node("c"), podP()}),
		Policy:  f.Policy(), Runs: func(*policy.Strategy) bool { return true }, Clock: e.clock, Observer: &e.journal,
	}
	for _, change := range changes {
		change(&options)
	}
	options.Policy.Strategies = []*policy.Strategy{{ID: decision.Strategy{Name: "Stub"}, Strategy: s}}
	e.Dispatcher = New(options)
	return e
}

func podP(options ...f.PodOption) runtime.Object {
	return f.Pod("p", "a", append([]f.PodOption{f.CPU("3")}, options...)...)
}

func withPolicy(line string) func(*Options) { return func(o *Options) { o.Policy = f.Policy(line) } }

func (e *env) key(node string) Key {
	return Key{e.options.Policy.Strategies[0], cluster.NodeTarget(node)}
}

func (e *env) update(update cluster.Update) {
	e.options.Cluster.Apply(update, e.clock.Now())
	for _, change := range e.options.Cluster.TakeChanges() {
		e.Notice(change)
	}
}

func (e *env) apply(object runtime.Object) { e.update(trim.Object(object)) }

func gone(object runtime.Object) cluster.Update {
	return cluster.Deleted{Object: trim.Object(object).Ref()}
}

// step checks the next work's target, and ends the work with the report.
func (e *env) step(want string, report Report) Work {
	e.t.Helper()
	work, ok := e.Next()
	if !ok || work.Target.Name != want {
		e.t.Fatalf("the next target is %q, want %q", work.Target.Name, want)
	}
	e.Done(work, report)
	return work
}

// park has a key evaluated and wait.
func (e *env) park(node string, waits ...decision.Wait) {
	e.t.Helper()
	e.Queue(e.key(node), cluster.PodChanged)
	e.step(node, Report{Waits: waits})
}

// drain does all the work that is due, and checks the targets and their order.
func (e *env) drain(want string) {
	e.t.Helper()
	var got []string
	for work, ok := e.Next(); ok; work, ok = e.Next() {
		got = append(got, work.Target.Name)
		e.Done(work, Report{Examined: 1})
	}
	equal(e.t, want, strings.Join(got, " "))
}

// drainAfter checks that the work is due after exactly this long.
func (e *env) drainAfter(delay time.Duration, want string) {
	e.t.Helper()
	if delay > 0 {
		e.drain("")
		equal(e.t, delay, e.Deadline().Sub(e.clock.Now()))
		e.clock.Step(delay - 1)
		e.drain("")
		e.clock.Step(1)
	}
	e.drain(want)
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
