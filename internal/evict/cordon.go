package evict

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/reseat/reseat/internal/cluster"
)

// StartDrain cordons and annotates a node.
func StartDrain(ctx context.Context, client kubernetes.Interface, name string, request cluster.DrainRequest) error {
	return changeDrain(ctx, client, name, func(*corev1.Node) (bool, *string) { return true, new(request.String()) })
}

// FinishDrain turns the annotation off. It stays, for CancelDrain to find.
func FinishDrain(ctx context.Context, client kubernetes.Interface, name string) error {
	return changeDrain(ctx, client, name, func(node *corev1.Node) (bool, *string) {
		if !metav1.HasAnnotation(node.ObjectMeta, cluster.AnnotationDrain) {
			return node.Spec.Unschedulable, nil
		}
		return node.Spec.Unschedulable, new(cluster.DrainRequest{}.String())
	})
}

// CancelDrain removes the annotation, and the cordon if a drain set it.
func CancelDrain(ctx context.Context, client kubernetes.Interface, name string) error {
	return changeDrain(ctx, client, name, func(node *corev1.Node) (bool, *string) { return CordonedByOthers(node), nil })
}

// CordonedByOthers goes by the field's manager. An annotation could not tell, since it outlasts an uncordon and the next cordon.
func CordonedByOthers(node *corev1.Node) bool {
	return node.Spec.Unschedulable && !slices.ContainsFunc(node.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == controllerName && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:unschedulable"`))
	})
}

func changeDrain(ctx context.Context, client kubernetes.Interface, name string, want func(*corev1.Node) (cordoned bool, annotation *string)) error {
	nodes := client.CoreV1().Nodes()
	return retry.RetryOnConflict(conflictBackoff, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		cordoned, annotation := want(node)
		patch, err := json.Marshal(map[string]any{
			"metadata": map[string]any{"resourceVersion": node.ResourceVersion, "annotations": map[string]*string{cluster.AnnotationDrain: annotation}},
			"spec":     map[string]bool{"unschedulable": cordoned},
		})
		if err == nil {
			_, err = nodes.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: controllerName})
		}
		return err
	})
}
