package framework_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/framework"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/simulate"
	"github.com/reseat/reseat/internal/trim"
)

type rule func(framework.Pod, framework.Node, time.Time) framework.Result

func (r rule) Evaluate(pod framework.Pod, node framework.Node, now time.Time) framework.Result {
	return r(pod, node, now)
}

type ownArgs struct {
	Limit resource.Quantity `json:"limit"`
	Fault string            `json:"fault"`
	Next  *ownArgs          `json:"next"`
	Kind  string            `json:"kind"`
	Free  any               `json:"free"`
}

// current is the rule of the next policy that is loaded.
var current rule

func init() {
	framework.Register("Own", func(args ownArgs) (framework.Strategy, field.ErrorList) {
		switch args.Fault {
		case "panic":
			panic("boom")
		case "echo":
			panic(fmt.Sprint(args.Kind, args.Free))
		case "nothing":
			return nil, nil
		case "invalid":
			return nil, field.ErrorList{field.Invalid(field.NewPath("limit"), args.Limit.String(), "must be below 1Gi")}
		}
		return current, nil
	})
}

func policyWith(args string) string {
	return `apiVersion: descheduler/v1alpha2
profiles:
- plugins: {deschedule: {enabled: [Own, RemovePodsViolatingNodeTaints]}}
  pluginConfig:
  - name: RemovePodsViolatingNodeTaints
  - name: Own
    args: {` + args + "}\n"
}

type env struct {
	f.Journal
	*simulate.Simulation
	clock *clocktesting.FakePassiveClock
}

func start(t *testing.T, r rule, parts ...f.Objects) *env {
	t.Helper()
	current = r
	p, problems := policy.Load([]byte(policyWith("")))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	e := &env{clock: clocktesting.NewFakePassiveClock(f.Now())}
	options := engine.Options{Cluster: f.Cluster(parts...), Clock: e.clock, Observer: &e.Journal}
	e.Simulation = simulate.New(options, p, false, nil, simulate.Behaviour{Start: time.Second, Stop: time.Second})
	return e
}

// run lets time pass, and returns the evictions so far.
func (e *env) run(d time.Duration) (evictions []string) {
	end := e.clock.Now().Add(d)
	for {
		for e.Step() {
		}
		next := e.Deadline()
		if next.IsZero() || next.After(end) {
			break
		}
		e.clock.SetTime(next)
	}
	e.clock.SetTime(end)
	for _, eviction := range e.Evictions {
		evictions = append(evictions, fmt.Sprintf("%s to %s by %s", eviction.Pod.Name, eviction.Verdict.Destination, eviction.Strategy.Name))
	}
	return evictions
}

func expect(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("evicted %q, want %q", got, want)
	}
}

func offOld(_ framework.Pod, node framework.Node, _ time.Time) framework.Result {
	if node.Labels.Has("old") {
		return framework.Result{Action: framework.Move, Reason: "its node is old"}
	}
	return framework.Result{}
}

var old = f.Labelled("old", "true")

func TestALabelMovesPodsAtOnceAndTheGuardHasItsSay(t *testing.T) {
	e := start(t, offOld, f.Nodes("a b"), f.App("web", "a b"), f.App("cache", "a b", f.Scratch))
	expect(t, e.run(time.Hour))
	e.FakeCluster.Apply(trim.Object(f.Node("a", old, f.Cordoned)))
	expect(t, e.run(time.Second), "web-0 to b by Own")
	if !slices.ContainsFunc(e.Holds, func(h f.Hold) bool { return h.Case.Pod.Name == "cache-0" && h.Check == decision.CheckProtection }) {
		t.Errorf("the pod with local storage was not held: %+v", e.Holds)
	}
}

func TestAPodIsNotMovedToWhereItWouldHaveToLeaveAgain(t *testing.T) {
	e := start(t, offOld, f.Nodes("a b", old), f.App("web", "a a"))
	expect(t, e.run(time.Hour))
}

