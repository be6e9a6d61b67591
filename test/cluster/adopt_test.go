package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
)

func TestAnAppliedNodeGetsAKubelet(t *testing.T) {
	c := cluster.StartForTest(t, cluster.Options{AdoptNodes: true})
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	must(t, c.AddNode(ctx, cluster.Node{Name: "unready", NotReady: true}))
	const bare = "{apiVersion: v1, kind: Node, metadata: {name: bare}}"
	must(t, c.Apply(ctx, bare))
	deploy(ctx, t, c, 2)
	awaitPods(ctx, t, c, 2, func(pod corev1.Pod) bool { return ready(pod) && pod.Spec.NodeName == "bare" })

	_, err := c.Client.CoreV1().Nodes().Create(ctx, sizedNode(), metav1.CreateOptions{})
	must(t, err)
	awaitNode(ctx, t, c, "sized", corev1.ConditionTrue)
	for name, want := range map[string]string{"bare": "4 4 16Gi amd64", "sized": "16 15 16Gi arm64"} {
		node, err := c.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		must(t, err)
		s := &node.Status
		if got := fmt.Sprintf("%s %s %s %s", s.Capacity.Cpu(), s.Allocatable.Cpu(), s.Allocatable.Memory(), node.Labels[corev1.LabelArchStable]); got != want {
			t.Errorf("node %s has %s, want %s", name, got, want)
		}
	}

	must(t, c.Client.CoreV1().Nodes().Delete(ctx, "bare", metav1.DeleteOptions{}))
	must(t, cluster.Until(ctx, func(context.Context) error {
		if c.StopKubelet("bare") == nil {
			return errors.New("the deleted node still has its kubelet")
		}
		return nil
	}))
	must(t, c.Apply(ctx, bare))
	awaitNode(ctx, t, c, "bare", corev1.ConditionTrue)
	awaitNode(ctx, t, c, "unready", corev1.ConditionFalse)
}

func sizedNode() *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "sized", Labels: map[string]string{corev1.LabelArchStable: "arm64"}},
		Status: corev1.NodeStatus{
			Capacity:    corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("16")},
			Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("15")},
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse}},
		},
	}
}
