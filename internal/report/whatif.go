package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/whatif"
	"github.com/reseat/reseat/internal/workload"
)

// WhatIf is what a change to the nodes comes to, once Kubernetes and then Reseat are at rest.
type WhatIf struct {
	// Fits is set when Unschedulable is empty.
	Fits          bool            `json:"fits"`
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
	s, after := a.supposed, a.done.after
	w := &WhatIf{
		Scenario: a.scenario, Added: s.Added, Drained: s.Drained, Failed: s.Failed, Displaced: len(s.Displaced), PlacedByPlan: plan.Gains.PodsPlaced,
		Unschedulable: a.unschedulable(),
		NotReplaced:   each(s.Unreplaced, func(u whatif.Unreplaced) Casualty { return a.casualty(u.Pod, u.Reason) }),
		Preempted: each(s.Preempted, func(p whatif.Preempted) Casualty {
			return a.casualty(p.Pod, fmt.Sprintf("the scheduler deletes it for a pod of %s, whose priority is %d against its %d", p.By.Workload, p.By.Priority, p.Pod.Priority))
		}),
		Blocked: each(s.Blocked, func(b whatif.Blocked) Blocked {
			now := after.Current(b.Pod)
			return Blocked{a.casualty(b.Pod, whyBlocked(b.Budgets)), each(b.Budgets, func(pdb *cluster.Budget) string { return pdb.Name }), now == nil || !now.Live()}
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
	w.Fits = len(w.Unschedulable) == 0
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
func (a *Analysis) unschedulable() []Unschedulable {
	end := *a.in
	end.Cluster = a.done.after
	all, advisor := []Unschedulable{}, a.done.advisor(&end)
	for _, pod := range end.Cluster.PodsOn("") {
		if pod.Live() && pod.Unschedulable() {
			all = append(all, Unschedulable{a.casualty(pod, advisor.reason(pod)), !pod.Simulated})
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
