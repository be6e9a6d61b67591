// Package placement predicts where kube-scheduler would put a new pod, by the
// default profile's filters and scores.
package placement

import (
	"fmt"
	"hash/fnv"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// Config mirrors a customised scheduler.
type Config struct {
	MostAllocated      bool
	DefaultConstraints []cluster.Spread
	// Names lists further scheduler names that behave as the default scheduler does.
	Names []string
}

// builtInConstraints is how the scheduler spreads a pod that has no constraints.
var builtInConstraints = []cluster.Spread{
	{TopologyKey: corev1.LabelHostname, MaxSkew: 3, MinDomains: 1, HonorAffinity: true},
	{TopologyKey: corev1.LabelTopologyZone, MaxSkew: 5, MinDomains: 1, HonorAffinity: true},
}

// Placer predicts placements in one cluster.
type Placer struct {
	Cluster *cluster.Cluster
	Config  Config
	// Work counts the nodes that were tested, so that a caller can pace itself without a clock.
	Work int
	// allocator is nil until a pod needs devices.
	allocator     *allocator
	unschedulable unschedulable
}

// CycleState is one new pod against the cluster as it is now. A change to the model voids it.
type CycleState struct {
	placer   *Placer
	template *cluster.Template
	// Unknown names what decides the pod's placement but cannot be modelled.
	Unknown string
	// MayBePinned is set when that is a volume, or devices that a replacement may get nowhere.
	MayBePinned bool

	volumes     volumes
	constraints []cluster.Spread
	// builtIn is set when the constraints are builtInConstraints, which tolerate missing labels.
	builtIn  bool
	spread   []spreadLimit
	affinity podAffinity
	// devices is nil for a pod that needs none.
	devices *deviceNeeds
}

// PreFilter prepares the filters for a new pod of the template.
func (p *Placer) PreFilter(t *cluster.Template) *CycleState { return p.preFilterWith(t, nil) }

// PreFilterPending is PreFilter for a pod that exists and has no node. Its own claims count, whatever has become of their templates.
func (p *Placer) PreFilterPending(pod *cluster.Pod) *CycleState {
	return p.preFilterWith(pod.Template, p.Cluster.OwnClaims(pod))
}

func (p *Placer) preFilterWith(t *cluster.Template, own []*cluster.ResourceClaim) *CycleState {
	cycle := &CycleState{placer: p, template: t, constraints: t.Spread}
	if len(t.Spread) == 0 {
		defaults := p.Config.DefaultConstraints
		if cycle.builtIn = len(defaults) == 0; cycle.builtIn {
			defaults = builtInConstraints
		}
		cycle.constraints = p.Cluster.DefaultSpread(t, defaults)
	}
	cycle.volumes, cycle.Unknown = findVolumes(p.Cluster, t)
	cycle.MayBePinned = cycle.Unknown != ""
	cycle.spread = countHardSpread(p.Cluster, t, cycle.constraints, cluster.SchedulerView)
	cycle.affinity = countPodAffinity(p.Cluster, t)
	if p.Cluster.UsesDevices(t) {
		cycle.prepareDevices(own)
	}
	switch {
	case cycle.Unknown != "":
	case t.Invalid != "":
		cycle.Unknown = fmt.Sprintf("a scheduling rule cannot be parsed (%s)", t.Invalid)
	case !p.Cluster.Readable(cluster.KindNamespace) && selectsNamespaces(t):
		cycle.Unknown = "the pod's affinity selects namespaces, which Reseat cannot read"
	}
	return cycle
}

func selectsNamespaces(t *cluster.Template) bool {
	return slices.ContainsFunc(t.Terms, func(term cluster.Term) bool {
		return term.NamespaceSelector != nil && !term.NamespaceSelector.Empty()
	})
}

// OtherScheduler reports whether the pod's scheduler is one whose scores are not known.
func (p *Placer) OtherScheduler(t *cluster.Template) bool {
	return t.Scheduler != "" && t.Scheduler != corev1.DefaultSchedulerName && !slices.Contains(p.Config.Names, t.Scheduler)
}

// Feasible returns every node that passes the filters.
func (cycle *CycleState) Feasible() []*cluster.NodeInfo {
	return cycle.search(0, len(cycle.placer.Cluster.Nodes()))
}

// CountFeasible is the length of Feasible.
func (cycle *CycleState) CountFeasible() (count int) {
	if !cycle.plain() {
		return len(cycle.Feasible())
	}
	nodes, free, want := cycle.placer.Cluster.Nodes(), cycle.placer.Cluster.Free(), &cycle.template.Requests
	for i := range free {
		if shortOf(want, &free[i]) == noShortage && (!free[i].Restricted || cycle.Fits(nodes[i])) {
			count++
		}
	}
	cycle.placer.Work += len(nodes) / shortagesPerTest
	return count
}

// Sample returns as many feasible nodes as the scheduler is sure to look at.
// The seed picks where the search starts, so that reservations do not pile up.
func (cycle *CycleState) Sample(seed string) []*cluster.NodeInfo {
	nodes := len(cycle.placer.Cluster.Nodes())
	if nodes <= minSample {
		return cycle.Feasible()
	}
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(seed))
	return cycle.search(int(hash.Sum32()>>1)%nodes, minSample)
}

func (cycle *CycleState) search(start, limit int) []*cluster.NodeInfo {
	nodes, free, want := cycle.placer.Cluster.Nodes(), cycle.placer.Cluster.Free(), &cycle.template.Requests
	var feasible []*cluster.NodeInfo
	seen, plain := 0, cycle.plain()
	for _, span := range [2][2]int{{start, len(nodes)}, {0, start}} {
		for i := span[0]; i < span[1] && len(feasible) < limit; i++ {
			if seen++; shortOf(want, &free[i]) != noShortage || ((!plain || free[i].Restricted) && !cycle.Fits(nodes[i])) {
				continue
			}
			if feasible == nil {
				feasible = make([]*cluster.NodeInfo, 0, limit)
			}
			feasible = append(feasible, nodes[i])
		}
	}
	cycle.placer.Work += seen / shortagesPerTest
	if cycle.DeviceFailure() != "" {
		return nil
	}
	return feasible
}