func TestRecheckIsATimer(t *testing.T) {
	due := f.Now().Add(time.Hour)
	e := start(t, func(pod framework.Pod, _ framework.Node, now time.Time) framework.Result {
		if now.Before(due) || pod.Name != "web-0" {
			return framework.Result{Recheck: due}
		}
		return framework.Result{Action: framework.Remove, Reason: "not old enough until"}
	}, f.Nodes("a"), f.App("web", "a a"))
	expect(t, e.run(time.Hour-time.Second))
	expect(t, e.run(2*time.Second), "web-0 to a by Own")
}

func TestAFaultyStrategyEvictsNothingAndStopsNoOther(t *testing.T) {
	for want, answer := range map[string]func(framework.Pod, framework.Node) framework.Result{
		"boom": func(framework.Pod, framework.Node) framework.Result { panic("boom") },
		"has no Reason": func(framework.Pod, framework.Node) framework.Result {
			return framework.Result{Action: framework.Remove}
		},
		"is none of": func(framework.Pod, framework.Node) framework.Result {
			return framework.Result{Action: 9, Reason: "why"}
		},
		"scribbled": func(pod framework.Pod, node framework.Node) framework.Result {
			clear(pod.Labels)
			clear(node.Taints)
			panic("scribbled")
		},
	} {
		e := start(t, func(pod framework.Pod, node framework.Node, _ time.Time) framework.Result { return answer(pod, node) },
			f.Nodes("a", f.Tainted("broken")), f.Nodes("b"), f.App("web", "a b"))
		expect(t, e.run(time.Minute), "web-0 to b by RemovePodsViolatingNodeTaints")
		if got := fmt.Sprint(e.Panics); !strings.Contains(got, want) || e.Model().Pod(f.Namespace, "web-1").Labels.Get("app") != "web" {
			t.Errorf("want a panic with %q and the labels intact, got %s", want, got)
		}
	}
}

func TestWhatAStrategySees(t *testing.T) {
	var got []string
	start(t, func(pod framework.Pod, node framework.Node, _ time.Time) framework.Result {
		if pod.Name != "web-0" {
			return framework.Result{}
		}
		got = []string{
			pod.WorkloadKind + "/" + pod.WorkloadName, pod.Requests.Cpu().String(), fmt.Sprint(pod.Restarts), string(pod.Phase),
			node.Name, node.Allocatable.Cpu().String(), node.Taints[0].ToString(),
		}
		return framework.Result{}
	}, f.Nodes("a", f.Cores("8"), f.Tainted("pool=spot")),
		f.App("web", "a", f.CPU("250m"), f.Tolerates("pool"), f.Container(corev1.ContainerStatus{RestartCount: 3}))).run(0)
	if diff := cmp.Diff([]string{"Deployment/web", "250m", "3", "Running", "a", "8", "pool=spot:NoSchedule"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestArgsAreValidated(t *testing.T) {
	const at = "line 7: error: profiles[0].pluginConfig[1].args"
	for args, want := range map[string]string{
		"limt: 1Gi":                              at + `.limt: Own has no arg "limt"; its args are limit, fault, next, kind and free; did you mean limit?`,
		"fault: [a]":                             at + ".fault: ",
		"limit: lots":                            at + `.limit: the text "lots" is no Quantity: quantities must match`,
		"fault: echo, kind: Job, free: {a: [1]}": at + ": Own cannot be built from these args, which is a bug: Jobmap[a:[1]]",
		"limit: 2Gi, fault: invalid":             at + ".limit: must be below 1Gi",
		"fault: panic":                           at + ": Own cannot be built from these args, which is a bug: boom",
		"fault: nothing":                         at + ": Own cannot be built from these args, which is a bug: it returned neither",
	} {
		current = offOld
		if p, problems := policy.Load([]byte(policyWith(args))); p != nil || len(problems) != 1 || !strings.HasPrefix(problems[0].String(), want) {
			t.Errorf("%s: got %q, want %q", args, problems, want)
		}
	}
}

func TestRegisterRefusesABadName(t *testing.T) {
	for name, want := range map[string]string{"PodLifeTime": "is taken", "Own": "is taken", "DefaultEvictor": "is taken", "my rule": "letters and digits"} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("%s: got %s, want a panic with %q", name, got, want)
				}
			}()
			framework.Register(name, func(struct{}) (framework.Strategy, field.ErrorList) { return current, nil })
		}()
	}
}
