package workload

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reseat/reseat/internal/cluster"
)

const (
	labelLeaderWorkerSet = "leaderworkerset.sigs.k8s.io/name"
	labelGroupIndex      = "leaderworkerset.sigs.k8s.io/group-index"
)

// A LeaderWorkerSet owns no pod itself. It is read for the number and the size of its groups.
var leaderWorkerSet = &Adapter{
	Kind: "LeaderWorkerSet.leaderworkerset.x-k8s.io",
	Source: customSource("leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet", func(in *unstructured.Unstructured, owner *cluster.Owner) {
		owner.GroupSize = number(in, 1, "spec", "leaderWorkerTemplate", "size")
	}),
}

func leaderWorkerSetOf(t *cluster.Template) cluster.Ref {
	return cluster.Ref{Kind: leaderWorkerSet.Kind, Namespace: t.Namespace, Name: t.Labels.Get(labelLeaderWorkerSet)}
}

// Groups counts a LeaderWorkerSet's groups, each of which serves only when whole. Its pods belong to several
// StatefulSets: the leaders' has the set's name, and each group's workers' has their leader's.
type Groups struct {
	// Set names the LeaderWorkerSet.
	Set string
	// Size is the pods in a group.
	Size           int
	Desired, Whole int
	// OwnWhole is set when the group of the pod that was asked about is one of the whole ones.
	OwnWhole bool
	// NextAvailable is when a pod will next have been Ready for minReadySeconds, or zero.
	NextAvailable time.Time
	// Workloads are the owners that the counts depend on.
	Workloads []cluster.Ref
}

// GroupsOf returns false for a pod that does not share a LeaderWorkerSet group with others.
func GroupsOf(c *cluster.Cluster, pod *cluster.Pod, now time.Time) (Groups, bool) {
	g := Groups{Set: pod.Labels.Get(labelLeaderWorkerSet)}
	if g.Set == "" {
		return g, false
	}
	statefulSet := func(name string) cluster.Ref {
		return cluster.Ref{Kind: cluster.KindStatefulSet, Namespace: pod.Namespace, Name: name}
	}
	members, available := map[string]int{}, map[string]int{}
	for member := range c.Selected(pod.Namespace, labels.SelectorFromValidatedSet(labels.Set{labelLeaderWorkerSet: g.Set})) {
		index := member.Labels.Get(labelGroupIndex)
		if member.Reserved {
			continue
		}
		members[index]++
		if at := Of(c, member.Workload).AvailableAt(member); at.After(now) {
			g.NextAvailable = earliest(g.NextAvailable, at)
		} else if Available(c, member) {
			available[index]++
		}
	}
	g.Desired, g.Workloads = len(members), []cluster.Ref{statefulSet(g.Set)}
	if leaders := c.Owner(statefulSet(g.Set)); leaders != nil {
		g.Desired = leaders.Replicas
	}
	for _, index := range slices.Sorted(maps.Keys(members)) {
		workers := statefulSet(g.Set + "-" + index)
		g.Size, g.Workloads = max(g.Size, members[index]), append(g.Workloads, workers)
		if owner := c.Owner(workers); owner != nil {
			g.Size = max(g.Size, 1+owner.Replicas)
		}
	}
	set := leaderWorkerSetOf(pod.Template)
	if g.Workloads = append(g.Workloads, set); c.Owner(set) != nil {
		g.Desired, g.Size = c.Owner(set).Replicas, c.Owner(set).GroupSize
	}
	for _, n := range available {
		if n >= g.Size {
			g.Whole++
		}
	}
	g.OwnWhole = available[pod.Labels.Get(labelGroupIndex)] >= g.Size
	return g, g.Size > 1
}

// RestartsWith returns the other pods of a pod's LeaderWorkerSet group, by name.
func RestartsWith(c *cluster.Cluster, pod *cluster.Pod) []*cluster.Pod {
	if pod.Labels.Get(labelLeaderWorkerSet) == "" {
		return nil
	}
	group := labels.Set{labelLeaderWorkerSet: pod.Labels.Get(labelLeaderWorkerSet), labelGroupIndex: pod.Labels.Get(labelGroupIndex)}
	return othersWhere(c, pod, labels.SelectorFromValidatedSet(group), (*cluster.Pod).Live)
}
