package whatif

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/simulate"
	"github.com/reseat/reseat/internal/workload"
)

// Horizon is how long after the change the outcome is taken.
const Horizon = time.Hour

// Result is the cluster once Kubernetes has come to rest, and what happened on the way.
type Result struct {
	Cluster                *cluster.Cluster
	Added, Drained, Failed []string
	// Displaced holds the pods that were stopped, as they were before.
	Displaced []*cluster.Pod
	// Unreplaced holds those of them for which no new pod is created.
	Unreplaced []Unreplaced
	Preempted  []Preempted
	Blocked    []Blocked
	// Down holds the workloads that had an available replica, and for a while have none.
	Down []cluster.Ref
	// Warnings says where the outcome is a guess.
	Warnings []string
}

// Unreplaced is a pod that stops, and why no other takes its place.
type Unreplaced struct {
	Pod    *cluster.Pod
	Reason string
}

// Preempted is a pod that the scheduler deletes for one of a higher priority.
type Preempted struct{ Pod, By *cluster.Pod }

// Blocked is a pod that a drain cannot evict.
type Blocked struct {
	Pod *cluster.Pod
	// Budgets has more than one where that is the cause.
	Budgets []*cluster.Budget
}

// play is a Result in the making.
type play struct {
	Result
	before *cluster.Cluster
	config placement.Config
	fake   *simulate.FakeCluster
	now    time.Time
	// stopping holds the workloads that have lost a pod since the cluster was last at rest.
	stopping map[cluster.Ref]bool
	// awaited holds the pods that are gone, and that their owner creates again only in its own order.
	awaited []*cluster.Pod
}

// Play adds the nodes first. The others then fail at one moment, and are then drained. It leaves c alone.
func Play(ctx context.Context, c *cluster.Cluster, config placement.Config, clock clock.PassiveClock, scenario Scenario) (*Result, error) {
	p := &play{before: c, config: config, now: clock.Now(), stopping: map[cluster.Ref]bool{}}
	added, err := additions(c, scenario.Add)
	if err != nil {
		return nil, err
	}
	if p.Failed, err = matching(c, "fail", scenario.Fail...); err != nil {
		return nil, err
	}
	if p.Drained, err = matching(c, "drain", scenario.Drain...); err != nil {
		return nil, err
	}
	p.Drained = slices.DeleteFunc(p.Drained, func(name string) bool { _, fails := slices.BinarySearch(p.Failed, name); return fails })
	p.fake = simulate.NewFakeCluster(c, config, clock, simulate.Behaviour{Preempted: p.preempted})
	p.Cluster, p.Added = p.fake.Objects(), []string{}
	for _, a := range added {
		p.add(a)
	}
	p.cordon()
	p.fail()
	for more := true; more; more = p.recreate() || p.evict() {
		if err := p.settle(ctx); err != nil {
			return nil, err
		}
	}
	p.noteUnreplaced()
	p.recountBudgets()
	p.warnOfGuesses()
	slices.SortFunc(p.Down, cluster.Ref.Compare)
	p.Down = slices.Compact(p.Down)
	p.Cluster.TakeChanges()
	return &p.Result, nil
}

// add gives the new node the DaemonSet and static pods of its model, as Cluster Autoscaler supposes too.
func (p *play) add(a addition) {
	node := a.like.Twin(a.name)
	p.Added = append(p.Added, a.name)
	p.fake.Apply(node)
	if csi := cluster.Find[*cluster.CSINode](p.before, cluster.KindCSINode, "", a.like.Name); csi != nil {
		p.fake.Apply(&cluster.CSINode{Name: a.name, Limits: csi.Limits})
	}
	for _, like := range a.like.Pods {
		if like.NodeBound() && like.Live() {
			name := like.Name + "-" + a.name
			pod := like.Successor(types.UID(like.Namespace+"/"+name), a.name)
			pod.Name, pod.Phase, pod.Ready, pod.Simulated = name, corev1.PodRunning, true, true
			pod.Inherit(like)
			p.fake.Apply(pod)
		}
	}
	if len(p.before.PoolsFor(a.like.Name)) > 0 {
		p.warn("the new nodes get none of the devices that node %s offers in ResourceSlices", a.like.Name)
	}
}

// displace notes a pod that stops. why is empty if its owner will replace it.
func (p *play) displace(pod *cluster.Pod, why string) {
	if pod.NodeBound() {
		return // it belongs to its node, and is needed on no other
	}
	if p.stopping[pod.Workload] = true; !pod.Simulated {
		p.Displaced = append(p.Displaced, pod)
	}
	if !pod.Controlled() {
		why = "it has no controller"
	}
	if why != "" {
		p.Unreplaced = append(p.Unreplaced, Unreplaced{pod, why})
	}
}

func (p *play) preempted(victim, by *cluster.Pod) {
	if p.displace(victim, ""); !victim.Simulated {
		p.Preempted = append(p.Preempted, Preempted{victim, by})
	}
	if others := workload.CountAvailable(p.Cluster, victim.Workload) - 1; others == 0 && workload.Available(p.Cluster, victim) {
		p.noteDown(victim.Workload)
	}
}

