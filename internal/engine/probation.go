package engine

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/timers"
)

// probations holds removals whose replacement may yet end up in the same bad state.
type probations struct {
	// byPod is keyed by the replacement.
	byPod map[types.UID]*move
	ends  timers.Heap[*move]
}

func (e *Engine) beginProbation(m *move) {
	e.probations.byPod[m.replacement.UID] = m
	e.probations.ends.Set(m, e.now().Add(e.policy.Safety.ReplacementTimeout))
}

func (e *Engine) passProbation(m *move) {
	delete(e.probations.byPod, m.replacement.UID)
	e.ledger.Useful(m.Strategy, m.Pod.Workload, e.now())
}

// checkProbation finds a removal futile when its strategy wants the replacement too.
func (e *Engine) checkProbation(c *decision.Case) {
	if !c.BadState || c.NotBefore.After(e.now()) {
		return
	}
	m := cmp.Or(e.probations.byPod[c.Pod.UID], e.moves.awaiting(c.Pod))
	if m == nil || m.Strategy != c.Strategy || m.relapsed {
		return
	}
	delete(e.probations.byPod, c.Pod.UID)
	e.probations.ends.Stop(m)
	m.helped, m.relapsed = false, true
	e.futile(m, fmt.Sprintf("%s replaced %s and is no better: %s", c.Pod.Key(), m.Pod.Key(), c.Reason))
}
