package cluster

import (
	"cmp"
	"iter"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Cluster is the model.
type Cluster struct {
	nodes map[string]*NodeInfo
	// sorted holds the nodes that exist, by name.
	sorted      []*NodeInfo
	unscheduled *NodeInfo
	domains     map[string][]Domain
	images      map[string]int
	// notReady counts unready nodes that have movable pods; parked, those that have none.
	notReady, parked int

	namespaces      map[string]*namespace
	workloads       table[Ref, *Workload]
	sortedWorkloads []*Workload
	// reaching holds the groups whose pod affinity looks into other namespaces.
	reaching []*Group

	// others holds every kind but pods and nodes, by kind and namespace, then by name.
	others   map[Ref]*table[string, Object]
	devices  *deviceIndex
	budgets  selectorIndex[*Budget]
	services selectorIndex[*Service]
	// spreading holds each group under the selectors of its spread constraints.
	spreading selectorIndex[*Group]

	columns columns
	journal journal
	running map[any]*runningCount

	evicting, surging map[types.UID]struct{}
	// assumed maps a reservation to the pending pod that it stands for, once that exists.
	assumed map[*Pod]types.UID
	loaded  bool
	version uint64
	changes []Change
}

// New returns an empty model. Until Loaded is called it records no changes.
func New() *Cluster {
	return &Cluster{
		nodes:       map[string]*NodeInfo{},
		unscheduled: &NodeInfo{},
		domains:     map[string][]Domain{},
		images:      map[string]int{},
		namespaces:  map[string]*namespace{},
		workloads:   newTable(func(w *Workload) Ref { return w.Ref }),
		others:      map[Ref]*table[string, Object]{},
		devices:     &deviceIndex{},
		budgets:     selectorIndex[*Budget]{},
		services:    selectorIndex[*Service]{},
		spreading:   selectorIndex[*Group]{},
		columns:     columns{topologies: map[string]*Topology{}},
		journal:     journal{first: 1},
		running:     map[any]*runningCount{},
		assumed:     map[*Pod]types.UID{},
		evicting:    map[types.UID]struct{}{},
		surging:     map[types.UID]struct{}{},
	}
}

// Loaded ends the initial load: from here on, updates are news.
func (c *Cluster) Loaded() { c.loaded = true }

// Apply takes in an update. A state that carries no timestamp of its own is
// dated seen; the zero time makes it old enough for anything.
func (c *Cluster) Apply(u Update, seen time.Time) {
	switch u := u.(type) {
	case *Pod:
		c.putPod(u, seen)
	case *Node:
		c.putNode(u, seen)
	case Object:
		c.putOther(u)
	case Deleted:
		c.remove(u.Object)
	case Listed:
		var gone []Ref
		for object := range c.all(u.Kind) {
			if !u.Has(object.Ref()) {
				gone = append(gone, object.Ref())
			}
		}
		slices.SortFunc(gone, Ref.Compare)
		for _, ref := range gone {
			c.remove(ref)
		}
	}
}

// TakeChanges returns what has changed since the last call.
func (c *Cluster) TakeChanges() []Change {
	changes := c.changes
	c.changes = nil
	return changes
}

// HasChanges reports whether TakeChanges would return any.
func (c *Cluster) HasChanges() bool { return len(c.changes) > 0 }

// Version rises with every change but a what-if.
func (c *Cluster) Version() uint64 { return c.version }

func (c *Cluster) record(change Change) {
	c.version++
	if c.loaded {
		c.changes = append(c.changes, change)
	}
}

func (c *Cluster) putOther(object Object) {
	ref := object.Ref()
	shelf := Ref{Kind: ref.Kind, Namespace: ref.Namespace}
	old := c.others[shelf].get(ref.Name)
	if reflect.DeepEqual(old, object) {
		return
	}
	if c.others[shelf] == nil {
		c.others[shelf] = new(newTable(func(object Object) string { return object.Ref().Name }))
	}
	c.others[shelf].put(object)
	c.changeOther(Change{old, object})
}

func (c *Cluster) changeOther(change Change) {
	c.indexDevices(change)
	c.indexSelectors(change)
	switch cmp.Or(change.New, change.Old).(type) {
	case *Budget, *Owner: // these change with every move, and placement reads neither
	default:
		c.journal.restart()
	}
	c.record(change)
}

func (c *Cluster) remove(ref Ref) {
	switch ref.Kind {
	case KindPod:
		if pod := c.Pod(ref.Namespace, ref.Name); pod != nil {
			c.removePod(pod)
		}
	case KindNode:
		if info := c.Node(ref.Name); info != nil {
			c.record(Change{Old: info.Node})
			c.setNode(ref.Name, nil)
		}
	default:
		shelf := Ref{Kind: ref.Kind, Namespace: ref.Namespace}
		if old := c.others[shelf].get(ref.Name); old != nil {
			if c.others[shelf].remove(ref.Name); c.others[shelf].count == 0 {
				delete(c.others, shelf)
			}
			c.changeOther(Change{Old: old})
		}
	}
}

// all yields the objects of a kind, or of every kind when it is empty.
func (c *Cluster) all(kind Kind) iter.Seq[Object] {
	wanted := func(k Kind) bool { return kind == "" || kind == k }
	return func(yield func(Object) bool) {
		for shelf, objects := range c.others {
			if wanted(shelf.Kind) {
				for object := range objects.all() {
					if !yield(object) {
						return
					}
				}
			}
		}
		if wanted(KindNode) {
			for _, info := range c.sorted {
				if !yield(info.Node) {
					return
				}
			}
		}
		if wanted(KindPod) {
			for pod := range c.Pods() {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// Clone returns a loaded model of the same objects, without Reseat's own marks and reservations.
func (c *Cluster) Clone() *Cluster {
	clone := New()
	for object := range c.all("") {
		if node, ok := object.(*Node); ok {
			clone.setNode(node.Name, node.With(func(n *Node) { n.PlanTaint = "" }))
		} else {
			clone.Apply(object, time.Time{})
		}
	}
	clone.Loaded()
	return clone
}

// Find returns the object of the given type, kind and name, or nil. It does not find pods and nodes.
func Find[T Object](c *Cluster, kind Kind, namespace, name string) T {
	object, _ := c.others[Ref{Kind: kind, Namespace: namespace}].get(name).(T)
	return object
}

// In yields the objects of a kind in a namespace, in no order.
func In[T Object](c *Cluster, kind Kind, namespace string) iter.Seq[T] {
	return func(yield func(T) bool) {
		for object := range c.others[Ref{Kind: kind, Namespace: namespace}].all() {
			if typed, ok := object.(T); ok && !yield(typed) {
				return
			}
		}
	}
}

// Readable reports whether the model knows the objects of a kind.
func (c *Cluster) Readable(kind Kind) bool {
	return Find[*Unreadable](c, KindUnreadable, "", string(kind)) == nil
}

// Owner returns a workload's controller, or nil where it is absent or cannot be read.
func (c *Cluster) Owner(workload Ref) *Owner {
	return Find[*Owner](c, workload.Kind, workload.Namespace, workload.Name)
}

// Budgets returns the PodDisruptionBudgets that select a template, by name.
func (c *Cluster) Budgets(t *Template) []*Budget {
	var budgets []*Budget
	for budget := range c.budgets.candidates(t) {
		if budget.Selector.Matches(t.Labels) {
			budgets = append(budgets, budget)
		}
	}
	slices.SortFunc(budgets, func(a, b *Budget) int { return cmp.Compare(a.Name, b.Name) })
	return budgets
}

// without removes an item and does not keep the order.
func without[T comparable](items []T, item T) []T {
	i := slices.Index(items, item)
	if i < 0 {
		return items
	}
	last := len(items) - 1
	items[i] = items[last]
	clear(items[last:])
	return items[:last]
}
