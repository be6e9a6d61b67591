package cluster

import (
	"iter"
	"slices"
	"time"
)

// Group is the pods of one template. Selectors are matched once a group, not once a pod.
type Group struct {
	*Template
	Pods []*Pod
}

// Workload is the pods that one controller keeps, across its revisions.
type Workload struct {
	Ref    Ref
	Groups []*Group
}

// Pods yields the workload's pods, reserved ones included. A nil workload has none.
func (w *Workload) Pods() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		if w == nil {
			return
		}
		for _, group := range w.Groups {
			for _, pod := range group.Pods {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// Count counts the workload's pods that match.
func (w *Workload) Count(matches func(*Pod) bool) int {
	n := 0
	for pod := range w.Pods() {
		if matches(pod) {
			n++
		}
	}
	return n
}

type namespace struct {
	pods   table[string, *Pod]
	groups table[*Template, *Group]
	// byLabel has an index for each label key that a selector has asked for. Most keys are never asked for.
	byLabel map[string]*labelIndex
	// affine holds the groups whose pod affinity stays in the namespace.
	affine []*Group
	// claiming holds the groups that may use devices.
	claiming []*Group
}

func newNamespace() *namespace {
	return &namespace{
		pods:    newTable(func(pod *Pod) string { return pod.Name }),
		groups:  newTable(func(group *Group) *Template { return group.Template }),
		byLabel: map[string]*labelIndex{},
	}
}

// Pod returns a pod, or nil.
func (c *Cluster) Pod(namespace, name string) *Pod {
	if ns := c.namespaces[namespace]; ns != nil {
		return ns.pods.get(name)
	}
	return nil
}

// Current returns the model's version of a pod, or nil when it is gone or another has its name.
func (c *Cluster) Current(pod *Pod) *Pod {
	if current := c.Pod(pod.Namespace, pod.Name); current != nil && current.UID == pod.UID {
		return current
	}
	return nil
}

// Pods yields every pod but the reserved ones, in no order.
func (c *Cluster) Pods() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for _, ns := range c.namespaces {
			for pod := range ns.pods.all() {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// PodCount counts what Pods yields.
func (c *Cluster) PodCount() int {
	count := 0
	for _, ns := range c.namespaces {
		count += ns.pods.count
	}
	return count
}

// Workload returns a workload that has pods, or nil.
func (c *Cluster) Workload(ref Ref) *Workload { return c.workloads.get(ref) }

// Workloads returns the workloads by name. The caller must not change the slice.
func (c *Cluster) Workloads() []*Workload {
	if c.sortedWorkloads == nil {
		c.sortedWorkloads = slices.AppendSeq(make([]*Workload, 0, c.workloads.count), c.workloads.all())
		slices.SortFunc(c.sortedWorkloads, func(a, b *Workload) int { return a.Ref.Compare(b.Ref) })
	}
	return c.sortedWorkloads
}

// Namesake returns a workload that has pods and the name and kind of ref, or nil. A kind without an API group matches any group.
func (c *Cluster) Namesake(ref Ref) *Workload {
	all := c.Workloads()
	i, _ := slices.BinarySearchFunc(all, ref, func(w *Workload, ref Ref) int { return w.Ref.Compare(ref) })
	// A kind with a group sorts right after its bare name.
	if i < len(all) && all[i].Ref.String() == ref.String() {
		return all[i]
	}
	return nil
}

func (c *Cluster) putPod(pod *Pod, seen time.Time) {
	old := c.Pod(pod.Namespace, pod.Name)
	if old != nil && old.UID != pod.UID {
		c.removePod(old)
		old = nil
	}
	_, evicting := c.evicting[pod.UID]
	_, surging := c.surging[pod.UID]
	if surging = !evicting && (surging || pod.Marks.Has(MarkDetached)); evicting != pod.Evicting || surging != pod.Surging {
		pod = pod.With(func(p *Pod) { p.Evicting, p.Surging = evicting, surging })
	}
	if pod.Detail.Unknown != "" {
		detail := *pod.Detail
		detail.UnknownSince = StampOf(began(detail.UnknownSince.Time(), seen))
		if old != nil && old.Detail.Unknown != "" {
			detail.UnknownSince = old.Detail.UnknownSince
		}
		pod = pod.With(func(p *Pod) { p.Detail = &detail })
	}
	if answers := pod.Detail.Answers; answers != nil {
		var before *Answers
		if old != nil {
			before = old.Detail.Answers
		}
		if dated := answers.dated(before, seen); dated != answers {
			pod = pod.With(func(p *Pod) { p.SetAnswers(dated) })
		}
	}
	if old != nil && old.equal(pod) {
		return
	}
	c.swap(old, pod)
	c.namespaces[pod.Namespace].pods.put(pod)
	change := Change{New: pod}
	if old != nil {
		change.Old = old
	}
	c.record(change)
}

func (c *Cluster) removePod(pod *Pod) {
	c.namespaces[pod.Namespace].pods.remove(pod.Name)
	delete(c.evicting, pod.UID)
	delete(c.surging, pod.UID)
	c.swap(pod, nil)
	c.record(Change{Old: pod})
}

// swap replaces one pod by another in the node and group indexes. Either may be nil.
func (c *Cluster) swap(old, pod *Pod) {
	// Adding first keeps a group, workload and namespace alive through the swap.
	if pod != nil {
		info, group := c.infoFor(pod.NodeName), c.groupFor(pod.Template)
		info.Pods, group.Pods = append(info.Pods, pod), append(group.Pods, pod)
		c.countPod(info, pod, 1)
	}
	if old != nil {
		info, group := c.infoFor(old.NodeName), c.groupFor(old.Template)
		info.Pods, group.Pods = without(info.Pods, old), without(group.Pods, old)
		c.countPod(info, old, -1)
		c.pruneInfo(old.NodeName, info)
		if len(group.Pods) == 0 {
			c.dropGroup(group)
		}
	}
}

func (c *Cluster) countPod(info *NodeInfo, pod *Pod, sign int64) {
	c.countOutage(info, -1)
	info.count(pod, sign)
	c.updateFree(info)
	c.journal.add(pod, int(sign))
	c.countOutage(info, 1)
	if pod.MayUseDevices() {
		c.devices.countPod(pod, int(sign))
	}
}

func (c *Cluster) groupFor(t *Template) *Group {
	ns := c.namespaces[t.Namespace]
	if ns == nil {
		ns = newNamespace()
		c.namespaces[t.Namespace] = ns
	}
	group := ns.groups.get(t)
	if group != nil {
		return group
	}
	group = &Group{Template: t}
	ns.groups.put(group)
	if c.Workload(t.Workload) == nil {
		c.workloads.put(&Workload{Ref: t.Workload})
		c.sortedWorkloads = nil
	}
	c.reindex(ns, group, with)
	for i := range t.Spread {
		c.spreading.add(t.Namespace, t.Spread[i].Selector, group)
	}
	return group
}

func (c *Cluster) dropGroup(group *Group) {
	ns := c.namespaces[group.Namespace]
	ns.groups.remove(group.Template)
	c.reindex(ns, group, without)
	for i := range group.Spread {
		c.spreading.remove(group.Namespace, group.Spread[i].Selector, group)
	}
	if len(c.Workload(group.Workload).Groups) == 0 {
		c.workloads.remove(group.Workload)
		c.sortedWorkloads = nil
	}
	if ns.groups.count == 0 {
		delete(c.namespaces, group.Namespace)
	}
}

// reindex applies edit, which adds or removes the group, to every list that it belongs in.
func (c *Cluster) reindex(ns *namespace, group *Group, edit func([]*Group, *Group) []*Group) {
	workload := c.Workload(group.Workload)
	workload.Groups = edit(workload.Groups, group)
	for key, value := range group.Labels.All() {
		if index := ns.byLabel[key]; index != nil {
			index.edit(value, group, edit)
		}
	}
	if group.MayUseDevices() {
		ns.claiming = edit(ns.claiming, group)
	}
	if group.reachesOut(group.Namespace) {
		c.reaching = edit(c.reaching, group)
	} else if len(group.Terms) > 0 {
		ns.affine = edit(ns.affine, group)
	}
}
