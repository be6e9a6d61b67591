package evict

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/reseat/reseat/internal/cluster"
)

// drainState is a node's cordon, and its drain annotation if it has one.
type drainState struct {
	cordoned bool
	request  *cluster.DrainRequest
}

// StartDrain cordons and annotates a node. The annotation says whose the cordon is, so that anyone can undo both.
func StartDrain(ctx context.Context, client kubernetes.Interface, node string, request cluster.DrainRequest) error {
	_, err := changeDrain(ctx, client, node, func(was drainState) (drainState, bool) {
		request.WasCordoned = was.cordoned && (was.request == nil || was.request.WasCordoned)
		return drainState{true, &request}, true
	})
	return err
}

// FinishDrain turns the annotation off, so that a later cordon does not drain the node again.
func FinishDrain(ctx context.Context, client kubernetes.Interface, node string) error {
	_, err := changeDrain(ctx, client, node, func(was drainState) (drainState, bool) {
		return drainState{was.cordoned, &cluster.DrainRequest{WasCordoned: was.request != nil && was.request.WasCordoned}}, was.request != nil
	})
	return err
}

// CancelDrain removes the annotation, and the cordon that came with it. It reports whether there was any.
func CancelDrain(ctx context.Context, client kubernetes.Interface, node string) (bool, error) {
	return changeDrain(ctx, client, node, func(was drainState) (drainState, bool) {
		return drainState{cordoned: was.cordoned && was.request != nil && was.request.WasCordoned}, was.request != nil
	})
}

func changeDrain(ctx context.Context, client kubernetes.Interface, name string, change func(drainState) (drainState, bool)) (changed bool, _ error) {
	nodes := client.CoreV1().Nodes()
	err := retry.RetryOnConflict(conflictBackoff, func() error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		state := drainState{cordoned: node.Spec.Unschedulable}
		if value, ok := node.Annotations[cluster.AnnotationDrain]; ok {
			state.request = new(cluster.ParseDrainRequest(value))
		}
		if state, changed = change(state); !changed {
			return nil
		}
		var value *string
		if state.request != nil {
			value = new(state.request.String())
		}
		patch, err := json.Marshal(map[string]any{
			"metadata": map[string]any{"resourceVersion": node.ResourceVersion, "annotations": map[string]*string{cluster.AnnotationDrain: value}},
			"spec":     map[string]bool{"unschedulable": state.cordoned},
		})
		if err == nil {
			_, err = nodes.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: controllerName})
		}
		return err
	})
	return changed, err
}
