package evict

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Taint adds or removes the consolidation taint, and returns without waiting for the answer.
// One node's requests are carried out, and answered, in the order of the calls.
func (w *Writer) Taint(ctx context.Context, request decision.TaintRequest) {
	node, on := request.Node, request.On
	done := make(chan struct{})
	w.mu.Lock()
	previous := w.lastTaint[node]
	w.lastTaint[node] = done
	w.mu.Unlock()

	w.underWay.Go(func() {
		if previous != nil {
			<-previous
		}
		w.attempt(ctx, decision.Reply{ID: request.ID, Node: node, Tainted: on}, func(ctx context.Context) error {
			return setTaint(ctx, w.client, node, on)
		})
		close(done)
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.lastTaint[node] == done {
			delete(w.lastTaint, node)
		}
	})
}

func isConsolidationTaint(taint corev1.Taint) bool { return taint.Key == cluster.ConsolidatingTaint }

func setTaint(ctx context.Context, client kubernetes.Interface, name string, on bool) error {
	return retry.RetryOnConflict(conflictBackoff, func() error { return patchTaints(ctx, client, name, on) })
}

func patchTaints(ctx context.Context, client kubernetes.Interface, name string, on bool) error {
	nodes := client.CoreV1().Nodes()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	taints := node.Spec.Taints
	if slices.ContainsFunc(taints, isConsolidationTaint) == on {
		return nil
	}
	if on {
		taints = append(taints, corev1.Taint{
			Key: cluster.ConsolidatingTaint, Effect: corev1.TaintEffectPreferNoSchedule, TimeAdded: new(metav1.Now()),
		})
	} else {
		taints = slices.DeleteFunc(taints, isConsolidationTaint)
	}
	// A patch replaces the whole list. The version turns another writer's change into a conflict.
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": node.ResourceVersion},
		"spec":     map[string]any{"taints": taints},
	})
	if err != nil {
		return err
	}
	_, err = nodes.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: controllerName})
	return err
}
