// Package steer runs the mutating webhook that gates the replacements which Reseat expects, and sees to it that no gate lasts.
// Nothing here waits for the goroutine that decides.
package steer

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/decision"
)

// claimLasts is how long a gated pod has to show itself. The API server can still refuse it, as a ResourceQuota does
// while the old pod terminates, and the owner's next try must then be gated too.
const claimLasts = 250 * time.Millisecond

type expectation struct {
	decision.Expectation
	claimedUntil time.Time
}

// Expectations holds the new pods that are to be gated. It is safe for concurrent use, and the zero value is empty.
type Expectations struct {
	mu   sync.Mutex
	open map[types.UID][]expectation
	// controllers holds each move's key in open.
	controllers map[decision.OwnerID]types.UID
}

// Expect has one more pod of an owner gated.
func (e *Expectations) Expect(expected decision.Expectation) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.open == nil {
		e.open, e.controllers = map[types.UID][]expectation{}, map[decision.OwnerID]types.UID{}
	}
	e.open[expected.Controller] = append(e.open[expected.Controller], expectation{Expectation: expected})
	e.controllers[expected.Move] = expected.Controller
}

// Forget ends a move's expectation.
func (e *Expectations) Forget(move decision.OwnerID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	controller := e.controllers[move]
	delete(e.controllers, move)
	if rest := slices.DeleteFunc(e.open[controller], func(open expectation) bool { return open.Move == move }); len(rest) > 0 {
		e.open[controller] = rest
	} else {
		delete(e.open, controller)
	}
}

// Clear ends them all.
func (e *Expectations) Clear() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.open, e.controllers = nil, nil
}

// claim takes the oldest free expectation that a new pod meets.
func (e *Expectations) claim(namespace string, controller types.UID, pod *newPod, now time.Time) bool {
	scheduler := func(name string) string { return cmp.Or(name, corev1.DefaultSchedulerName) }
	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.IndexFunc(e.open[controller], func(open expectation) bool {
		return !now.Before(open.claimedUntil) && open.Namespace == namespace && (open.Name == "" || open.Name == pod.Metadata.Name) &&
			scheduler(open.Scheduler) == scheduler(pod.Spec.SchedulerName)
	})
	if i >= 0 {
		e.open[controller][i].claimedUntil = now.Add(claimLasts)
	}
	return i >= 0
}
