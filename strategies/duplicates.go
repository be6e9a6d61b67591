package strategies

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

type duplicatesArgs struct {
	Namespaces        filter[string] `json:"namespaces"`
	ExcludeOwnerKinds []cluster.Kind `json:"excludeOwnerKinds"`
}

// duplicates spreads the replicas of one owner over the nodes that could run them.
type duplicates struct {
	byWorkload
	scope
	excluded []cluster.Kind
}

func (a *duplicatesArgs) Build(problems *Problems) Strategy {
	return &duplicates{scope: scopeArgs{Namespaces: a.Namespaces}.scope(problems), excluded: a.ExcludeOwnerKinds}
}

func (d *duplicates) Events() []cluster.Event {
	return []cluster.Event{cluster.NodeReady, cluster.TaintChanged, cluster.NodeChanged, cluster.PodPlaced, cluster.PodChanged, cluster.PodRemoved}
}

func (d *duplicates) considers(t *cluster.Template) bool {
	return len(t.Owners) > 0 && !t.NodeBound() && d.covers(t) && !t.OwnedBy(d.excluded...)
}

func (d *duplicates) Targets(s *Scene) []cluster.Target {
	return workloadsWhere(s, func(g *cluster.Group) bool { return d.considers(g.Template) })
}

func (d *duplicates) Affected(s *Scene, signal *cluster.Signal) Reach {
	var reach Reach
	switch {
	case signal.Pod != nil:
		for _, pod := range []*cluster.Pod{signal.Pod, signal.OldPod} {
			if pod != nil && signal.Rearranges() && d.considers(pod.Template) {
				reach.add(d.TargetOf(pod))
			}
		}
	case s.opens(signal):
		reach.All = true
	case s.resumes(signal):
		for _, pod := range s.Cluster.PodsOn(signal.Node.Name) {
			if d.considers(pod.Template) {
				reach.add(d.TargetOf(pod))
			}
		}
	}
	return reach
}

// twins is the settled pods of one owner that run the same images.
type twins struct {
	// most is the largest of perNode.
	size, most int
	perNode    map[string]int
	// templates holds each that has such a pod. They may differ in where they can run.
	templates []*cluster.Template
	shares    []share
}

// share is the most that one node should run of the twins, going by the nodes that could run one of them.
type share struct {
	of cluster.Eligibility
	// limit is zero when fewer than two nodes could.
	limit, nodes int
}

func areTwins(a, b *cluster.Template) bool {
	sorted := func(images []string) []string { return slices.Sorted(slices.Values(images)) }
	return a.Owners[0] == b.Owners[0] && (slices.Equal(a.Images, b.Images) || slices.Equal(sorted(a.Images), sorted(b.Images)))
}

// twinsKey is the key of the running count of a template's twins.
type twinsKey struct{ *cluster.Template }

func twinsOf(s *Scene, t *cluster.Template) *twins {
	isTwin := func(other *cluster.Template) bool {
		return other.Workload == t.Workload && len(other.Owners) > 0 && areTwins(other, t)
	}
	workload, twin := s.Cluster.Workload(t.Workload), cluster.ByTemplate(isTwin)
	set := &twins{perNode: s.Cluster.Count(twinsKey{t}, workload.Pods(), func(pod *cluster.Pod) (string, bool) {
		return pod.NodeName, pod.Settled() && twin(pod)
	})}
	for _, here := range set.perNode {
		set.size, set.most = set.size+here, max(set.most, here)
	}
	for _, group := range workload.Groups {
		if isTwin(group.Template) && slices.ContainsFunc(group.Pods, (*cluster.Pod).Settled) {
			set.templates = append(set.templates, group.Template)
		}
	}
	return set
}

// shareOf counts the nodes once for all the twins that can run on the same ones.
func (set *twins) shareOf(s *Scene, t *cluster.Template) share {
	found := share{of: s.Cluster.Eligibility(t)}
	if i := slices.IndexFunc(set.shares, func(known share) bool { return known.of.Equal(found.of) }); i >= 0 {
		return set.shares[i]
	}
	for _, node := range s.Cluster.Nodes() {
		if found.of.Includes(node.Node) && s.Open(node.Node) {
			if found.nodes++; found.nodes >= max(set.size, 2) {
				break // more nodes cannot bring the share below one
			}
		}
	}
	if found.nodes >= 2 {
		found.limit = (set.size + found.nodes - 1) / found.nodes
	}
	set.shares = append(set.shares, found)
	return found
}

