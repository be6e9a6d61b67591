package placement

import (
	"cmp"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

const (
	maxScore = 100
	// scoringEffort is how many tests of a filter take as long as scoring one node.
	scoringEffort = 8

	taintWeight        = 3
	nodeAffinityWeight = 2
	spreadWeight       = 2
	podAffinityWeight  = 2
	deviceWeight       = 2
)

// Scored is a feasible node and its total score.
type Scored struct {
	Node  *cluster.NodeInfo
	Score int64
}

// Ranking is feasible nodes with their scores, in no order.
type Ranking []Scored

// Best returns the nodes among which the scheduler picks at random.
func (r Ranking) Best() []*cluster.NodeInfo {
	var best []*cluster.NodeInfo
	top := int64(math.MinInt64)
	for _, scored := range r {
		if scored.Score > top {
			best, top = best[:0], scored.Score
		}
		if scored.Score == top {
			best = append(best, scored.Node)
		}
	}
	return best
}

// Rank scores feasible nodes against each other.
func (cycle *CycleState) Rank(feasible []*cluster.NodeInfo) Ranking {
	if len(feasible) == 0 {
		return nil
	}
	t := cycle.template
	images := cycle.pulledImages()
	ranking := make(Ranking, len(feasible))
	for i, node := range feasible {
		ranking[i] = Scored{node, cycle.allocation(node) + balance(t, node) + images.score(node.Node)}
	}
	cycle.placer.Work += scoringEffort * len(feasible)
	addShare(ranking, -taintWeight, softTaintsOf(t))
	if t.MaxPreference > 0 {
		addShare(ranking, nodeAffinityWeight, t.Preference)
	}
	if cycle.devices != nil && cycle.devices.prioritized {
		cycle.scoreDevices(ranking)
	}
	cycle.scoreSpread(ranking)
	cycle.affinity.score(ranking)
	return ranking
}

// addShare adds each node's raw score as a share of the highest.
func addShare(ranking Ranking, weight int64, raw func(*cluster.Node) int64) {
	var most int64
	var raws []int64 // nil while all are zero, as they mostly are
	for i := range ranking {
		if score := raw(ranking[i].Node.Node); score != 0 {
			if raws == nil {
				raws = make([]int64, len(ranking))
			}
			raws[i], most = score, max(most, score)
		}
	}
	for i := 0; i < len(raws) && most > 0; i++ {
		ranking[i].Score += weight * (maxScore * raws[i] / most)
	}
}

// softTaintsOf is softTaints for a run of nodes. A plan gives most of a cluster the same taint, so it keeps the last answer.
func softTaintsOf(t *cluster.Template) func(*cluster.Node) int64 {
	var last []cluster.Taint
	var count int64
	return func(node *cluster.Node) int64 {
		if len(node.Taints) == 0 {
			return 0
		}
		if !slices.EqualFunc(last, node.Taints, sameTaint) {
			last, count = node.Taints, softTaints(t, node)
		}
		return count
	}
}

func sameTaint(a, b cluster.Taint) bool {
	return a.Key == b.Key && a.Effect == b.Effect && a.Value == b.Value
}

func softTaints(t *cluster.Template, node *cluster.Node) int64 {
	var count int64
	for i := range node.Taints {
		if taint := &node.Taints[i]; taint.Effect == corev1.TaintEffectPreferNoSchedule && !t.Tolerates(taint) {
			count++
		}
	}
	return count
}

// allocation is LeastAllocated, or MostAllocated, over CPU and memory.
func (cycle *CycleState) allocation(node *cluster.NodeInfo) int64 {
	var sum, resources int64
	add := func(requested, capacity int64) {
		if capacity <= 0 {
			return
		}
		share := min(requested, capacity)
		if !cycle.placer.Config.MostAllocated {
			share = capacity - share
		}
		sum += share * maxScore / capacity
		resources++
	}
	add(node.ScoredCPU+cycle.template.ScoredCPU, node.Allocatable.CPU)
	add(node.ScoredMemory+cycle.template.ScoredMemory, node.Allocatable.Memory)
	return sum / max(resources, 1)
}

// relativeBalanceSince is the Kubernetes release that began to score the change
// in a node's balance. The kubelet's version stands in for the scheduler's.
const relativeBalanceSince = 36

// balance favours nodes whose CPU and memory are equally full.
func balance(t *cluster.Template, node *cluster.NodeInfo) int64 {
	if t.Requests.CPU == 0 && t.Requests.Memory == 0 {
		return 0
	}
	evenness := func(cpu, memory int64) int64 {
		if node.Allocatable.CPU <= 0 || node.Allocatable.Memory <= 0 {
			return maxScore
		}
		cpuShare, memoryShare := min(1, float64(cpu)/float64(node.Allocatable.CPU)), min(1, float64(memory)/float64(node.Allocatable.Memory))
		return int64((1 - math.Abs((cpuShare-memoryShare)/2)) * maxScore)
	}
	with := evenness(node.Held.CPU+t.Requests.CPU, node.Held.Memory+t.Requests.Memory)
	if node.Minor < relativeBalanceSince {
		return with
	}
	return maxScore/2 + (maxScore/2+with-evenness(node.Held.CPU, node.Held.Memory))/2
}

// pulledImages is those of the pod's images that some node has.
type pulledImages struct {
	names []string
	// shares is the fraction of nodes that has each, which keeps a rare image from drawing every pod.
	shares     []float64
	containers int64
}

func (cycle *CycleState) pulledImages() pulledImages {
	c := cycle.placer.Cluster
	var images pulledImages
	for _, name := range slices.Concat(cycle.template.InitImages, cycle.template.Images) {
		images.containers++
		if strings.LastIndex(name, ":") <= strings.LastIndex(name, "/") {
			name += ":latest"
		}
		if nodes := c.NodesWithImage(name); nodes > 0 {
			images.names, images.shares = append(images.names, name), append(images.shares, float64(nodes)/float64(len(c.Nodes())))
		}
	}
	return images
}

func (p *pulledImages) score(node *cluster.Node) int64 {
	if len(p.names) == 0 {
		return 0
	}
	const least, mostPerContainer = 23 << 20, 1000 << 20
	var sum int64
	for i, name := range p.names {
		if j, ok := slices.BinarySearchFunc(node.Images, name, func(image cluster.Image, name string) int { return cmp.Compare(image.Name, name) }); ok {
			sum += int64(float64(node.Images[j].Size) * p.shares[i])
		}
	}
	most := mostPerContainer * p.containers
	return maxScore * (min(max(sum, least), most) - least) / (most - least)
}
