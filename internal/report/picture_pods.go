package report

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
)

// PictureTemplate is what the page shows alike for replicas.
type PictureTemplate struct {
	Namespace string `json:"namespace"`
	Workload  string `json:"workload"`
	Requests  Load   `json:"requests"`
}

// PicturePod is a pod of today, and where it or its replacement ends up.
type PicturePod struct {
	Name string `json:"name"`
	// Template is an index, and so are From and To, of the plan's Nodes. They are nowhere for no node.
	Template int  `json:"template"`
	From     int  `json:"from"`
	To       int  `json:"to"`
	Fate     Fate `json:"fate,omitempty"`
}

const nowhere = -1

// Fate is what happens to a pod. It is empty for one that is left alone.
type Fate string

// The fates. Reseat moves and removes pods, and Kubernetes reschedules and adds them.
const (
	FateMoved       Fate = "Moved"
	FateRemoved     Fate = "Removed"
	FateHeld        Fate = "Held"
	FateRescheduled Fate = "Rescheduled"
	FateAdded       Fate = "Added"
	FatePending     Fate = "Pending"
	FateLost        Fate = "Lost"
)

// successors maps the name of each real pod that is replaced in c to its last replacement.
func successors(c *cluster.Cluster) map[types.NamespacedName]*cluster.Pod {
	found := map[types.NamespacedName]*cluster.Pod{}
	for pod := range c.Pods() {
		if pod.Simulated && pod.Live() {
			found[types.NamespacedName{Namespace: pod.Namespace, Name: original(pod)}] = pod
		}
	}
	return found
}

// plannedFates is keyed by namespace/name.
func plannedFates(plan *Plan) map[string]Fate {
	fates := map[string]Fate{}
	for _, h := range plan.Held {
		fates[h.Pod] = FateHeld
	}
	for _, w := range plan.Waiting {
		for _, pod := range append([]string{w.Pod}, w.Pods...) {
			fates[pod] = FateHeld
		}
	}
	if plan.WhatIf != nil {
		for _, b := range plan.WhatIf.Blocked {
			fates[b.Pod] = FateHeld
		}
	}
	for _, e := range plan.Evictions {
		fates[e.Pod] = FateMoved
	}
	return fates
}

func (a *Analysis) drawPods(p *Picture) {
	after, nodes, templates := a.done.after, map[string]int{}, map[*cluster.Template]int{}
	for i, node := range p.Plan.Nodes {
		nodes[node.Name] = i + 1
	}
	index := func(node string) int { return nodes[node] + nowhere }
	replaced, fates := successors(after), plannedFates(p.Plan)
	pods := slices.Collect(a.today.Cluster.Pods())
	if a.supposed != nil {
		for _, name := range a.supposed.Added {
			pods = append(pods, slices.DeleteFunc(slices.Clone(after.PodsOn(name)), func(pod *cluster.Pod) bool { return !pod.Simulated || !pod.NodeBound() })...)
		}
	}
	slices.SortFunc(pods, func(x, y *cluster.Pod) int {
		return cmp.Or(cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Name, y.Name))
	})
	p.Templates, p.Pods = []PictureTemplate{}, []PicturePod{}
	for _, pod := range pods {
		if !pod.Live() { // it is in no node's load
			continue
		}
		if _, known := templates[pod.Template]; !known {
			templates[pod.Template] = len(p.Templates)
			p.Templates = append(p.Templates, PictureTemplate{pod.Namespace, pod.Workload.Kind.Name() + "/" + pod.Workload.Name, loadOf(pod.Requests)})
		}
		drawn := PicturePod{pod.Name, templates[pod.Template], index(pod.NodeName), nowhere, fates[pod.Key()]}
		end := after.Current(pod)
		if end == nil || !end.Live() {
			end = replaced[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}]
		}
		if end != nil {
			drawn.To = index(end.NodeName)
		}
		switch {
		case pod.Simulated:
			drawn.From, drawn.Fate = nowhere, FateAdded
		case end == nil && drawn.Fate == FateMoved:
			drawn.Fate = FateRemoved
		case end == nil, pod.Ready && end.UID == pod.UID && !end.Ready:
			drawn.Fate = FateLost
		case end.NodeName == "":
			drawn.Fate = FatePending
		case drawn.To != drawn.From && drawn.Fate != FateMoved:
			drawn.Fate = FateRescheduled
		}
		p.Pods = append(p.Pods, drawn)
	}
}
