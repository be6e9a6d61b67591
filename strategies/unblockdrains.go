package strategies

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

type unblockDrainsArgs struct {
	scopeArgs
	IncludeCordoned *bool `json:"includeCordoned"`
}

// unblockDrains surges the pods that someone else's drain would wait for for ever.
type unblockDrains struct {
	byWorkload
	scope
	includeCordoned bool
}

func (a *unblockDrainsArgs) Build(problems *Problems) Strategy {
	return &unblockDrains{scope: a.scope(problems), includeCordoned: ptr.Deref(a.IncludeCordoned, true)}
}

func (u *unblockDrains) Events() []cluster.Event {
	return []cluster.Event{cluster.TaintChanged, cluster.NodeChanged, cluster.NodeReady, cluster.PodPlaced, cluster.PodChanged, cluster.PodRemoved}
}

// drain says how it shows that a node is being drained, or nothing, and from when that counts.
func (u *unblockDrains) drain(s *Scene, name string) (sign string, notBefore time.Time) {
	node := s.working(name)
	if node == nil {
		return "", notBefore
	}
	if taint := node.FindTaint((*cluster.Taint).Drains); taint != nil {
		return "has the taint " + taint.Key, s.oldEnoughAt(cluster.TaintChanged, node.Node, taint, taint.Since)
	}
	if !node.Unschedulable || !u.includeCordoned {
		return "", notBefore
	}
	// The taint's own `after` would keep a drain waiting for minutes.
	if taint := node.CordonTaint(); taint != nil {
		notBefore = s.oldEnoughAt(cluster.NodeChanged, node.Node, nil, taint.Since)
	}
	return "is cordoned", notBefore
}

func (u *unblockDrains) drained(s *Scene, pod *cluster.Pod) bool {
	if !pod.Movable() || pod.NodeBound() || !u.covers(pod.Template) {
		return false
	}
	sign, _ := u.drain(s, pod.NodeName)
	return sign != ""
}

// among picks the workloads of those pods that are on a node that is being drained.
func (u *unblockDrains) among(s *Scene, pods iter.Seq[*cluster.Pod]) (reach Reach) {
	for pod := range pods {
		if u.drained(s, pod) {
			reach.add(cluster.Target(pod.Workload))
		}
	}
	return reach
}

func (u *unblockDrains) Affected(s *Scene, signal *cluster.Signal) Reach {
	if signal.Pod != nil {
		return u.among(s, s.Cluster.Workload(signal.Pod.Workload).Pods())
	}
	return u.among(s, slices.Values(s.Cluster.PodsOn(signal.Node.Name)))
}

// DependsOn covers budgets, whose status also tells of the other workloads under them, and an owner's replica count.
func (u *unblockDrains) DependsOn(s *Scene, ref cluster.Ref) Reach {
	if pdb := cluster.Find[*cluster.Budget](s.Cluster, ref.Kind, ref.Namespace, ref.Name); pdb != nil {
		return u.among(s, s.Cluster.Selected(pdb.Namespace, pdb.Selector))
	}
	return u.among(s, s.Cluster.Workload(ref).Pods())
}

func (u *unblockDrains) Targets(s *Scene) []cluster.Target {
	return workloadsWhere(s, func(group *cluster.Group) bool {
		return slices.ContainsFunc(group.Pods, func(pod *cluster.Pod) bool { return u.drained(s, pod) })
	})
}

func (u *unblockDrains) Evaluate(s *Scene, target cluster.Target) (result Result) {
	for pod := range s.Cluster.Workload(cluster.Ref(target)).Pods() {
		if !u.drained(s, pod) {
			continue
		}
		result.Examined++
		if pdb, _ := blockingBudget(s, pod); pdb != nil {
			sign, notBefore := u.drain(s, pod.NodeName)
			result.Proposals = append(result.Proposals, decision.Proposal{
				Kind: decision.RequiredMove, Pod: pod, NotBefore: notBefore, DespiteDrain: true, SurgeOnly: true,
				Reason: fmt.Sprintf("node %s %s, and PodDisruptionBudget %s would block its drain for ever", pod.NodeName, sign, pdb.Name),
			})
		}
	}
	slices.SortFunc(result.Proposals, requiredFirst)
	return result
}

// blockingBudget returns the PDB that refuses a pod's eviction although nothing is left to wait for, or why there is none.
func blockingBudget(s *Scene, pod *cluster.Pod) (pdb *cluster.Budget, whyNot string) {
	budgets := s.Cluster.Budgets(pod.Template)
	switch {
	case len(budgets) == 0:
		return nil, "no PodDisruptionBudget selects the pod, so the drain evicts it"
	case !pod.Ready:
		return nil, "the pod is not Ready, so a surge would prevent no downtime"
	case workload.Evacuates(pod.Template):
		return nil, "the pod's operator moves it when the drain asks"
	}
	pdb, healthy := budgets[0], 0
	w := workload.Of(s.Cluster, pod.Workload)
	starting := w.Owner != nil && w.Live() < w.Owner.Replicas
	for selected := range s.Cluster.Selected(pdb.Namespace, pdb.Selector) {
		switch {
		case selected.Reserved:
			starting = true
		case selected.Live() && selected.Ready:
			healthy++
		case selected.Live():
			starting = true
		}
	}
	switch {
	case healthy > pdb.DesiredHealthy:
		return nil, fmt.Sprintf("PodDisruptionBudget %s lets the drain evict the pod", pdb.Name)
	case starting:
		return nil, fmt.Sprintf("PodDisruptionBudget %s may open once all its pods are Ready", pdb.Name)
	}
	return pdb, ""
}

func (u *unblockDrains) Explain(s *Scene, pod *cluster.Pod) string {
	if why := cmp.Or(u.uncovered(pod), s.immobile(pod)); why != "" {
		return why
	}
	switch sign, _ := u.drain(s, pod.NodeName); {
	case sign == "" && s.Cluster.Node(pod.NodeName).Unschedulable:
		return fmt.Sprintf("node %s is cordoned, but `includeCordoned` is off", pod.NodeName)
	case sign == "":
		return fmt.Sprintf("node %s is not being drained", pod.NodeName)
	case pod.NodeBound():
		return "a drain leaves a DaemonSet or static pod in place"
	}
	_, whyNot := blockingBudget(s, pod)
	return whyNot
}
