package planner

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// dimensions lists the resources that a search counts: four that every node has, and the extended ones that are in use.
type dimensions []corev1.ResourceName

// The indexes of the first four.
const (
	cpu = iota
	memory
	storage
	podCount
	firstExtended
)

// dimensionsOf leaves devices to the filters, which see every move before it is planned.
func dimensionsOf(c *cluster.Cluster, also []cluster.Amount) dimensions {
	var extended dimensions
	add := func(amounts []cluster.Amount) {
		for _, amount := range amounts {
			if amount.Value > 0 && !slices.Contains(extended, amount.Name) && !c.DeviceBacked(amount.Name) {
				extended = append(extended, amount.Name)
			}
		}
	}
	add(also)
	for _, node := range c.Nodes() {
		add(node.Held.Extended)
	}
	slices.Sort(extended)
	return append(dimensions{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage, corev1.ResourcePods}, extended...)
}

// amounts has one number for each dimension.
type amounts []int64

func (d dimensions) of(r *cluster.Resources) amounts {
	a := make(amounts, len(d))
	for i, name := range d {
		a[i] = r.Get(name)
	}
	return a
}

func (a amounts) add(other amounts, sign int64) {
	for i := range a {
		a[i] += sign * other[i]
	}
}

// covers is the scheduler's test, which passes over a resource that is not asked for.
func (a amounts) covers(want amounts) bool {
	for i, w := range want {
		if w > 0 && w > a[i] {
			return false
		}
	}
	return true
}

// shareOf is the largest part that the amounts are of a whole.
func (a amounts) shareOf(whole amounts) (largest float64) {
	for i, size := range whole {
		if size > 0 {
			largest = max(largest, float64(a[i])/float64(size))
		}
	}
	return largest
}

// bin is a node as a search sees it. It goes by name, since the model may change between steps.
type bin struct {
	name string
	// size is the allocatable, and free what may still be filled.
	size, free amounts
	// open is set while the node may take pods.
	open bool
	// going is set while its own pods are to leave.
	going    bool
	arrivals []*item
}

func newBin(d dimensions, node *cluster.NodeInfo, fillTo cluster.Percentages) *bin {
	b := &bin{name: node.Name, size: d.of(&node.Allocatable), free: make(amounts, len(d))}
	for i, name := range d {
		b.free[i] = fillTo.Of(node.Node, name) - node.Held.Get(name)
	}
	return b
}

// left is the share of a dimension that would be free with the amounts added.
func (b *bin) left(want amounts, i int) float64 {
	if b.size[i] <= 0 {
		return 0
	}
	return float64(b.free[i]-want[i]) / float64(b.size[i])
}

// item is a pod that may move.
type item struct {
	pod  *cluster.Pod
	want amounts
	// share is the largest part that it wants of any of the cluster's resources.
	share    float64
	steered  bool
	from, to *bin
	// crowds is set when to has a replica already, or is worse by the pod's own preferences.
	crowds bool
}

// largestFirst places a pod while there is most room for it.
func largestFirst(a, b *cluster.Pod) int {
	x, y := &a.Requests, &b.Requests
	return cmp.Or(cmp.Compare(extendedSum(y), extendedSum(x)), cmp.Compare(y.CPU, x.CPU), cmp.Compare(y.Memory, x.Memory))
}

func extendedSum(r *cluster.Resources) (sum int64) {
	for _, amount := range r.Extended {
		sum += amount.Value
	}
	return sum
}

// fit scores a node for a pod. Lower is better.
type fit func(b *bin, want amounts) float64

// tightest leaves the least room, which keeps the large gaps whole.
func tightest(b *bin, want amounts) float64 {
	return b.left(want, cpu) + b.left(want, memory) + b.extendedLeft(want)
}

// evenest keeps a node's CPU and memory equally full, so that neither is stranded when the other runs out.
func evenest(b *bin, want amounts) float64 {
	x, y := b.left(want, cpu), b.left(want, memory)
	if want[cpu] == 0 || want[memory] == 0 {
		return tightest(b, want)
	}
	return math.Abs(x-y) + (x+y)/1000 + b.extendedLeft(want)
}

func (b *bin) extendedLeft(want amounts) (sum float64) {
	for i := firstExtended; i < len(want); i++ {
		sum += b.left(want, i)
	}
	return sum
}

// leastAllocated and mostAllocated stand for the scheduler's resource scores, with its balanced allocation.
func leastAllocated(b *bin, want amounts) float64 {
	x, y := b.left(want, cpu), b.left(want, memory)
	return math.Abs(x-y) - x - y
}

func mostAllocated(b *bin, want amounts) float64 {
	x, y := b.left(want, cpu), b.left(want, memory)
	return math.Abs(x-y) + x + y
}
