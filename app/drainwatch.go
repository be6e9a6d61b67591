package app

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/move"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/trim"
)

// blockedFor is how long all that is left must stay blocked. The answers to an earlier drain of the node are there at first.
const blockedFor = 2 * time.Second

// drainWatch follows the nodes of one drain, and their pods.
type drainWatch struct {
	*follower
	nodes           []string
	states, onNodes map[string]cache.Store
	// old holds the PodMoves that were over before, or that only wait for a pod that no drain has moved.
	old map[types.UID]bool
}

// podLeft is a pod that keeps its node from being drained. move is nil while it has no open PodMove.
type podLeft struct {
	name        types.NamespacedName
	node        string
	terminating bool
	move        *podmove.PodMove
}

func (p podLeft) standing(draining bool) string {
	switch {
	case p.terminating:
		return "terminating"
	case !draining:
		return "stays"
	case p.move == nil:
		return "waits for its turn"
	}
	return report.Standing(p.move)
}

func (w *follower) watchDrain(nodes []string) (d *drainWatch, err error) {
	d = &drainWatch{follower: w, nodes: nodes, states: map[string]cache.Store{}, onNodes: map[string]cache.Store{}, old: map[types.UID]bool{}}
	for _, m := range w.where(func(m *podmove.PodMove) bool {
		return m.Status.Phase.Ended() || (m.Status.Phase == move.AwaitingReady && m.Status.Strategy != decision.RequestedDrain.Name)
	}) {
		d.old[m.UID] = true
	}
	for _, m := range w.where(func(m *podmove.PodMove) bool { return m.Status.Blocked }) {
		w.said[m.UID] = report.Standing(m) // that was under the last drain's flags; what still blocks is listed at the end
	}
	watch := func(resource string, example runtime.Object, field, node string) (cache.Store, error) {
		source := cache.NewListWatchFromClient(w.client.CoreV1().RESTClient(), resource, metav1.NamespaceAll, fields.OneTermEqualSelector(field, node))
		return w.watch(cache.NewSharedIndexInformer(source, example, 0, nil))
	}
	for _, node := range nodes {
		if d.states[node], err = watch("nodes", &corev1.Node{}, "metadata.name", node); err != nil {
			return nil, err
		}
		if d.onNodes[node], err = watch("pods", &corev1.Pod{}, "spec.nodeName", node); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *drainWatch) draining(node string) bool {
	item, _, _ := d.states[node].GetByKey(node)
	state, _ := item.(*corev1.Node)
	return state != nil && state.Spec.Unschedulable && cluster.ParseDrainRequest(state.Annotations[cluster.AnnotationDrain]).Active
}

// podMoves returns those of the nodes' pods, whatever moves them.
func (d *drainWatch) podMoves() []*podmove.PodMove {
	return d.where(func(m *podmove.PodMove) bool { return d.onNodes[m.Status.From] != nil && !d.old[m.UID] })
}

func (d *drainWatch) left() (left []podLeft) {
	open := map[types.UID]*podmove.PodMove{}
	for _, m := range d.podMoves() {
		if other := open[m.Spec.UID]; !m.Status.Phase.Ended() && (other == nil || m.Started() || (!other.Started() && m.Status.Strategy == decision.RequestedDrain.Name)) {
			open[m.Spec.UID] = m
		}
	}
	for _, node := range d.nodes {
		for _, item := range d.onNodes[node].List() {
			if pod := trim.Pod(item.(*corev1.Pod)); !pod.Finished() && !pod.NodeBound() {
				left = append(left, podLeft{types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, node, pod.Terminating, open[pod.UID]})
			}
		}
	}
	slices.SortFunc(left, func(a, b podLeft) int { return strings.Compare(a.name.String(), b.name.String()) })
	return left
}

// await waits until no pod is left that could still go, and each replacement is Ready or overdue.
func (d *drainWatch) await() int {
	var stuckSince time.Time
	return d.follower.await(func() (bool, time.Duration) {
		moves, left := d.podMoves(), d.left()
		d.tell(noteworthy(moves))
		blocked := len(slices.DeleteFunc(slices.Clone(left), func(pod podLeft) bool {
			return pod.terminating || (d.draining(pod.node) && (pod.move == nil || !pod.move.Status.Blocked))
		}))
		if d.status.set(fmt.Sprintf("Draining: %s left, %d blocked", decision.Count(len(left), "pod"), blocked)); len(left) == 0 {
			d.status.set("Waiting for the replacements to be Ready")
		}
		underWay := slices.ContainsFunc(moves, func(m *podmove.PodMove) bool { return m.Started() && !m.Status.Phase.Ended() && !overdue(m) })
		if underWay || blocked < len(left) {
			stuckSince = time.Time{}
			return false, 0
		}
		if stuckSince.IsZero() {
			stuckSince = time.Now()
		}
		rest := blockedFor - time.Since(stuckSince)
		return len(left) == 0 || rest <= 0, rest
	})
}

func overdue(m *podmove.PodMove) bool {
	return m.Status.Phase == move.Unschedulable || m.Status.Phase == move.Missing
}

// noteworthy leaves out what passes by itself, and lets one held replica stand for the others.
func noteworthy(moves []*podmove.PodMove) []*podmove.PodMove {
	type hold struct {
		namespace, workload string
		check               decision.Check
	}
	seen := map[hold]bool{}
	return slices.DeleteFunc(slices.Clone(moves), func(m *podmove.PodMove) bool {
		if s := &m.Status; s.Phase == decision.PhaseHeld && !s.Blocked && s.Workload != "" {
			key := hold{m.Namespace, s.Workload, s.Check}
			repeated := seen[key]
			seen[key] = true
			return repeated
		}
		return !m.Status.Phase.Ended() && !m.Status.Blocked && m.Status.Phase != decision.PhaseHeld && !m.AwaitsApproval() && !overdue(m)
	})
}

// tellUnreplaced says that a node is empty, and reports whether some of its pods have no Ready replacement where it helps.
func (d *drainWatch) tellUnreplaced(node string) bool {
	last := map[types.UID]*podmove.PodMove{}
	for _, m := range d.podMoves() {
		if m.Started() && m.Status.From == node {
			last[m.Spec.UID] = m
		}
	}
	wanting := podmove.Where(slices.Collect(maps.Values(last)), func(m *podmove.PodMove) bool { return m.Status.Phase != decision.PhaseSucceeded })
	if len(wanting) == 0 {
		d.say(d.cmd, "node/%s: drained", node)
		return false
	}
	d.say(d.cmd, "node/%s: empty, but with %s that did not succeed:", node, decision.Count(len(wanting), "move"))
	for _, m := range wanting {
		d.say(d.cmd, "  %s/%s: %s", m.Namespace, m.Spec.Pod, report.Standing(m))
	}
	return true
}
