package report

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/whatif"
	"github.com/reseat/reseat/internal/workload"
)

// WhatIf is what a change to the nodes comes to, once Kubernetes and then Reseat are at rest.
type WhatIf struct {
	// Fits is set when Unschedulable is empty. Recovers also needs NotReplaced to be, and nothing to block the drain.
	Fits          bool            `json:"fits"`
	Recovers      bool            `json:"recovers"`
	Unschedulable []Unschedulable `json:"unschedulable"`
	Down          []Down          `json:"down"`
	NotReplaced   []Casualty      `json:"notReplaced"`
	Preempted     []Casualty      `json:"preempted"`
	Blocked       []Blocked       `json:"blocked"`

	Scenario whatif.Scenario `json:"scenario"`
	Added    []string        `json:"added"`
	Drained  []string        `json:"drained"`
	Failed   []string        `json:"failed"`
	// Displaced counts the pods that Kubernetes stops, without those of DaemonSets.
	Displaced int `json:"displaced"`
	// Scheduled counts the pods that are Pending today and get a node, and PlacedByPlan all that get one only through Reseat's moves.
	Scheduled    int `json:"scheduled"`
	PlacedByPlan int `json:"placedByPlan"`
	// ReplacedByPlan counts the pods that Kubernetes leaves on a lost node, and Reseat has replaced.
	ReplacedByPlan int `json:"replacedByPlan"`
}

// Casualty is a pod, by its name and node of today, and what happens to it.
type Casualty struct {
	Subject
	Reason string `json:"reason"`
}

// Unschedulable is a pod that gets no node, or whose replacement gets none.
type Unschedulable struct {
	Casualty
	AlreadyPending bool `json:"alreadyPending"`
}

// Down is a workload that loses all its available replicas, at least for a while.
type Down struct {
	Namespace string `json:"namespace"`
	Workload  string `json:"workload"`
	// Before and After count its available replicas.
	Before int `json:"before"`
	After  int `json:"after"`
}

// Blocked is a pod that a drain cannot evict.
type Blocked struct {
	Casualty
	Budgets []string `json:"budgets"`
	// Moved is set when the plan moves it all the same.
	Moved bool `json:"moved"`
}

func (a *Analysis) whatIf(plan *Plan) *WhatIf {
	s, after, end := a.supposed, a.done.after, *a.in
	end.Cluster = after
	atEnd := a.done.advisor(&end)
	w := &WhatIf{
		Scenario: a.scenario, Added: s.Added, Drained: s.Drained, Failed: s.Failed, Displaced: len(s.Displaced), PlacedByPlan: plan.Gains.PodsPlaced,
		Unschedulable: a.unschedulable(atEnd), NotReplaced: []Casualty{},
		Preempted: each(s.Preempted, func(p whatif.Preempted) Casualty {
			return a.casualty(p.Pod, fmt.Sprintf("the scheduler deletes it for a pod of %s, whose priority is %d against its %d", p.By.Workload, p.By.Priority, p.Pod.Priority))
		}),
		Blocked: each(s.Blocked, func(b whatif.Blocked) Blocked {
			now, reason := after.Current(b.Pod), whyBlocked(b.Budgets)
			moved := now == nil || !now.Live()
			if cycle := atEnd.placer.PreFilter(b.Pod.Template); !moved && len(cycle.Sample(b.Pod.Name)) == 0 {
				summary, _ := cycle.Summary("")
				reason += "; no other node fits it either: " + summary
			}
			return Blocked{a.casualty(b.Pod, reason), each(b.Budgets, func(pdb *cluster.Budget) string { return pdb.Name }), moved}
		}),
		Down: each(s.Down, func(ref cluster.Ref) Down {
			return Down{ref.Namespace, ref.Kind.Name() + "/" + ref.Name, workload.CountAvailable(a.today.Cluster, ref), workload.CountAvailable(after, ref)}
		}),
	}
	for _, pod := range a.today.Cluster.PodsOn("") {
		if now := after.Current(pod); now != nil && now.NodeName != "" {
			w.Scheduled++
		}
	}
	replaced := successors(after)
	for _, u := range s.Unreplaced {
		successor := replaced[types.NamespacedName{Namespace: u.Pod.Namespace, Name: u.Pod.Name}]
		if successor != nil && a.in.Cluster.Current(successor) == nil {
			w.ReplacedByPlan++
		} else {
			w.NotReplaced = append(w.NotReplaced, a.casualty(u.Pod, u.Reason))
		}
	}
	w.Fits = len(w.Unschedulable) == 0
	w.Recovers = w.Fits && len(w.NotReplaced) == 0 && !slices.ContainsFunc(w.Blocked, func(b Blocked) bool { return !b.Moved })
	return w
}

func (a *Analysis) casualty(pod *cluster.Pod, reason string) Casualty {
	subject := podSubject(pod)
	if today := a.today.Cluster.Pod(pod.Namespace, original(pod)); today != nil {
		subject.Node = today.NodeName
	}
	return Casualty{subject, reason}
}

// unschedulable gives the reasons as they are at the end, when the other pods have taken their room.
func (a *Analysis) unschedulable(atEnd *advisor) []Unschedulable {
	all := []Unschedulable{}
	for _, pod := range a.done.after.PodsOn("") {
		if pod.Live() && pod.Unschedulable() && !pod.Marks.Has(cluster.MarkGated) {
			all = append(all, Unschedulable{a.casualty(pod, atEnd.reason(pod)), !pod.Simulated})
		}
	}
	slices.SortFunc(all, func(x, y Unschedulable) int { return cmp.Compare(x.Pod, y.Pod) })
	return all
}

func whyBlocked(budgets []*cluster.Budget) string {
	pdb := budgets[0]
	switch names := each(budgets, func(pdb *cluster.Budget) string { return pdb.Name }); {
	case len(names) > 1:
		return fmt.Sprintf("PodDisruptionBudgets %s select the same pod, which the Eviction API refuses", some(names, len(names)))
	case pdb.Forbids != "":
		return fmt.Sprintf("PodDisruptionBudget %s has %s, so it never allows an eviction", pdb.Name, pdb.Forbids)
	}
	return fmt.Sprintf("PodDisruptionBudget %s needs %s, and has %d", pdb.Name, count(pdb.DesiredHealthy, "healthy pod"), pdb.CurrentHealthy)
}
