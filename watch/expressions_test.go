package watch

import (
	"slices"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
)

const (
	isFirst = `object.metadata.name == "p0"`
	// isMarked fails on a pod that has no annotation.
	isMarked = `object.metadata.annotations["mark"] == "yes"`
)

func aboutPods(t *testing.T, texts ...string) expression.Set {
	var all []*expression.Expression
	for _, text := range texts {
		e, mistakes := expression.Compile(cluster.KindPod, text)
		if e == nil {
			t.Fatal(mistakes)
		}
		all = append(all, e)
	}
	return expression.NewSet(all...)
}

func answer(model *cluster.Cluster, pod, text string) cluster.Answer {
	found, _ := model.Pod("ns", pod).Detail.Answers.To(text)
	return found
}

func (s *apiServer) lists(resource string) int {
	return s.count(request{resource: resource}) + s.count(request{resource: resource, watch: true, streamed: true})
}

func TestAChangeOfExpressionsListsThatKindAgain(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apiServer) {
		s.hold("pods", numbered(3)...)
		f := startFollower(t, s, quickTiming(), aboutPods(t, isMarked))
		f.untilSyncs(t, SyncGained)
		if lists := s.lists("pods"); lists != 1 || answer(f.model, "p0", isMarked).Failure == "" {
			t.Fatalf("after %d lists, the answer is %+v", lists, answer(f.model, "p0", isMarked))
		}
		marked := item("pods", "p1")
		marked["metadata"].(object)["annotations"] = object{"mark": "yes"}
		s.push(t, "pods", object{"type": "MODIFIED", "object": marked})
		f.until(t, "a change that only the expression reads", func() bool { return answer(f.model, "p1", isMarked).Matches })

		f.expressions <- aboutPods(t, isMarked)
		f.expressions <- aboutPods(t, isMarked, isFirst)
		f.untilSyncs(t, SyncGained, SyncLost, SyncGained)
		first := answer(f.model, "p0", isFirst)
		if !first.Matches || first.Since == 0 || answer(f.model, "p1", isFirst).Matches {
			t.Errorf("p0 alone should match; its answer is %+v", first)
		}

		f.expressions <- aboutPods(t, isFirst)
		f.untilSyncs(t, SyncGained, SyncLost, SyncGained, SyncLost, SyncGained)
		if kept := answer(f.model, "p0", isFirst); kept != first {
			t.Errorf("the answer %+v became %+v", first, kept)
		}

		f.expressions <- nil
		f.until(t, "the answers to go", func() bool {
			return !slices.ContainsFunc(slices.Collect(f.model.Pods()), func(p *cluster.Pod) bool { return p.Detail.Answers != nil })
		})
		if pods, nodes, failures := s.lists("pods"), s.lists("nodes"), f.logs.FilterMessage("Expression failed").Len(); pods != 4 || nodes != 1 || failures != 1 {
			t.Errorf("%d lists of pods, %d of nodes and %d failures in the log; want 4, 1 and 1", pods, nodes, failures)
		}
	})
}

func TestOnlyAKindWithAnExpressionIsDecodedWhole(t *testing.T) {
	evaluator := newEvaluator(aboutPods(t, `has(object.status.podIP)`), zap.NewNop())
	for _, r := range resources {
		if whole := r.decoder(evaluator).pruner == nil; whole != (r.kind == cluster.KindPod) || r.decoder(nil).pruner == nil {
			t.Errorf("%s is decoded whole: %t", r.kind, whole)
		}
		if r.kind != cluster.KindPod {
			continue
		}
		message, _ := (&corev1.Pod{Status: corev1.PodStatus{PodIP: "10.0.0.1"}}).Marshal()
		pod, err := r.decoder(evaluator).decode(message)
		if matches, _ := evaluator.About(r.kind)[0].Matches(evaluator.Object(pod).(*cluster.Pod)); err != nil || !matches {
			t.Errorf("the expression did not see the pod's IP: %v", err)
		}
	}
}

func TestASnapshotEvaluates(t *testing.T) {
	s := newAPIServer(t)
	s.hold("pods", numbered(3)...)
	core, logs := observer.New(zap.WarnLevel)
	model, err := SnapshotWith(t.Context(), s.client, zap.New(core), aboutPods(t, isFirst, isMarked), nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := answer(model, "p0", isFirst); !got.Matches || got.Since != 0 || logs.FilterMessage("Expression failed").Len() != 1 {
		t.Errorf("the answer is %+v, and the log %v", got, logs.All())
	}
}
