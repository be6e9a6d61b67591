package evict

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/pager"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Leftover is a change that Reseat has made to an object, and not undone.
type Leftover struct {
	// Object is as kubectl names it, such as pod/web-1. Namespace is empty for a node.
	Namespace, Object string
	// Undone says what Undo does, such as "attached".
	Undone string
	undo   func(context.Context) error
}

// Undo takes an object that is gone for clean.
func (l Leftover) Undo(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return unlessGone(l.undo(ctx))
}

// FindLeftovers reads every pod and node. Undo the leftovers in their order: attaching a pod may set a deletion cost that must last.
func FindLeftovers(ctx context.Context, client kubernetes.Interface) ([]Leftover, error) {
	var marks, detached, taints []Leftover
	err := each(ctx, client.CoreV1().Pods("").List, func(pod *corev1.Pod) {
		ref := podRef{pod.Namespace, pod.Name, pod.UID}
		leftover := func(undone string, undo func(context.Context) error) Leftover {
			return Leftover{pod.Namespace, "pod/" + pod.Name, undone, undo}
		}
		if pod.DeletionTimestamp == nil && metav1.HasAnnotation(pod.ObjectMeta, annotationCostBefore) {
			marks = append(marks, leftover("deletion cost restored", func(ctx context.Context) error { return patchPod(ctx, client, ref, unmarkSurplus) }))
		}
		if node := pod.Status.NominatedNodeName; pod.DeletionTimestamp == nil && nominatedByReseat(pod) {
			marks = append(marks, leftover("nomination withdrawn", func(ctx context.Context) error { return patchPod(ctx, client, ref, withdraw(node)) }))
		}
		if pod.DeletionTimestamp == nil && Gated(pod) {
			marks = append(marks, leftover("gate lifted", func(ctx context.Context) error { return patchPod(ctx, client, ref, liftGate) }))
		}
		if pod.DeletionTimestamp == nil && cluster.IsDetached(&pod.ObjectMeta) {
			hash, record := pod.Labels[cluster.LabelDetached], decision.ReadSurgeRecord(pod.Annotations)
			detached = append(detached, leftover("attached", func(ctx context.Context) error { return rollBack(ctx, client, ref, hash, &record) }))
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	err = each(ctx, client.CoreV1().Nodes().List, func(node *corev1.Node) {
		if name := node.Name; slices.ContainsFunc(node.Spec.Taints, cluster.IsOwnTaint) {
			taints = append(taints, Leftover{"", "node/" + name, "untainted", func(ctx context.Context) error { return setTaint(ctx, client, name, "") }})
		}
	})
	if err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	return slices.Concat(localWebhook(ctx, client), marks, detached, taints), nil
}

// LocalWebhook names the MutatingWebhookConfiguration that Reseat makes for --webhook-url.
const LocalWebhook = "reseat-local"

// localWebhook passes over a configuration that cannot be read: whoever may not read it cannot have made it.
func localWebhook(ctx context.Context, client kubernetes.Interface) []Leftover {
	configurations := client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	if _, err := configurations.Get(ctx, LocalWebhook, metav1.GetOptions{}); err != nil {
		return nil
	}
	return []Leftover{{"", "mutatingwebhookconfiguration/" + LocalWebhook, "deleted", func(ctx context.Context) error {
		return configurations.Delete(ctx, LocalWebhook, metav1.DeleteOptions{})
	}}}
}

// each lists in pages, so that a large cluster needs little memory.
func each[Item, List runtime.Object](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error), visit func(Item)) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return list(ctx, options)
	})
	pages.PageBufferSize = 1
	return pages.EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		if item, ok := object.(Item); ok {
			visit(item)
		}
		return nil
	})
}

// rollBack first marks the newest pod that the ReplicaSet has made since the surge began, so that it is the one to go.
func rollBack(ctx context.Context, client kubernetes.Interface, old podRef, hash string, record *decision.SurgeRecord) error {
	siblings, err := client.CoreV1().Pods(old.namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.Set{cluster.LabelHash: hash}.String()})
	if err != nil {
		return err
	}
	created := slices.DeleteFunc(siblings.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOfNoCopy(&pod)
		return owner == nil || owner.UID != record.ReplicaSetUID || pod.DeletionTimestamp != nil ||
			metav1.HasAnnotation(pod.ObjectMeta, annotationCostBefore) || pod.CreationTimestamp.Time.Before(record.Since.Truncate(time.Second))
	})
	if len(created) > 0 {
		newest := slices.MaxFunc(created, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		_ = patchPod(ctx, client, podRef{newest.Namespace, newest.Name, newest.UID}, markSurplus) // as in Attach
	}
	return patchPod(ctx, client, old, attach)
}
