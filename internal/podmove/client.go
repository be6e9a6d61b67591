package podmove

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Resource is the API of PodMoves.
var Resource = schema.GroupVersionResource{Group: "reseat.github.io", Version: "v1alpha1", Resource: "podmoves"}

// ErrNoCRD is the error where the API server does not know PodMoves.
var ErrNoCRD = errors.New("the CustomResourceDefinition podmoves.reseat.github.io is not installed; Reseat's chart and kustomize base have it")

// Client reaches PodMoves. It has a rate limiter of its own, so that it takes no turn from an eviction.
type Client struct{ rest rest.Interface }

// NewClient makes no request.
func NewClient(config *rest.Config) (Client, error) {
	scheme, version := runtime.NewScheme(), Resource.GroupVersion()
	scheme.AddKnownTypes(version, &PodMove{})
	scheme.AddKnownTypeWithName(version.WithKind("PodMoveList"), &List{})
	metav1.AddToGroupVersion(scheme, version)
	config = rest.CopyConfig(config)
	config.GroupVersion, config.APIPath, config.NegotiatedSerializer = &version, "/apis", serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	return Client{client}, err
}

// In returns the client for a namespace, or with none for all.
func (c Client) In(namespace string) *gentype.ClientWithList[*PodMove, *List] {
	return gentype.NewClientWithList(Resource.Resource, c.rest, metav1.ParameterCodec, namespace, func() *PodMove { return &PodMove{} }, func() *List { return &List{} })
}

// Served returns ErrNoCRD where there is none. It asks discovery, which needs no permission.
func (c Client) Served(ctx context.Context) error {
	err := c.rest.Get().AbsPath("/apis", Resource.Group, Resource.Version).Do(ctx).Error()
	if apierrors.IsNotFound(err) {
		return ErrNoCRD
	}
	return err
}

// List leaves out probes.
func (c Client) List(ctx context.Context, namespace string) ([]*PodMove, error) {
	list, err := c.In(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		if errors.Is(c.Served(ctx), ErrNoCRD) {
			return nil, ErrNoCRD
		}
		return nil, err
	}
	var all []*PodMove
	for i := range list.Items {
		if m := &list.Items[i]; m.Spec.Origin != Probe {
			m.ManagedFields, all = nil, append(all, m)
		}
	}
	return all, nil
}

// Approve approves the very PodMove that was read, and no later one of its name.
func (c Client) Approve(ctx context.Context, m *PodMove, dryRun bool) error {
	var options metav1.PatchOptions
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	_, err := c.In(m.Namespace).Patch(ctx, m.Name, types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"uid":%q},"spec":{"approved":true}}`, m.UID), options)
	return err
}

// Informer follows the PodMoves of a namespace, or with none all.
func (c Client) Informer(namespace string) cache.SharedIndexInformer {
	return cache.NewSharedIndexInformer(cache.NewListWatchFromClient(c.rest, Resource.Resource, namespace, fields.Everything()), &PodMove{}, 0, nil)
}
