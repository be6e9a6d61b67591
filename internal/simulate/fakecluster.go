// Package simulate stands in for the API server's Eviction API, the workload
// controllers, the scheduler and the kubelets. A dry run, a plan and the
// property tests run the real engine against it.
package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/internal/workload"
)

// simulatedUID, with a serial number, is the UID of a pod that a FakeCluster has made.
const simulatedUID = "simulated-"

// Behaviour is how a FakeCluster acts. The zero value is an ideal cluster: it is
// instant, and puts each replacement where it was predicted.
type Behaviour struct {
	// Bind, Start and Stop are how long a pod takes to get a node, to be Ready and to terminate.
	Bind, Start, Stop time.Duration
	// Pick chooses a node, where set. best holds the scheduler's best-scored ones.
	Pick func(pod *cluster.Pod, best []*cluster.NodeInfo) string
	// Fresh changes a new pod before it exists, where set.
	Fresh func(*cluster.Pod)
	// Run gives a pod its state once it has started, where set.
	Run func(*cluster.Pod)
	// Answer replaces the acceptance of an eviction, where set; RefuseTaints refuses every taint.
	Answer       func(decision.Request) decision.Result
	RefuseTaints bool
	// RefusePatches, where set, is the answer to each request to detach or attach a pod.
	RefusePatches decision.Result
	// NoWebhook gates no pod, and IgnoresNominations has the scheduler choose for itself.
	NoWebhook, IgnoresNominations bool
	// RemovesReplacements lets rules about age and state remove replacements too. A dry run
	// must not, or it would report pods that do not exist.
	RemovesReplacements bool
	// Preempted, where set, has the scheduler preempt for a pod that fits nowhere, and hears of each victim.
	Preempted func(victim, preemptor *cluster.Pod)
}

// FakeCluster is a cluster that lives in memory. It keeps its own objects, free of the engine's reservations.
type FakeCluster struct {
	Behaviour
	objects *cluster.Cluster
	placer  placement.Placer
	clock   clock.PassiveClock
	agenda  timers.Heap[*func()]
	reply   func(decision.Reply)

	queue   queue
	created int
	// lowestPriority is that of any pod so far. A pod that is no higher has nothing to preempt.
	lowestPriority int32
	// expected is what the webhook waits for, and ungated holds the template of each pod that it has gated.
	expected []decision.Expectation
	ungated  map[types.UID]*cluster.Template
	// counted holds the PDBs whose status the FakeCluster keeps.
	counted map[cluster.Ref]bool
	overlay
}

// NewFakeCluster starts from a copy of the objects, which it leaves alone.
func NewFakeCluster(objects *cluster.Cluster, config placement.Config, clock clock.PassiveClock, behaviour Behaviour) *FakeCluster {
	f := &FakeCluster{Behaviour: behaviour, objects: objects.Clone(), clock: clock, overlay: newOverlay(), queue: newQueue()}
	f.counted, f.ungated = map[cluster.Ref]bool{}, map[types.UID]*cluster.Template{}
	f.placer = placement.Placer{Cluster: f.objects, Config: config}
	for pod := range f.objects.Pods() {
		f.lowestPriority = min(f.lowestPriority, pod.Priority)
		if serial, simulated := strings.CutPrefix(string(pod.UID), simulatedUID); simulated { // an earlier FakeCluster made it
			n, _ := strconv.Atoi(serial)
			f.created = max(f.created, n)
		}
	}
	fitsNowhere := map[*cluster.Template]bool{}
	for _, pod := range f.objects.PodsOn("") {
		f.adopt(pod, fitsNowhere)
	}
	return f
}

// Step does one thing that is due, and reports whether there was any.
func (f *FakeCluster) Step() bool {
	action, due := f.agenda.Due(f.clock.Now())
	if due {
		(*action)()
	}
	return due
}

// Objects is the cluster as the FakeCluster has made it. The caller must not change it.
func (f *FakeCluster) Objects() *cluster.Cluster { return f.objects }

func (f *FakeCluster) after(delay time.Duration, action func()) {
	f.agenda.Set(&action, f.clock.Now().Add(delay))
}

// Apply changes the cluster, as its users or controllers would.
func (f *FakeCluster) Apply(update cluster.Update) {
	budgets := f.budgetsTouchedBy(update)
	node := f.nodeOf(update)
	f.objects.Apply(update, f.clock.Now())
	pod, isPod := update.(*cluster.Pod)
	if isPod {
		f.lowestPriority = min(f.lowestPriority, pod.Priority)
	}
	if !isPod || pod.NodeName != "" {
		clear(f.queue.hopeless)
	}
	f.recount(budgets...)
	f.requeue(node)
}

// change edits a pod that still exists.
func (f *FakeCluster) change(pod *cluster.Pod, edit func(*cluster.Pod)) {
	if current := f.objects.Current(pod); current != nil {
		f.Apply(current.With(edit))
	}
}

// Evict implements engine.Actor.
func (f *FakeCluster) Evict(request decision.Request) {
	f.after(0, func() {
		reply := decision.Reply{ID: request.ID, Pod: request.Pod, Result: decision.Accepted}
		pod := f.objects.Current(request.Pod)
		if pod == nil {
			reply.Result = decision.Gone
		} else if f.Answer != nil {
			reply.Result = f.Answer(request)
			reply.Message = string(reply.Result)
		}
		if reply.Result == decision.Accepted {
			f.Delete(pod, request.Destination)
		}
		f.reply(reply)
	})
}

