package cluster

// columns holds what a scan of all nodes reads, in the order of Nodes. A scan of the
// nodes themselves spends its time on cache misses and on hashing labels.
type columns struct {
	// free is nil until it is asked for, and again once a node has come or gone.
	free       []Free
	topologies map[string]*Topology
}

// Free is the room that the scheduler sees left on a node.
type Free struct {
	CPU, Memory, Pods int64
	// Restricted is set when the node is cordoned or has a taint.
	Restricted bool
}

func (n *NodeInfo) free() Free {
	have, held := &n.Allocatable, &n.Held
	return Free{have.CPU - held.CPU, have.Memory - held.Memory, have.Pods - held.Pods, n.Unschedulable || len(n.Taints) > 0}
}

// Free returns the room of each of Nodes. The caller must not change the slice.
func (c *Cluster) Free() []Free {
	if c.columns.free == nil {
		c.columns.free = make([]Free, len(c.sorted))
		for i, info := range c.sorted {
			info.position, c.columns.free[i] = i, info.free()
		}
	}
	return c.columns.free
}

// Position is the node's index in Nodes.
func (c *Cluster) Position(node *NodeInfo) int {
	c.Free()
	return node.position
}

func (c *Cluster) updateFree(info *NodeInfo) {
	if c.columns.free != nil && info.Node != nil {
		c.columns.free[info.position] = info.free()
	}
}

// Topology numbers the domains of one label. It holds until a node comes, goes or is relabelled.
type Topology struct {
	byPosition []int32
	byValue    map[string]int32
}

// Topology returns the numbering of a label's domains, which is that of Domains.
func (c *Cluster) Topology(key string) *Topology {
	if t := c.columns.topologies[key]; t != nil {
		return t
	}
	t := &Topology{byPosition: make([]int32, len(c.Free())), byValue: map[string]int32{}}
	for i := range t.byPosition {
		t.byPosition[i] = -1
	}
	for i, domain := range c.Domains(key) {
		t.byValue[domain.Value] = int32(i)
		for _, info := range domain.Nodes {
			t.byPosition[info.position] = int32(i)
		}
	}
	c.columns.topologies[key] = t
	return t
}

// Of is the number of the node's domain, or -1 if it lacks the label.
func (t *Topology) Of(node *NodeInfo) int { return int(t.byPosition[node.position]) }

// Find is the number of the domain that has the value, or -1.
func (t *Topology) Find(value string) int {
	if i, ok := t.byValue[value]; ok {
		return int(i)
	}
	return -1
}

// Len counts the domains.
func (t *Topology) Len() int { return len(t.byValue) }

// Numbered turns counts by the label's value into counts by the domain's number.
func (t *Topology) Numbered(counts map[string]int) []int32 {
	numbered := make([]int32, t.Len())
	for value, count := range counts {
		if i := t.Find(value); i >= 0 {
			numbered[i] = int32(count)
		}
	}
	return numbered
}
