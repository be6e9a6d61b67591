package engine_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/strategies"
)

// utilization is every interface that LowNodeUtilization has.
type utilization interface {
	strategies.Strategy
	strategies.Measured
	strategies.Gauge
}

// brittle has every interface that the engine looks for, and panics in one method or the function that it returns.
type brittle struct {
	inner utilization
	trip  func(method string)
}

func (b brittle) Events() []cluster.Event { b.trip("Events"); return b.inner.Events() }
func (b brittle) Measure() string         { b.trip("Measure"); return b.inner.Measure() }
func (b brittle) Relative() bool          { b.trip("Relative"); return b.inner.Relative() }
func (b brittle) UsageSource() cluster.UsageSource {
	b.trip("UsageSource")
	return b.inner.UsageSource()
}

func (b brittle) Affected(s *strategies.Scene, signal *cluster.Signal) strategies.Reach {
	b.trip("Affected")
	return b.inner.Affected(s, signal)
}

func (b brittle) Targets(s *strategies.Scene) []cluster.Target {
	b.trip("Targets")
	return b.inner.Targets(s)
}

func (b brittle) TargetOf(pod *cluster.Pod) cluster.Target {
	b.trip("TargetOf")
	return b.inner.TargetOf(pod)
}

func (b brittle) Evaluate(s *strategies.Scene, target cluster.Target) strategies.Result {
	b.trip("Evaluate")
	return b.inner.Evaluate(s, target)
}

func (b brittle) Explain(s *strategies.Scene, pod *cluster.Pod) string {
	b.trip("Explain")
	return b.inner.Explain(s, pod)
}

func (b brittle) DependsOn(*strategies.Scene, cluster.Ref) strategies.Reach {
	b.trip("DependsOn")
	return strategies.Reach{}
}

func (b brittle) Cost(s *strategies.Scene, pod *cluster.Pod) decision.Cost {
	if b.trip("Cost"); strings.Contains(pod.Name, "~") {
		b.trip("Cost of a replacement")
	}
	return b.inner.Cost(s, pod)
}

func (b brittle) Classifier(s *strategies.Scene) func(*cluster.NodeInfo) strategies.Level {
	b.trip("Classifier")
	classify := b.inner.Classifier(s)
	return func(node *cluster.NodeInfo) strategies.Level { b.trip("the classifier"); return classify(node) }
}

func TestAPanicInAnyMethodSparesTheOtherStrategies(t *testing.T) {
	methods := []string{"the classifier", "Cost of a replacement"}
	for method := range reflect.TypeFor[brittle]().Methods() {
		methods = append(methods, method.Name)
	}
	for _, method := range methods {
		t.Run(method, func(t *testing.T) {
			p := f.Policy(taints, low)
			p.Strategies[1].Strategy = brittle{p.Strategies[1].Strategy.(utilization), func(called string) {
				if called == method {
					panic(method)
				}
			}}
			r := newEnv(t, p, f.Nodes("a b c"), f.App("heavy", "a a a", f.CPU("1")), f.App("web", "c"))
			r.expectsPanics = true
			refused := false
			r.FakeCluster.Answer = func(decision.Request) decision.Result {
				if refused {
					return decision.Accepted
				}
				refused = true
				return decision.Failed
			}
			r.run(10 * time.Minute)
			r.apply(f.Node("c", f.Tainted("broken")), &corev1.Namespace{})
			r.run(time.Minute)
			r.Engine.Explain(r.Model().Pod(f.Namespace, "agent-a"))

			expect(r, "web-0 was evicted", strings.Contains(r.evicted(), "web-0"), true)
			expect(r, "the panic was reported", slices.ContainsFunc(r.Panics, func(report string) bool {
				return strings.HasPrefix(report, "LowNodeUtilization on ") && strings.Contains(report, ": "+method+"\n")
			}), true)
		})
	}
}
