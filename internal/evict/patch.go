package evict

import (
	"context"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/reseat/reseat/internal/cluster"
)

// podRef names one pod, and no later one of its name.
type podRef struct {
	namespace, name string
	uid             types.UID
}

func refOf(pod *cluster.Pod) podRef { return podRef{pod.Namespace, pod.Name, pod.UID} }

// podPatch is a merge patch, in which a nil value removes its key. One with a Status goes to that subresource.
type podPatch struct {
	Metadata metadataPatch `json:"metadata"`
	Spec     *specPatch    `json:"spec,omitempty"`
	Status   *statusPatch  `json:"status,omitempty"`
}

type specPatch struct {
	SchedulingGates []corev1.PodSchedulingGate `json:"schedulingGates"`
}

type statusPatch struct {
	NominatedNodeName *string `json:"nominatedNodeName"`
}

type metadataPatch struct {
	UID             types.UID                `json:"uid"`
	ResourceVersion string                   `json:"resourceVersion"`
	Labels          map[string]*string       `json:"labels,omitempty"`
	Annotations     map[string]*string       `json:"annotations,omitempty"`
	OwnerReferences *[]metav1.OwnerReference `json:"ownerReferences,omitempty"`
}

// lacksPermission knows RBAC's words, and those of the chart's admission policy where it grants the patch for steering alone.
func lacksPermission(err error) bool {
	return apierrors.IsForbidden(err) && (strings.Contains(err.Error(), `cannot patch resource "pods"`) || strings.Contains(err.Error(), "permissions.surge"))
}

// onlyRBACForbids keeps a refusal that concerns one pod, such as an admission webhook's, from passing for a missing permission.
func onlyRBACForbids(err error) error {
	if (apierrors.IsForbidden(err) && !lacksPermission(err)) || apierrors.IsUnauthorized(err) {
		return apierrors.NewBadRequest(err.Error())
	}
	return err
}

// patchPod reads a pod afresh, and writes what edit makes of it unless the pod has changed since. A nil patch writes nothing.
func patchPod(ctx context.Context, client kubernetes.Interface, ref podRef, edit func(*corev1.Pod) (*podPatch, error)) error {
	pods := client.CoreV1().Pods(ref.namespace)
	return retry.RetryOnConflict(conflictBackoff, func() error {
		pod, err := pods.Get(ctx, ref.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if pod.UID != ref.uid || pod.DeletionTimestamp != nil {
			return apierrors.NewNotFound(corev1.Resource("pods"), ref.name)
		}
		patch, err := edit(pod)
		if patch == nil {
			return err
		}
		patch.Metadata.UID, patch.Metadata.ResourceVersion = pod.UID, pod.ResourceVersion
		body, err := json.Marshal(patch)
		if err != nil {
			return err
		}
		var subresources []string
		if patch.Status != nil {
			subresources = []string{"status"}
		}
		_, err = pods.Patch(ctx, ref.name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: controllerName}, subresources...)
		return err
	})
}