// settle first notes the workloads that are down, which is before any replacement has started.
func (p *play) settle(ctx context.Context) error {
	for ref := range p.stopping {
		if workload.CountAvailable(p.Cluster, ref) == 0 {
			p.noteDown(ref)
		}
	}
	for p.fake.Step() {
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	clear(p.stopping)
	return nil
}

func (p *play) noteDown(ref cluster.Ref) {
	if workload.CountAvailable(p.before, ref) > 0 && ref.Kind != cluster.KindPod && !workload.RunsOnce(p.before.Workload(ref).Groups[0].Template) {
		p.Down = append(p.Down, ref)
	}
}

// stop deletes a pod, as the Eviction API or the taint eviction controller does.
func (p *play) stop(pod *cluster.Pod) {
	switch w := workload.Of(p.Cluster, pod.Workload); {
	case w.Timing != workload.WhenGone || pod.NodeBound():
		p.displace(pod, "")
		p.fake.Delete(pod, "")
	case p.Cluster.Node(pod.NodeName).Lost():
		p.displace(pod, fmt.Sprintf("it stays Terminating, and its %s waits until the node is back, is deleted or has the taint %s",
			pod.Workload.Kind.Name(), corev1.TaintNodeOutOfService))
		p.fake.Delete(pod, "")
	default:
		p.displace(pod, "")
		if p.fake.Apply(cluster.Deleted{Object: pod.Ref()}); pod.Controlled() && !w.ScaledDown(pod) {
			p.awaited = append(p.awaited, pod)
		}
	}
}

// blocker says why a StatefulSet would not create the pod now. It is empty if it would.
func (p *play) blocker(old *cluster.Pod) string {
	return workload.Of(p.Cluster, old.Workload).Blocker(old.Successor(old.UID, ""), p.now)
}

// recreate creates the awaited pods whose turn has come, lower ordinals first, and reports whether there were any.
func (p *play) recreate() bool {
	before := len(p.awaited)
	slices.SortStableFunc(p.awaited, func(a, b *cluster.Pod) int { return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) })
	p.awaited = slices.DeleteFunc(p.awaited, func(old *cluster.Pod) bool { return p.blocker(old) == "" && p.fake.Create(old, "") != nil })
	return len(p.awaited) < before
}

// noteUnreplaced adds the pods that still wait for their turn, and those whose replacement is of no use.
func (p *play) noteUnreplaced() {
	for _, old := range p.awaited {
		p.Unreplaced = append(p.Unreplaced, Unreplaced{old, p.blocker(old)})
	}
	for _, name := range slices.Concat(p.Drained, p.Failed) {
		for _, pod := range p.livePods(name) {
			if old := p.before.Pod(pod.Namespace, simulate.Original(pod.Name)); pod.Simulated && old != nil {
				p.Unreplaced = append(p.Unreplaced, Unreplaced{old, fmt.Sprintf("its replacement goes to node %s, since it tolerates that node's taints", name)})
			}
		}
	}
}

// recountBudgets lets the plan that follows see what the budgets would then allow.
func (p *play) recountBudgets() {
	seen := map[*cluster.Template]bool{}
	for _, pod := range slices.Concat(p.Displaced, p.before.PodsOn("")) {
		if !seen[pod.Template] {
			seen[pod.Template] = true
			for _, pdb := range p.Cluster.Budgets(pod.Template) {
				p.fake.Recount(pdb)
			}
		}
	}
}

func (p *play) warnOfGuesses() {
	placer, seen := placement.Placer{Cluster: p.Cluster, Config: p.config}, map[cluster.Ref]bool{}
	var guesses []string
	for _, pod := range p.Displaced {
		if seen[pod.Workload] || !pod.Controlled() {
			continue
		}
		if seen[pod.Workload] = true; workload.RunsOnce(pod.Template) {
			p.warn("pods that run once are counted as replaced, but a Job that reaches its backoffLimit fails instead, " +
				"and one with podReplacementPolicy: Failed waits for a lost node")
		}
		if unknown := placer.PreFilter(pod.Template).Unknown; unknown != "" {
			guesses = append(guesses, fmt.Sprintf("%s: %s", pod.Workload, unknown))
		} else if placer.OtherScheduler(pod.Template) {
			guesses = append(guesses, fmt.Sprintf("%s: its scheduler is %s", pod.Workload, pod.Scheduler))
		}
	}
	if len(guesses) == 1 {
		p.warn("whether its pods fit is a guess for %s", guesses[0])
	} else if len(guesses) > 1 {
		p.warn("whether their pods fit is a guess for %d workloads, such as %s", len(guesses), guesses[0])
	}
}

func (p *play) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(p.Warnings, warning) {
		p.Warnings = append(p.Warnings, warning)
	}
}

// livePods returns a node's pods in the scheduler's order, so that the result does not depend on the order of a list.
func (p *play) livePods(node string) []*cluster.Pod {
	pods := slices.DeleteFunc(slices.Clone(p.Cluster.PodsOn(node)), func(pod *cluster.Pod) bool { return !pod.Live() })
	slices.SortFunc(pods, placement.QueueOrder)
	return pods
}