func (d *duplicates) Evaluate(s *Scene, target cluster.Target) Result {
	type candidate struct {
		pod *cluster.Pod
		// here counts the twins on its node.
		here, size, nodes, limit int
	}
	best := shortlist[candidate]{limit: s.Enough, compare: func(a, b candidate) int {
		if a.here != b.here {
			return b.here - a.here
		}
		return leastMissed(a.pod, b.pod)
	}}
	var result Result
	var last *cluster.Template
	var set *twins
	for _, group := range groupsOf(s, target) {
		if !d.considers(group.Template) {
			continue
		}
		var even share
		for _, pod := range group.Pods {
			if !pod.Movable() {
				continue
			}
			result.Examined++
			if pod.Template != last {
				if last == nil || !areTwins(last, pod.Template) {
					set = twinsOf(s, pod.Template)
				}
				if last = pod.Template; set.most >= 2 {
					even = set.shareOf(s, pod.Template)
				}
			}
			if even.limit == 0 || set.most <= even.limit {
				continue
			}
			if here := set.perNode[pod.NodeName]; here > even.limit {
				if node := s.working(pod.NodeName); node != nil && !node.Consolidating() {
					best.add(candidate{pod, here, set.size, even.nodes, even.limit})
				}
			}
		}
	}
	for _, c := range best.sorted() {
		result.Proposals = append(result.Proposals, decision.Proposal{Kind: decision.OptionalMove, Pod: c.pod, Reason: fmt.Sprintf(
			"node %s runs %d of %d replicas; spread over %d nodes, none would run more than %d", c.pod.NodeName, c.here, c.size, c.nodes, c.limit)})
	}
	result.More = best.cut
	return result
}

func (d *duplicates) Measure() string { return "duplicates" }

// Cost counts the excess over each share that some twin has. Going by the pod's own alone,
// a move that is free for one replica could give another a reason to move.
func (d *duplicates) Cost(s *Scene, pod *cluster.Pod) decision.Cost {
	if !d.considers(pod.Template) {
		return nil
	}
	set := twinsOf(s, pod.Template)
	set.size++
	if set.shareOf(s, pod.Template).limit == 0 {
		return nil
	}
	limits := sync.OnceValue(func() (limits []int) {
		for _, t := range append(set.templates, pod.Template) {
			if limit := set.shareOf(s, t).limit; limit > 0 && !slices.Contains(limits, limit) {
				limits = append(limits, limit)
			}
		}
		return limits
	})
	return func(node *cluster.NodeInfo) float64 {
		here, exceeded := set.perNode[node.Name], 0
		if here > 0 && !node.Consolidating() {
			for _, limit := range limits() {
				exceeded += rank(here >= limit)
			}
		}
		return float64(exceeded)
	}
}

func (d *duplicates) Explain(s *Scene, pod *cluster.Pod) string {
	if why := cmp.Or(d.uncovered(pod), s.immobile(pod)); why != "" {
		return why
	}
	if pod.OwnedBy(d.excluded...) {
		return fmt.Sprintf("`excludeOwnerKinds` %v leaves its owner out", d.excluded)
	}
	if !d.considers(pod.Template) {
		return "the pod is not one of a set of replicas"
	}
	set := twinsOf(s, pod.Template)
	here := set.perNode[pod.NodeName]
	if here < 2 {
		return fmt.Sprintf("it is the only replica on node %s", pod.NodeName)
	}
	even := set.shareOf(s, pod.Template)
	switch {
	case even.limit == 0:
		return fmt.Sprintf("node %s runs %d replicas, but fewer than two available nodes would take them", pod.NodeName, here)
	case here > even.limit:
		return fmt.Sprintf("node %s is being consolidated", pod.NodeName)
	}
	return fmt.Sprintf("node %s runs %d of %d replicas, which is within the even share of %d over the %d nodes that would take them", pod.NodeName, here, set.size, even.limit, even.nodes)
}
