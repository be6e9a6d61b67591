package watch

import (
	"context"
	"sync"

	"go.uber.org/zap"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
	"github.com/reseat/reseat/internal/trim"
)

func newEvaluator(set expression.Set, log *zap.Logger) *trim.Evaluator {
	return trim.NewEvaluator(set, func(object cluster.Ref, answer cluster.Answer) {
		log.Warn("Expression failed", zap.String("expression", answer.Expression), zap.String("object", object.String()),
			zap.String("error", answer.Failure), zap.String("consequence", "it matches no object on which it fails; further failures are not reported"))
	})
}

// evaluation is the expressions about one feed's kind. An informer lasts for one set of them, since only answers are kept.
type evaluation struct {
	kind cluster.Kind
	log  *zap.Logger

	mu        sync.Mutex
	evaluator *trim.Evaluator
	// end stops the running informer, if there is one.
	end context.CancelCauseFunc
}

// evaluations has one for each kind that an expression can be about.
type evaluations map[cluster.Kind]*evaluation

// receive takes in the next set of expressions, and reports whether one came before ctx ended.
func (all evaluations) receive(ctx context.Context, sets <-chan expression.Set) bool {
	select {
	case set := <-sets:
		for _, e := range all {
			e.update(set)
		}
		return true
	case <-ctx.Done():
		return false
	}
}

func (all evaluations) follow(ctx context.Context, sets <-chan expression.Set) {
	for ctx.Err() == nil {
		all.receive(ctx, sets)
	}
}

// begin returns what the next informer evaluates with, and a context that ends with errRelist once that is out of date.
func (e *evaluation) begin(ctx context.Context) (context.Context, *trim.Evaluator) {
	if e == nil {
		return ctx, nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.end != nil {
		e.end(nil)
	}
	ctx, e.end = context.WithCancelCause(ctx)
	return ctx, e.evaluator
}

// update has the kind listed again if its expressions have changed.
func (e *evaluation) update(all expression.Set) {
	set := all.About(e.kind)
	e.mu.Lock()
	defer e.mu.Unlock()
	if set.Equal(e.evaluator.About(e.kind)) {
		return
	}
	next := newEvaluator(set, e.log)
	next.Follow(e.evaluator)
	if e.evaluator = next; e.end != nil {
		e.log.Info("Expressions changed", zap.String("kind", string(e.kind)), zap.String("effect", "the objects are listed again"))
		e.end(errRelist)
	}
}
