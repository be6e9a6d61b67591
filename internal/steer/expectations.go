// Package steer runs the mutating webhook that gates the replacements which Reseat expects, and sees to it that no gate lasts.
// Nothing here waits for the goroutine that decides.
package steer

import (
	"cmp"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/decision"
)

// Expectations holds the new pods that are to be gated. It is safe for concurrent use, and the zero value is empty.
type Expectations struct {
	mu   sync.Mutex
	open map[types.UID][]decision.Expectation
	// controllers holds the key in open of each move that has not been forgotten, met or not.
	controllers map[decision.OwnerID]types.UID
}

// Expect has one more pod of an owner gated.
func (e *Expectations) Expect(expectation decision.Expectation) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.open == nil {
		e.open, e.controllers = map[types.UID][]decision.Expectation{}, map[decision.OwnerID]types.UID{}
	}
	e.open[expectation.Controller] = append(e.open[expectation.Controller], expectation)
	e.controllers[expectation.Move] = expectation.Controller
}

// Forget ends a move's expectation.
func (e *Expectations) Forget(move decision.OwnerID) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.take(e.controllers[move], func(open decision.Expectation) bool { return open.Move == move })
	delete(e.controllers, move)
}

// Clear ends them all.
func (e *Expectations) Clear() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.open, e.controllers = nil, nil
}

// claim uses up the oldest expectation that a new pod meets.
func (e *Expectations) claim(namespace string, controller types.UID, pod *newPod) bool {
	scheduler := func(name string) string { return cmp.Or(name, corev1.DefaultSchedulerName) }
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.take(controller, func(open decision.Expectation) bool {
		return open.Namespace == namespace && (open.Name == "" || open.Name == pod.Metadata.Name) && scheduler(open.Scheduler) == scheduler(pod.Spec.SchedulerName)
	})
}

func (e *Expectations) take(controller types.UID, matches func(decision.Expectation) bool) bool {
	i := slices.IndexFunc(e.open[controller], matches)
	if i < 0 {
		return false
	}
	if e.open[controller] = slices.Delete(e.open[controller], i, i+1); len(e.open[controller]) == 0 {
		delete(e.open, controller)
	}
	return true
}
