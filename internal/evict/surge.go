package evict

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// annotationCostBefore marks a pod to which Reseat has given the lowest deletion cost, and holds the cost that it had, if any.
const annotationCostBefore = "reseat/deletion-cost-before"

// Detach takes a pod from its ReplicaSet, and returns without waiting for the answer.
func (w *Writer) Detach(ctx context.Context, request decision.DetachRequest) {
	w.underWay.Go(func() {
		w.attempt(ctx, decision.Reply{ID: request.ID, Pod: request.Pod}, func(ctx context.Context) error {
			// An API server that is starting refuses for a moment, and a 403 that is believed turns surges into evictions.
			patience := wait.Backoff{Duration: 250 * time.Millisecond, Factor: 2, Steps: 4}
			return onlyRBACForbids(retry.OnError(patience, lacksPermission, func() error { return detach(ctx, w.client, request) }))
		})
	})
}

// Attach gives a detached pod back, and returns without waiting for the answer.
func (w *Writer) Attach(ctx context.Context, request decision.AttachRequest) {
	w.underWay.Go(func() {
		w.attempt(ctx, decision.Reply{ID: request.ID, Pod: request.Pod}, func(ctx context.Context) error {
			if request.Surplus != nil {
				// Both pods are Ready, so without this it is only open which of them stays.
				_ = patchPod(ctx, w.client, refOf(request.Surplus), markSurplus)
			}
			return onlyRBACForbids(patchPod(ctx, w.client, refOf(request.Pod), attach))
		})
	})
}

func detach(ctx context.Context, client kubernetes.Interface, request decision.DetachRequest) error {
	deployment, err := deploymentOf(ctx, client, request.Pod.Namespace, &request.Record)
	if err != nil {
		return apierrors.NewBadRequest(err.Error()) // nothing was written
	}
	return patchPod(ctx, client, refOf(request.Pod), func(pod *corev1.Pod) (*podPatch, error) {
		hash, controller := pod.Labels[cluster.LabelHash], metav1.GetControllerOfNoCopy(pod)
		if hash == "" || controller == nil || controller.UID != request.Record.ReplicaSetUID {
			return nil, apierrors.NewBadRequest("the pod no longer belongs to ReplicaSet " + request.Record.ReplicaSet)
		}
		return &podPatch{Metadata: metadataPatch{
			Labels:          map[string]*string{cluster.LabelHash: nil, cluster.LabelDetached: &hash},
			Annotations:     map[string]*string{cluster.AnnotationMove: new(request.Record.Encode())},
			OwnerReferences: withController(pod, deployment),
		}}, nil
	})
}

// deploymentOf asks the ReplicaSet for its owner, since the garbage collector deletes a pod whose owner has a stale UID.
// It lists, which needs no further permission.
func deploymentOf(ctx context.Context, client kubernetes.Interface, namespace string, record *decision.SurgeRecord) (*metav1.OwnerReference, error) {
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", record.ReplicaSet).String()}
	list, err := client.AppsV1().ReplicaSets(namespace).List(ctx, named)
	if err != nil {
		return nil, fmt.Errorf("reading ReplicaSet %s: %w", record.ReplicaSet, err)
	}
	i := slices.IndexFunc(list.Items, func(set appsv1.ReplicaSet) bool {
		return set.UID == record.ReplicaSetUID && set.DeletionTimestamp == nil
	})
	if i < 0 {
		return nil, errors.New("ReplicaSet " + record.ReplicaSet + " is gone")
	}
	owner := metav1.GetControllerOf(&list.Items[i])
	if owner == nil || cluster.OwnerKind(owner.APIVersion, owner.Kind) != cluster.KindDeployment {
		return nil, errors.New("no Deployment controls ReplicaSet " + record.ReplicaSet)
	}
	return owner, nil
}

// attach leaves a pod whose record is damaged without a controller. The ReplicaSet then adopts it by its label.
func attach(pod *corev1.Pod) (*podPatch, error) {
	if !cluster.IsDetached(&pod.ObjectMeta) {
		return nil, nil
	}
	var replicaSet *metav1.OwnerReference
	if record := decision.ReadSurgeRecord(pod.Annotations); record.ReplicaSetUID != "" && record.ReplicaSet != "" {
		replicaSet = metav1.NewControllerRef(&metav1.ObjectMeta{Name: record.ReplicaSet, UID: record.ReplicaSetUID}, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))
	}
	return &podPatch{Metadata: metadataPatch{
		Labels:          map[string]*string{cluster.LabelHash: new(pod.Labels[cluster.LabelDetached]), cluster.LabelDetached: nil},
		Annotations:     map[string]*string{cluster.AnnotationMove: nil},
		OwnerReferences: withController(pod, replicaSet),
	}}, nil
}

// withController keeps the pod's other owners.
func withController(pod *corev1.Pod, controller *metav1.OwnerReference) *[]metav1.OwnerReference {
	owners := []metav1.OwnerReference{}
	if controller != nil {
		owners = append(owners, *controller)
	}
	for _, owner := range pod.OwnerReferences {
		if owner.Controller == nil || !*owner.Controller {
			owners = append(owners, owner)
		}
	}
	return &owners
}

func markSurplus(pod *corev1.Pod) (*podPatch, error) {
	if metav1.HasAnnotation(pod.ObjectMeta, annotationCostBefore) {
		return nil, nil
	}
	return &podPatch{Metadata: metadataPatch{Annotations: map[string]*string{
		corev1.PodDeletionCost: new(strconv.Itoa(math.MinInt32)), annotationCostBefore: new(pod.Annotations[corev1.PodDeletionCost]),
	}}}, nil
}

func unmarkSurplus(pod *corev1.Pod) (*podPatch, error) {
	before, marked := pod.Annotations[annotationCostBefore]
	if !marked {
		return nil, nil
	}
	annotations := map[string]*string{corev1.PodDeletionCost: nil, annotationCostBefore: nil}
	if before != "" {
		annotations[corev1.PodDeletionCost] = &before
	}
	return &podPatch{Metadata: metadataPatch{Annotations: annotations}}, nil
}