// Delete terminates a pod and has its owner replace it, on the given node if that fits.
func (f *FakeCluster) Delete(pod *cluster.Pod, destination string) {
	replace := func() { f.replace(pod, destination) }
	switch {
	case pod.Marks.Has(cluster.MarkDetached): // it was hidden and replaced when it was detached
		f.terminate(pod, func() {})
	case workload.For(pod.Workload.Kind).Timing == workload.WhenGone:
		f.hide(pod)
		f.terminate(pod, replace)
	default:
		f.hide(pod)
		f.change(pod, func(p *cluster.Pod) { p.Terminating, p.Ready = true, false })
		replace()
		f.terminate(pod, func() {})
	}
}

func (f *FakeCluster) terminate(pod *cluster.Pod, whenGone func()) {
	f.change(pod, func(p *cluster.Pod) {
		detail := *p.Detail
		detail.StopsBy = cluster.StampOf(f.clock.Now().Add(f.Stop))
		p.Terminating, p.Ready, p.Detail = true, false, &detail
	})
	f.after(f.Stop, func() {
		node := f.objects.Node(pod.NodeName)
		if f.objects.Current(pod) == nil || (node != nil && node.Lost() && !pod.Finished()) {
			return // no kubelet confirms the end
		}
		f.Apply(cluster.Deleted{Object: pod.Ref()})
		whenGone()
	})
}

func (f *FakeCluster) replace(old *cluster.Pod, destination string) {
	if !old.Controlled() || old.Finished() || workload.Of(f.objects, old.Workload).ScaledDown(old) {
		return
	}
	if old.NodeBound() {
		if node := f.objects.Node(old.NodeName); node == nil || !old.Rules.Admits(node.Node) {
			return
		}
		destination = old.NodeName
	}
	f.standIn(old, f.Create(old, destination))
}

// Create makes another pod like the given one, and schedules it.
func (f *FakeCluster) Create(like *cluster.Pod, destination string) *cluster.Pod {
	f.created++
	pod := like.Successor(types.UID(simulatedUID+strconv.Itoa(f.created)), "")
	pod.Created, pod.Simulated = cluster.StampOf(f.clock.Now()), !f.RemovesReplacements
	if pod.Inherit(like); f.Fresh != nil {
		f.Fresh(pod)
	}
	if workload.For(like.Workload.Kind).Identity != workload.ByName {
		pod.Name = fmt.Sprintf("%s~%d", Original(like.Name), f.created)
	}
	if like.NodeBound() {
		pod.NodeName = destination
	}
	if pod.Marks.Has(cluster.MarkSteerGate) { // like is still gated itself
		pod.Template = cmp.Or(f.ungated[like.UID], pod.Template)
	}
	gated := f.admit(pod)
	if f.Apply(pod); !gated {
		f.after(f.Bind, func() { f.schedule(pod, destination) })
	}
	return pod
}

// Original is the name of the real pod that a simulated one descends from. No real name has a tilde.
func Original(name string) string {
	original, _, _ := strings.Cut(name, "~")
	return original
}

func (f *FakeCluster) bind(pod *cluster.Pod, node string) {
	if pod = f.objects.Current(pod); pod == nil || !pod.Live() {
		return
	}
	f.change(pod, func(p *cluster.Pod) {
		p.NodeName, p.Started = node, cluster.StampOf(f.clock.Now())
		p.Conditions = slices.DeleteFunc(slices.Clone(p.Conditions), func(c cluster.Condition) bool { return c.State == cluster.NoNodeFound })
	})
	f.after(f.Start, func() {
		f.change(pod, func(p *cluster.Pod) {
			if info := f.objects.Node(node); p.Live() && info != nil && !info.Lost() {
				p.Phase, p.Ready = corev1.PodRunning, true
				if f.Start > 0 { // an instant cluster has no time for minReadySeconds to pass in
					p.Conditions = f.readyNow()
				}
				if f.Run != nil {
					f.Run(p)
				}
			}
		})
	})
}

// readyNow dates a pod's readiness, from which minReadySeconds runs.
func (f *FakeCluster) readyNow() []cluster.Condition {
	ready := cluster.ConditionState{Type: corev1.PodReady, Status: corev1.ConditionTrue}
	return []cluster.Condition{{State: unique.Make(ready), Since: cluster.StampOf(f.clock.Now())}}
}

// Taint implements engine.Actor.
func (f *FakeCluster) Taint(request decision.TaintRequest) {
	name, key := request.Node, request.Key
	f.after(0, func() {
		reply := decision.Reply{ID: request.ID, Node: name, Tainted: key != "", Result: decision.Accepted}
		switch node := f.objects.Node(name); {
		case f.RefuseTaints:
			reply.Result = decision.Forbidden
		case node == nil:
			reply.Result = decision.Gone
		default:
			f.taints[name] = key
			f.Apply(node.With(func(n *cluster.Node) { n.SetOwnTaint(key) }))
		}
		f.reply(reply)
	})
}
