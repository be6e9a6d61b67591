package trim

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
)

// Evaluator trims objects, and keeps their answers to a policy's expressions. A nil one has no expressions.
type Evaluator struct {
	pods, nodes expression.Set
	failed      func(cluster.Ref, cluster.Answer)

	mu sync.Mutex
	// reported holds the expressions whose first failure has been passed on.
	reported map[*expression.Expression]bool
	// shared holds answers that objects have in common. Most have one of a few.
	shared []*cluster.Answers
}

// mostShared bounds the search for equal answers.
const mostShared = 32

// NewEvaluator returns nil for an empty set. failed hears of the first failure of each expression.
func NewEvaluator(set expression.Set, failed func(cluster.Ref, cluster.Answer)) *Evaluator {
	if len(set) == 0 {
		return nil
	}
	return &Evaluator{pods: set.About(cluster.KindPod), nodes: set.About(cluster.KindNode), failed: failed, reported: map[*expression.Expression]bool{}}
}

// Follow keeps the evaluator from reporting again what the one before it has.
func (e *Evaluator) Follow(before *Evaluator) {
	if e == nil || before == nil {
		return
	}
	before.mu.Lock()
	defer before.mu.Unlock()
	for old := range before.reported {
		for _, kept := range e.About(old.Kind) {
			if kept.Text == old.Text {
				e.reported[kept] = true
			}
		}
	}
}

// About returns the expressions about a kind. If there are any, Object needs the whole object.
func (e *Evaluator) About(kind cluster.Kind) expression.Set {
	switch {
	case e == nil:
	case kind == cluster.KindPod:
		return e.pods
	case kind == cluster.KindNode:
		return e.nodes
	}
	return nil
}

// Object is the package's Object, with the answers.
func (e *Evaluator) Object(object runtime.Object) cluster.Object {
	trimmed := Object(object)
	if e == nil {
		return trimmed
	}
	switch o := trimmed.(type) {
	case *cluster.Pod:
		o.SetAnswers(e.answers(o.Ref(), object))
	case *cluster.Node:
		o.Answers = e.answers(o.Ref(), object)
	}
	return trimmed
}

func (e *Evaluator) answers(ref cluster.Ref, object runtime.Object) *cluster.Answers {
	set := e.About(ref.Kind)
	if len(set) == 0 {
		return nil
	}
	list := expression.Evaluate(set, object)
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, answer := range list {
		if answer.Failure != "" && !e.reported[set[i]] {
			e.reported[set[i]] = true
			e.failed(ref, answer)
		}
	}
	answers := cluster.NewAnswers(list)
	if i := slices.IndexFunc(e.shared, answers.Same); i >= 0 {
		return e.shared[i]
	}
	if len(e.shared) < mostShared {
		e.shared = append(e.shared, answers)
	}
	return answers
}
