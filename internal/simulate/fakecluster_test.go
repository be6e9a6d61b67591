package simulate

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

// env is a FakeCluster without an engine, and the cluster that it was copied from.
type env struct {
	*FakeCluster
	source  *cluster.Cluster
	time    *testingclock.FakeClock
	replies []decision.Reply
}

func newEnv(behaviour Behaviour, parts ...f.Objects) *env {
	e := &env{source: f.Cluster(parts...), time: testingclock.NewFakeClock(f.Now())}
	e.FakeCluster = New(engine.Options{Cluster: e.source, Clock: e.time, Observer: &f.Journal{}}, f.Policy(), false, nil, behaviour).FakeCluster
	e.reply = func(reply decision.Reply) { e.replies = append(e.replies, reply) }
	return e
}

// run lets time pass, and returns the pods.
func (e *env) run(d time.Duration) string {
	e.time.Step(d)
	for action, ok := e.agenda.Due(e.time.Now()); ok; action, ok = e.agenda.Due(e.time.Now()) {
		(*action)()
	}
	return podsOf(e.objects)
}

func (e *env) evict(name, destination string) string {
	e.Evict(decision.Request{Pod: e.objects.Pod(f.Namespace, name), Destination: destination})
	return e.run(0)
}

// podsOf writes each pod as name@node, with its state unless it is Ready.
func podsOf(c *cluster.Cluster) string {
	var pods []string
	for pod := range c.Pods() {
		text := pod.Name + "@" + pod.NodeName
		if pod.Terminating {
			text += ":Terminating"
		} else if !pod.Ready {
			text += ":" + string(pod.Phase)
		}
		pods = append(pods, text)
	}
	slices.Sort(pods)
	return strings.Join(pods, " ")
}

// threeNodes has the scheduler prefer c, which is the largest.
func threeNodes(ofA ...f.NodeOption) f.Objects {
	return f.Objects{f.Node("a", ofA...), f.Node("b"), f.Node("c", f.Cores("16"))}
}

func TestAnEvictedPodIsReplacedAsItsOwnerWould(t *testing.T) {
	owned := func(kind string, options ...f.PodOption) f.Objects {
		return f.Pods("x", "a", append(options, f.Owner(kind, "x"))...)
	}
	for name, test := range map[string]struct {
		nodes, pods   f.Objects
		during, after string
	}{
		"a Deployment, at once":        {threeNodes(), f.App("x", "a"), "x-0@a:Terminating x-0~1@b", "x-0~1@b"},
		"a StatefulSet, by name":       {threeNodes(), owned("StatefulSet"), "x-0@a:Terminating", "x-0@b"},
		"a DaemonSet, on its node":     {threeNodes(), owned("DaemonSet"), "x-0@a:Terminating", "x-0~1@a"},
		"not where it is not admitted": {threeNodes(f.Tainted("k")), owned("DaemonSet"), "x-0@a:Terminating", ""},
		"not a bare pod":               {threeNodes(), f.Pods("x", "a"), "x-0@a:Terminating", ""},
		"not a finished pod":           {threeNodes(), owned("Job", f.Phase(corev1.PodFailed)), "x-0@a:Terminating", ""},
		"not after a scale-down":       {threeNodes(), append(f.App("x", "a"), f.Deployment("x", 0)), "x-0@a:Terminating", ""},
		"a lost node confirms no end":  {threeNodes(f.Condition(corev1.ConditionUnknown)), owned("StatefulSet"), "x-0@a:Terminating", "x-0@a:Terminating"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(Behaviour{Stop: time.Minute}, test.nodes, test.pods)
			equal(t, test.during, e.evict("x-0", "b"))
			equal(t, test.after, e.run(time.Minute))
		})
	}
}

func TestAReplacementIsScheduledAndStarted(t *testing.T) {
	for name, test := range map[string]struct {
		behaviour         Behaviour
		destination, want string
	}{
		"on its destination":       {Behaviour{}, "b", "x-0~1@b"},
		"else on the best node":    {Behaviour{}, "", "x-0~1@c"},
		"also if that has no room": {Behaviour{}, "tiny", "x-0~1@c"},
		"where Pick says":          {Behaviour{Pick: func(*cluster.Pod, []*cluster.NodeInfo) string { return "a" }}, "b", "x-0~1@a"},
		"not before Bind":          {Behaviour{Bind: time.Second}, "b", "x-0~1@:Pending"},
		"not Ready before Start":   {Behaviour{Start: time.Second}, "b", "x-0~1@b:Pending"},
		"in the state from Run":    {Behaviour{Run: func(p *cluster.Pod) { p.Ready = false }}, "b", "x-0~1@b:Running"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(test.behaviour, threeNodes(), f.Objects{f.Node("tiny", f.Cores("1"))}, f.App("x", "a", f.CPU("2")))
			equal(t, test.want, e.evict("x-0", test.destination))
			equal(t, true, e.objects.Pod(f.Namespace, "x-0~1").Simulated)
		})
	}
}

func TestAPendingReplacementIsScheduledWhenRoomAppears(t *testing.T) {
	e := newEnv(Behaviour{}, f.Objects{f.Node("a", f.Cordoned)}, f.App("x", "a"))
	equal(t, "x-0~1@:Pending", e.evict("x-0", ""))
	e.Apply(trim.Object(f.Node("b")))
	equal(t, "x-0~1@b", e.run(0))
}

func TestARefusedOrStaleEvictionChangesNothing(t *testing.T) {
	e := newEnv(Behaviour{Answer: func(decision.Request) decision.Result { return decision.Throttled }}, threeNodes(), f.App("x", "a"))
	pod, id := e.objects.Pod(f.Namespace, "x-0"), decision.ActionID{Owner: 7, Serial: 1}
	e.Evict(decision.Request{ID: id, Pod: pod})
	e.Evict(decision.Request{Pod: pod.Successor("another", "a")})
	equal(t, "x-0@a", e.run(0))
	equal(t, []any{id, decision.Throttled, decision.Gone}, []any{e.replies[0].ID, e.replies[0].Result, e.replies[1].Result})
}

func TestTaint(t *testing.T) {
	e := newEnv(Behaviour{}, threeNodes())
	for i, step := range []struct {
		node       string
		on, refuse bool
		result     decision.Result
		tainted    bool
	}{
		{"a", true, false, decision.Accepted, true},
		{"a", false, true, decision.Forbidden, true},
		{"absent", false, false, decision.Gone, true},
		{"a", false, false, decision.Accepted, false},
	} {
		id := decision.ActionID{Serial: i}
		e.RefuseTaints = step.refuse
		e.Taint(decision.TaintRequest{ID: id, Node: step.node, Key: map[bool]string{true: cluster.ConsolidatingTaint}[step.on]})
		e.run(0)
		equal(t, decision.Reply{ID: id, Node: step.node, Tainted: step.on, Result: step.result}, e.replies[i])
		equal(t, step.tainted, e.objects.Node("a").Consolidating())
	}
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
