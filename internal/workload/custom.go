package workload

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reseat/reseat/internal/cluster"
)

// customSource reads a custom resource, with no import of its project's types.
func customSource(group, version, kind string, read func(*unstructured.Unstructured, *cluster.Owner)) *Source {
	return &Source{
		Resource: schema.GroupVersionResource{Group: group, Version: version, Resource: strings.ToLower(kind) + "s"},
		Example:  &unstructured.Unstructured{},
		Custom:   true,
		read: func(object runtime.Object) *cluster.Owner {
			in, ok := object.(*unstructured.Unstructured)
			if !ok || in.GroupVersionKind().GroupKind() != (schema.GroupKind{Group: group, Kind: kind}) {
				return nil
			}
			meta := &metav1.ObjectMeta{Namespace: in.GetNamespace(), Name: in.GetName(), Annotations: in.GetAnnotations(), DeletionTimestamp: in.GetDeletionTimestamp()}
			owner := newOwner(cluster.OwnerKind(in.GetAPIVersion(), kind), meta, new(int32(number(in, 1, "spec", "replicas"))))
			read(in, owner)
			return owner
		},
	}
}

// number reads a whole number, or gives the API's default for one that is left out.
func number(in *unstructured.Unstructured, fallback int, path ...string) int {
	if n, found, _ := unstructured.NestedInt64(in.Object, path...); found {
		return int(n)
	}
	return fallback
}

// CustomOwners names the custom resources that have a say in a pod's replacement. Most pods have none.
func CustomOwners(t *cluster.Template) (refs []cluster.Ref) {
	if t.Workload.Kind.Group() != "" {
		refs = append(refs, t.Workload)
	}
	for _, ref := range [...]cluster.Ref{leaderWorkerSetOf(t), podGroupOf(t)} {
		if ref.Name != "" {
			refs = append(refs, ref)
		}
	}
	return refs
}
