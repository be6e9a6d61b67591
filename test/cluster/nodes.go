package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Node describes a node to add.
type Node struct {
	Name string
	// Labels are laid over the hostname, os (linux) and arch (amd64) labels.
	Labels map[string]string
	Taints []corev1.Taint
	// Allocatable is laid over 4 CPUs, 16Gi of memory, 100Gi of storage and 110 pods.
	Allocatable corev1.ResourceList
	// NotReady registers the node with Ready false, until SetNodeReady.
	NotReady bool
}

// AddNode registers a node and starts its kubelet. For a Ready node it returns once pods can be scheduled there.
func (c *Cluster) AddNode(ctx context.Context, spec Node) error {
	c.kubelets.adding.RLock()
	node, err := c.Client.CoreV1().Nodes().Create(ctx, spec.object(c.Version), metav1.CreateOptions{})
	if err == nil && !c.options.NoKubelets {
		c.kubelets.add(c.kubelets.newKubelet(node, !spec.NotReady))
	}
	c.kubelets.adding.RUnlock()
	if err != nil {
		return fmt.Errorf("adding node %s: %w", spec.Name, err)
	}
	if spec.NotReady {
		return nil
	}
	return c.awaitUntainted(ctx, spec.Name)
}

// StopKubelet silences a node, as a power cut does: no heartbeat, and none of its pods starts or finishes terminating.
func (c *Cluster) StopKubelet(name string) error {
	k, err := c.kubelets.get(name)
	if err != nil {
		return err
	}
	k.stop()
	return nil
}

// StartKubelet undoes StopKubelet. It returns once the node is Ready and has lost the taints of its absence; its pods
// follow.
func (c *Cluster) StartKubelet(ctx context.Context, name string) error {
	if err := c.SetNodeReady(ctx, name, true); err != nil {
		return err
	}
	return c.awaitUntainted(ctx, name)
}

// SetNodeReady has a node's kubelet, started if need be, report Ready as true or false from now on. It does not wait
// for the taints to follow, so it can make a node flap.
func (c *Cluster) SetNodeReady(ctx context.Context, name string, ready bool) error {
	k, err := c.kubelets.get(name)
	if err != nil {
		return err
	}
	k.stop()
	k.ready.Store(ready)
	if err := k.postStatus(ctx); err != nil {
		return fmt.Errorf("posting the status of node %s: %w", name, err)
	}
	c.kubelets.start(k)
	return nil
}

func (c *Cluster) awaitUntainted(ctx context.Context, name string) error {
	if c.options.NoControllerManager {
		return nil
	}
	return Until(ctx, func(ctx context.Context) error {
		node, err := c.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return taint.Key == corev1.TaintNodeNotReady || taint.Key == corev1.TaintNodeUnreachable
		}) {
			return fmt.Errorf("node %s still has taints %v", name, node.Spec.Taints)
		}
		return nil
	})
}

func (n Node) object(version string) *corev1.Node {
	labels := map[string]string{corev1.LabelHostname: n.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	maps.Copy(labels, n.Labels)
	allocatable := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("4"),
		corev1.ResourceMemory:           resource.MustParse("16Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
		corev1.ResourcePods:             resource.MustParse("110"),
	}
	maps.Copy(allocatable, n.Allocatable)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: n.Taints},
		Status: corev1.NodeStatus{
			Capacity:    allocatable,
			Allocatable: allocatable,
			Conditions:  nodeConditions(nil, !n.NotReady),
			NodeInfo: corev1.NodeSystemInfo{
				KubeletVersion: version, OperatingSystem: labels[corev1.LabelOSStable], Architecture: labels[corev1.LabelArchStable],
			},
		},
	}
}
