package cluster

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// adopt starts a kubelet for a node that has none, as one from kubectl.
func (s *kubelets) adopt(node *corev1.Node) {
	s.adding.Lock()
	defer s.adding.Unlock()
	if k, err := s.get(node.Name); err == nil && k.uid == node.UID {
		return
	}
	k := s.newKubelet(node, true)
	k.registers = s.version
	k.contradicted <- struct{}{} // its first status is due at once
	s.add(k)
}

// register fills in what a kubelet reports of its machine, and keeps all that the node's author wrote.
func register(node *corev1.Node, version string) {
	status, capacity := &node.Status, corev1.ResourceList{}
	maps.Copy(capacity, status.Allocatable)
	maps.Copy(capacity, status.Capacity)
	usual := Node{Name: node.Name, Labels: node.Labels, Allocatable: capacity}.object(version)
	allocatable := maps.Clone(usual.Status.Capacity)
	maps.Copy(allocatable, status.Allocatable)
	node.Labels, status.Capacity, status.Allocatable = usual.Labels, usual.Status.Capacity, allocatable

	info := &status.NodeInfo
	info.KubeletVersion = cmp.Or(info.KubeletVersion, version)
	info.OperatingSystem = cmp.Or(info.OperatingSystem, usual.Status.NodeInfo.OperatingSystem)
	info.Architecture = cmp.Or(info.Architecture, usual.Status.NodeInfo.Architecture)
	for _, condition := range usual.Status.Conditions {
		// One with no time would have Reseat take the node for an old one.
		switch i := slices.IndexFunc(status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == condition.Type }); {
		case i < 0:
			status.Conditions = append(status.Conditions, condition)
		case status.Conditions[i].LastTransitionTime.IsZero():
			status.Conditions[i].LastTransitionTime = condition.LastTransitionTime
		}
	}
}
