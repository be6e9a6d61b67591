package placement

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/reseat/reseat/internal/cluster"
)

const (
	// maxSteps bounds the search on one node. The scheduler has a time-out instead, which would not give the same answer twice.
	maxSteps = 5000
	// What a run of the allocator, one of its steps, an answer from memory and each taken device count as, in tests of a filter.
	runEffort, stepEffort, recallEffort, takenEffort = 1200, 30, 40, 5

	maxAnswers     = 10_000
	maxExpressions = 100
)

// features holds those that Kubernetes 1.37 has on by default. A server that has one off drops its fields.
var features = structured.Features{
	AdminAccess: true, PrioritizedList: true, PartitionableDevices: true, DeviceTaints: true,
	DeviceBindingAndStatus: true, ConsumableCapacity: true, FractionalCapacityRange: true,
}

var errTooCostly = fmt.Errorf("the search takes more than %d steps", maxSteps)

// allocator runs the scheduler's own allocator, and remembers its answers until the supply of devices changes.
type allocator struct {
	cluster *cluster.Cluster
	// expressions is nil until the first run, as a CEL environment is large.
	expressions *cel.Cache

	supply  uint64
	answers map[question]*answer
	// shared holds the decoded slices that are not one node's.
	shared map[*cluster.ResourceSlice]*resourcev1.ResourceSlice
	// everywhere is what assumedFor found in the whole cluster, at the version everywhereAt.
	everywhere   *assumed
	everywhereAt uint64
}

// attempt is claims to allocate together on a node.
type attempt struct {
	node   *cluster.Node
	pools  []cluster.DevicePool
	taken  []*cluster.AllocatedDevice
	claims []deviceClaim
	// ignoreTaints is for finding out whether a taint is what is in the way.
	ignoreTaints bool
}

// question is an attempt in comparable form.
type question struct {
	node *corev1.Node
	// digest covers the claims and what is taken, which in a shared pool may be thousands of devices.
	digest       [sha256.Size]byte
	ignoreTaints bool
}

// answer has an allocation for each claim, or none.
type answer struct {
	allocations []*cluster.Allocation
	err         error
}

func (p *Placer) devices() *allocator {
	if p.allocator == nil || p.allocator.cluster != p.Cluster {
		p.allocator = &allocator{cluster: p.Cluster}
	}
	a := p.allocator
	if supply := p.Cluster.DeviceVersions().Supply; a.answers == nil || supply != a.supply || len(a.answers) >= maxAnswers {
		a.supply, a.answers, a.shared = supply, map[question]*answer{}, map[*cluster.ResourceSlice]*resourcev1.ResourceSlice{}
	}
	return a
}

func (p *Placer) allocate(try attempt) *answer {
	a, q := p.devices(), try.question()
	p.Work += recallEffort + takenEffort*len(try.taken)
	found := a.answers[q]
	if found == nil {
		limit := &stepLimit{Context: logr.NewContext(context.Background(), logr.Discard())}
		found = a.run(limit, try)
		a.answers[q] = found
		p.Work += runEffort + stepEffort*limit.steps
	}
	return found
}

func (try attempt) question() question {
	taken := make([]string, len(try.taken))
	for i, device := range try.taken {
		taken[i] = device.Pool.Driver + " " + device.Pool.Name + " " + device.Name
		if device.Shared {
			taken[i] += " shared"
			for _, name := range slices.Sorted(maps.Keys(device.Consumed)) {
				taken[i] += " " + string(name) + "=" + new(device.Consumed[name]).String()
			}
		}
	}
	slices.Sort(taken)
	text := []byte(strings.Join(taken, ","))
	for _, claim := range try.claims {
		text = fmt.Appendf(text, ";%s %d %s", claim.name, len(claim.requests), claim.requests)
	}
	return question{try.node.API(), sha256.Sum256(text), try.ignoreTaints}
}

func (a *allocator) run(ctx context.Context, try attempt) *answer {
	if a.expressions == nil {
		a.expressions = cel.NewCache(maxExpressions, cel.Features{EnableConsumableCapacity: true})
	}
	claims := make([]*resourcev1.ResourceClaim, len(try.claims))
	for i, claim := range try.claims {
		claims[i] = &resourcev1.ResourceClaim{Spec: resourcev1.ResourceClaimSpec{Devices: claim.requests.API()}}
		claims[i].Name = claim.name
	}
	enabled := features
	enabled.DeviceTaints = !try.ignoreTaints
	search, err := structured.NewAllocator(ctx, enabled, stateOf(try.taken), classLister{a.cluster}, a.slicesOf(try.pools), a.expressions)
	if err != nil {
		return &answer{err: err}
	}
	results, err := search.Allocate(ctx, try.node.API(), claims)
	found := &answer{err: err}
	for i := range results {
		found.allocations = append(found.allocations, cluster.NewAllocation(&results[i]))
	}
	return found
}

func stateOf(taken []*cluster.AllocatedDevice) structured.AllocatedState {
	state := structured.AllocatedState{
		AllocatedDevices: sets.New[structured.DeviceID](), AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
		AggregatedCapacity: structured.NewConsumedCapacityCollection(),
	}
	for _, device := range taken {
		id := structured.MakeDeviceID(device.Pool.Driver, device.Pool.Name, device.Name)
		if !device.Shared {
			state.AllocatedDevices.Insert(id)
			continue
		}
		state.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(id, nil))
		state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, device.Consumed))
	}
	return state
}

// slicesOf returns the pools' slices by name, with the taints that rules add.
func (a *allocator) slicesOf(pools []cluster.DevicePool) (all []*resourcev1.ResourceSlice) {
	rules := slices.SortedFunc(cluster.In[*cluster.DeviceTaintRule](a.cluster, cluster.KindDeviceTaintRule, ""),
		func(a, b *cluster.DeviceTaintRule) int { return cmp.Compare(a.Name, b.Name) })
	for _, pool := range pools {
		for _, slice := range a.cluster.SlicesOf(pool) {
			decoded := a.shared[slice]
			if decoded == nil {
				decoded = withTaints(slice, rules)
			}
			if all = append(all, decoded); slice.Node == "" {
				a.shared[slice] = decoded
			}
		}
	}
	slices.SortFunc(all, func(a, b *resourcev1.ResourceSlice) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

func withTaints(slice *cluster.ResourceSlice, rules []*cluster.DeviceTaintRule) *resourcev1.ResourceSlice {
	decoded := slice.API()
	for _, rule := range rules {
		for i := range decoded.Spec.Devices {
			if device := &decoded.Spec.Devices[i]; rule.Selects(slice.Pool, device.Name) {
				device.Taints = append(device.Taints, rule.Taint)
			}
		}
	}
	return decoded
}

// stepLimit is a context that ends after a number of steps. The allocator asks for Err once in each.
type stepLimit struct {
	context.Context
	steps int
}

func (l *stepLimit) Err() error {
	if l.steps++; l.steps > maxSteps {
		return errTooCostly
	}
	return nil
}

// classLister implements structured.DeviceClassLister.
type classLister struct{ cluster *cluster.Cluster }

func (l classLister) Get(name string) (*resourcev1.DeviceClass, error) {
	class := cluster.Find[*cluster.DeviceClass](l.cluster, cluster.KindDeviceClass, "", name)
	if class == nil {
		return nil, errors.New("it does not exist")
	}
	found := &resourcev1.DeviceClass{Spec: resourcev1.DeviceClassSpec{Selectors: class.Selectors}}
	found.Name = name
	return found, nil
}

// List is not called by the allocator.
func (classLister) List() ([]*resourcev1.DeviceClass, error) { return nil, errors.ErrUnsupported }
