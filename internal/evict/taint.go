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

// Taint sets or removes Reseat's taint, and returns without waiting for the answer.
// One node's requests are carried out, and answered, in the order of the calls.
func (w *Writer) Taint(ctx context.Context, request decision.TaintRequest) {
	node := request.Node
	done := make(chan struct{})
	w.mu.Lock()
	previous := w.lastTaint[node]
	w.lastTaint[node] = done
	w.mu.Unlock()

	w.underWay.Go(func() {
		if previous != nil {
			<-previous
		}
		w.tainting <- struct{}{}
		w.attempt(ctx, decision.Reply{ID: request.ID, Node: node, Tainted: request.Key != ""}, func(ctx context.Context) error {
			return setTaint(ctx, w.client, node, request.Key)
		})
		<-w.tainting
		close(done)
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.lastTaint[node] == done {
			delete(w.lastTaint, node)
		}
	})
}

func setTaint(ctx context.Context, client kubernetes.Interface, name, key string) error {
	return retry.RetryOnConflict(conflictBackoff, func() error { return patchTaints(ctx, client, name, key) })
}

func patchTaints(ctx context.Context, client kubernetes.Interface, name, key string) error {
	nodes := client.CoreV1().Nodes()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if key != "" && slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key }) {
		return nil
	}
	taints := slices.DeleteFunc(slices.Clone(node.Spec.Taints), cluster.IsOwnTaint)
	if key != "" {
		taints = append(taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectPreferNoSchedule, TimeAdded: new(metav1.Now())})
	} else if len(taints) == len(node.Spec.Taints) {
		return nil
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
