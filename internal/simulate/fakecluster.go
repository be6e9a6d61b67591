// Package simulate stands in for the API server's Eviction API, the workload
// controllers, the scheduler and the kubelets. A dry run, a plan and the
// property tests run the real engine against it.
package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/internal/workload"
)

// Behaviour is how a FakeCluster acts. The zero value is an ideal cluster: it is
// instant, and puts each replacement where it was predicted.
type Behaviour struct {
	// Bind, Start and Stop are how long a pod takes to get a node, to be Ready and to terminate.
	Bind, Start, Stop time.Duration
	// Pick chooses a node, where set. best holds the scheduler's best-scored ones.
	Pick func(pod *cluster.Pod, best []*cluster.NodeInfo) string
	// Run gives a pod its state once it has started, where set.
	Run func(*cluster.Pod)
	// Answer replaces the acceptance of an eviction, where set; RefuseTaints refuses every taint.
	Answer       func(decision.Request) decision.Result
	RefuseTaints bool
	// RemovesReplacements lets rules about age and state remove replacements too. A dry run
	// must not, or it would report pods that do not exist.
	RemovesReplacements bool
}

// FakeCluster is a cluster that lives in memory. It keeps its own objects, free of the engine's reservations.
type FakeCluster struct {
	Behaviour
	objects *cluster.Cluster
	placer  placement.Placer
	clock   clock.PassiveClock
	agenda  timers.Heap[*func()]
	reply   func(decision.Reply)

	// unplaced holds the FakeCluster's own pods that found no node.
	unplaced []*cluster.Pod
	retrying bool
	created  int
	overlay
}

// Objects is the cluster as the FakeCluster has made it. The caller must not change it.
func (w *FakeCluster) Objects() *cluster.Cluster { return w.objects }

func (w *FakeCluster) after(delay time.Duration, action func()) {
	w.agenda.Set(&action, w.clock.Now().Add(delay))
}

// Apply changes the cluster, as its users or controllers would.
func (w *FakeCluster) Apply(update cluster.Update) {
	w.objects.Apply(update, w.clock.Now())
	if len(w.unplaced) == 0 || w.retrying || !w.objects.HasChanges() {
		return
	}
	w.retrying = true
	w.after(w.Bind, func() {
		unplaced := w.unplaced
		w.unplaced, w.retrying = nil, false
		for _, pod := range unplaced {
			w.schedule(pod, "")
		}
	})
}

// change edits a pod that still exists.
func (w *FakeCluster) change(pod *cluster.Pod, edit func(*cluster.Pod)) {
	if current := w.objects.Current(pod); current != nil {
		w.Apply(current.With(edit))
	}
}

// Evict implements engine.Actor.
func (w *FakeCluster) Evict(request decision.Request) {
	w.after(0, func() {
		reply := decision.Reply{ID: request.ID, Pod: request.Pod, Result: decision.Accepted}
		pod := w.objects.Current(request.Pod)
		if pod == nil {
			reply.Result = decision.Gone
		} else if w.Answer != nil {
			reply.Result = w.Answer(request)
			reply.Message = string(reply.Result)
		}
		if reply.Result == decision.Accepted {
			w.Delete(pod, request.Destination)
		}
		w.reply(reply)
	})
}

// Delete terminates a pod and has its owner replace it, on the given node if that fits.
func (w *FakeCluster) Delete(pod *cluster.Pod, destination string) {
	w.hide(pod)
	w.change(pod, func(p *cluster.Pod) { p.Terminating, p.Ready = true, false })
	waitsForOld := workload.For(pod.Workload.Kind).Timing == workload.WhenGone
	if !waitsForOld {
		w.replace(pod, destination)
	}
	w.after(w.Stop, func() {
		node := w.objects.Node(pod.NodeName)
		if w.objects.Current(pod) == nil || (node != nil && node.Lost() && !pod.Finished()) {
			return // no kubelet confirms the end
		}
		w.Apply(cluster.Deleted{Object: pod.Ref()})
		if waitsForOld {
			w.replace(pod, destination)
		}
	})
}

func (w *FakeCluster) replace(old *cluster.Pod, destination string) {
	if len(old.Owners) == 0 || old.Finished() || workload.Of(w.objects, old.Workload).ScaledDown(old) {
		return
	}
	if old.NodeBound() {
		if node := w.objects.Node(old.NodeName); node == nil || !old.Admits(node.Node) {
			return
		}
		destination = old.NodeName
	}
	w.standIn(old, w.Create(old, destination))
}

// Create makes another pod like the given one, and schedules it.
func (w *FakeCluster) Create(like *cluster.Pod, destination string) *cluster.Pod {
	w.created++
	pod := like.Successor(types.UID(fmt.Sprintf("simulated-%d", w.created)), "")
	pod.Created, pod.Simulated = cluster.StampOf(w.clock.Now()), !w.RemovesReplacements
	if workload.For(like.Workload.Kind).Identity != workload.ByName {
		pod.Name = fmt.Sprintf("%s~%d", Original(like.Name), w.created)
	}
	if like.NodeBound() {
		pod.NodeName = destination
	}
	w.Apply(pod)
	w.after(w.Bind, func() { w.schedule(pod, destination) })
	return pod
}

// Original is the name of the real pod that a simulated one descends from. No real name has a tilde.
func Original(name string) string {
	original, _, _ := strings.Cut(name, "~")
	return original
}

func (w *FakeCluster) schedule(pod *cluster.Pod, destination string) {
	if pod = w.objects.Current(pod); pod == nil || !pod.Live() {
		return
	}
	node := cmp.Or(pod.NodeName, w.choose(pod, destination))
	if node == "" {
		w.unplaced = append(w.unplaced, pod)
		return
	}
	w.change(pod, func(p *cluster.Pod) { p.NodeName, p.Started = node, cluster.StampOf(w.clock.Now()) })
	w.after(w.Start, func() {
		w.change(pod, func(p *cluster.Pod) {
			if info := w.objects.Node(node); p.Live() && info != nil && !info.Lost() {
				p.Phase, p.Ready = corev1.PodRunning, true
				if w.Run != nil {
					w.Run(p)
				}
			}
		})
	})
}

func (w *FakeCluster) choose(pod *cluster.Pod, destination string) string {
	question := w.placer.PreFilter(pod.Template)
	if node := w.objects.Node(destination); w.Pick == nil && node != nil && question.Fits(node) {
		return destination
	}
	best := question.Rank(question.Sample(pod.Name)).Best()
	switch {
	case len(best) == 0:
		return ""
	case w.Pick != nil:
		return w.Pick(pod, slices.Clone(best))
	}
	return best[0].Name
}

// Taint implements engine.Actor.
func (w *FakeCluster) Taint(request decision.TaintRequest) {
	name, on := request.Node, request.On
	w.after(0, func() {
		reply := decision.Reply{ID: request.ID, Node: name, Tainted: on, Result: decision.Accepted}
		switch node := w.objects.Node(name); {
		case w.RefuseTaints:
			reply.Result = decision.Forbidden
		case node == nil:
			reply.Result = decision.Gone
		default:
			w.taints[name] = on
			w.Apply(node.With(func(n *cluster.Node) { n.SetConsolidationTaint(on) }))
		}
		w.reply(reply)
	})
}
