package cluster

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Domain is the nodes that share one value of a topology label.
type Domain struct {
	Value string
	Nodes []*NodeInfo
}

// Node returns a node that exists, or nil.
func (c *Cluster) Node(name string) *NodeInfo {
	if info := c.nodes[name]; info != nil && info.Node != nil {
		return info
	}
	return nil
}

// Nodes returns the nodes by name. The caller must not change the slice.
func (c *Cluster) Nodes() []*NodeInfo { return c.sorted }

// PodsOn returns the pods bound to a node name; for the empty name, those that have no node.
func (c *Cluster) PodsOn(name string) []*Pod {
	if name == "" {
		return c.unscheduled.Pods
	}
	if info := c.nodes[name]; info != nil {
		return info.Pods
	}
	return nil
}

// Outage counts the nodes in service (Ready, or with movable pods), and those of them that are NotReady.
func (c *Cluster) Outage() (notReady, inService int) { return c.notReady, len(c.sorted) - c.parked }

// NodesWithImage counts the nodes that have pulled an image.
func (c *Cluster) NodesWithImage(name string) int { return c.images[name] }

// Domains groups the nodes that have a label by its value.
func (c *Cluster) Domains(key string) []Domain {
	domains, ok := c.domains[key]
	if ok {
		return domains
	}
	position := map[string]int{}
	for _, info := range c.sorted {
		value, ok := info.Labels[key]
		if !ok {
			continue
		}
		if _, ok := position[value]; !ok {
			position[value] = len(domains)
			domains = append(domains, Domain{Value: value})
		}
		domain := &domains[position[value]]
		domain.Nodes = append(domain.Nodes, info)
	}
	c.domains[key] = domains
	return domains
}

func (c *Cluster) putNode(in *Node, seen time.Time) {
	var old *Node
	if info := c.Node(in.Name); info != nil {
		old = info.Node
	}
	node := in.With(func(n *Node) {
		if n.PlanTaint = ""; old != nil {
			n.PlanTaint = old.PlanTaint
		}
	})
	if old != nil && old.equal(node) {
		return
	}
	c.date(node, old, seen)
	c.replaceNode(old, node)
}

func (c *Cluster) replaceNode(old, node *Node) {
	c.setNode(node.Name, node)
	change := Change{New: node}
	if old != nil {
		change.Old = old
	}
	c.record(change)
}

// date gives each state of the node the time at which it began.
func (c *Cluster) date(node, old *Node, seen time.Time) {
	for i := range node.Taints {
		taint := &node.Taints[i]
		taint.Since = began(taint.Since, seen)
		if old != nil {
			if known := old.sameTaint(taint); known != nil {
				taint.Since = known.Since
			}
		}
	}
	node.ConditionSince = began(node.ConditionSince, seen)
	node.AvailableSince = node.ConditionSince
	if old == nil {
		node.Answers = node.Answers.dated(nil, seen)
		return
	}
	node.Answers = node.Answers.dated(old.Answers, seen)
	if old.sameCondition(node) {
		node.ConditionSince, node.AvailableSince = old.ConditionSince, seen
	}
	if old.Available() {
		node.AvailableSince = old.AvailableSince
	}
	if node.ChangedAt = old.ChangedAt; !old.sameShape(node) {
		node.ChangedAt = seen
	}
}

// began prefers an object's own timestamp, unless a fast clock put it in the future.
func began(own, seen time.Time) time.Time {
	if own.IsZero() || (!seen.IsZero() && own.After(seen)) {
		return seen
	}
	return own
}

// setNode puts a node, or nil for none, under a name and keeps the indexes in step.
func (c *Cluster) setNode(name string, node *Node) {
	info := c.infoFor(name)
	old := info.Node
	if old == nil || node == nil {
		i, _ := slices.BinarySearchFunc(c.sorted, name, func(n *NodeInfo, name string) int { return cmp.Compare(n.Name, name) })
		if c.columns.free = nil; node != nil {
			c.sorted = slices.Insert(c.sorted, i, info)
		} else {
			c.sorted = slices.Delete(c.sorted, i, i+1)
		}
	}
	if old == nil || node == nil || !maps.Equal(old.Labels, node.Labels) {
		clear(c.domains)
		clear(c.columns.topologies)
	}
	c.countImages(old, -1)
	c.countImages(node, 1)
	c.countOutage(info, -1)
	c.devices.adopt(node)
	c.setInfo(info, node)
	c.countOutage(info, 1)
	c.pruneInfo(name, info)
}

func (c *Cluster) setInfo(info *NodeInfo, node *Node) {
	info.Node = node
	c.updateFree(info)
	c.journal.restart()
}

func (c *Cluster) infoFor(name string) *NodeInfo {
	if name == "" {
		return c.unscheduled
	}
	info := c.nodes[name]
	if info == nil {
		info = &NodeInfo{}
		c.nodes[name] = info
	}
	return info
}

func (c *Cluster) pruneInfo(name string, info *NodeInfo) {
	if info.Node == nil && len(info.Pods) == 0 {
		delete(c.nodes, name)
	}
}

func (c *Cluster) countImages(node *Node, sign int) {
	if node == nil {
		return
	}
	for _, image := range node.Images {
		if c.images[image.Name] += sign; c.images[image.Name] == 0 {
			delete(c.images, image.Name)
		}
	}
}

func (c *Cluster) countOutage(info *NodeInfo, sign int) {
	switch {
	case info.Node == nil || info.Ready():
	case info.MovablePods > 0:
		c.notReady += sign
	default:
		c.parked += sign
	}
}
