package evict

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// LabelLeader is on the one pod of Reseat that the webhook's Service selects.
const LabelLeader = "reseat/leader"

// Nominate writes a gated pod's node and then lifts the gate, or withdraws a nomination. It returns without waiting for the answer.
func (w *Writer) Nominate(ctx context.Context, request decision.NominateRequest) {
	ref := refOf(request.Pod)
	w.underWay.Go(func() {
		w.attempt(ctx, decision.Reply{ID: request.ID, Pod: request.Pod}, func(ctx context.Context) error {
			if request.Withdraw {
				return patchPod(ctx, w.client, ref, withdraw(request.Node))
			}
			// In this order, or the scheduler is there first. The gate goes whatever came of the nomination.
			return errors.Join(patchPod(ctx, w.client, ref, nominate(request.Node)), patchPod(ctx, w.client, ref, liftGate))
		})
	})
}

// Gated reports whether a pod has Reseat's gate.
func Gated(pod *corev1.Pod) bool { return slices.ContainsFunc(pod.Spec.SchedulingGates, isSteerGate) }

func isSteerGate(gate corev1.PodSchedulingGate) bool { return gate.Name == cluster.SteerGate }

// LiftGate takes Reseat's gate off a pod, and leaves any other. A pod that is gone is no error.
func LiftGate(ctx context.Context, client kubernetes.Interface, pod types.NamespacedName, uid types.UID) error {
	return unlessGone(patchPod(ctx, client, podRef{pod.Namespace, pod.Name, uid}, liftGate))
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func liftGate(pod *corev1.Pod) (*podPatch, error) {
	if !Gated(pod) {
		return nil, nil
	}
	return &podPatch{Spec: &specPatch{slices.DeleteFunc(pod.Spec.SchedulingGates, isSteerGate)}}, nil
}

// nominate leaves another component's nomination alone.
func nominate(node string) func(*corev1.Pod) (*podPatch, error) {
	return func(pod *corev1.Pod) (*podPatch, error) {
		if !Gated(pod) || pod.Status.NominatedNodeName != "" {
			return nil, nil
		}
		return &podPatch{Status: &statusPatch{&node}}, nil
	}
}

func withdraw(node string) func(*corev1.Pod) (*podPatch, error) {
	return func(pod *corev1.Pod) (*podPatch, error) {
		if pod.Status.NominatedNodeName != node {
			return nil, nil
		}
		return &podPatch{Status: &statusPatch{}}, nil
	}
}

// nominatedByReseat goes by the field's manager, which is the nomination's only record.
func nominatedByReseat(pod *corev1.Pod) bool {
	return pod.Status.NominatedNodeName != "" && slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == controllerName && entry.Subresource == "status"
	})
}

// LabelLeaderPod takes LabelLeader from Reseat's other pods, whose process may have been killed, and sets or removes it on its own.
func LabelLeaderPod(ctx context.Context, client kubernetes.Interface, self types.NamespacedName, leads bool) error {
	own, err := client.CoreV1().Pods(self.Namespace).Get(ctx, self.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	label := func(pod *corev1.Pod, on bool) error {
		return unlessGone(patchPod(ctx, client, podRef{pod.Namespace, pod.Name, pod.UID}, func(pod *corev1.Pod) (*podPatch, error) {
			if metav1.HasLabel(pod.ObjectMeta, LabelLeader) == on {
				return nil, nil
			}
			labels := map[string]*string{LabelLeader: nil}
			if on {
				labels[LabelLeader] = new("true")
			}
			return &podPatch{Metadata: metadataPatch{Labels: labels}}, nil
		}))
	}
	if leads {
		labelled, err := client.CoreV1().Pods(self.Namespace).List(ctx, metav1.ListOptions{LabelSelector: LabelLeader})
		if err != nil {
			return err
		}
		for i := range labelled.Items {
			if other := &labelled.Items[i]; other.UID != own.UID && other.Spec.ServiceAccountName == own.Spec.ServiceAccountName {
				if err := label(other, false); err != nil {
					return err
				}
			}
		}
	}
	return label(own, leads)
}
