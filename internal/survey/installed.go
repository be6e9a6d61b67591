package survey

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

const (
	nameLabel = "app.kubernetes.io/name"
	// The names in Reseat's manifests, upstream's manifests and upstream's chart.
	ownName, upstreamName, upstreamChartName = "reseat-policy", "descheduler-policy-configmap", "descheduler"

	requestTimeout = 30 * time.Second
)

var errNotInstalled = errors.New("found no installed policy")

// configMaps is a place to look for ConfigMaps. It prints as its name.
type configMaps interface {
	fmt.Stringer
	// get returns nil for one that does not exist.
	get(context.Context, types.NamespacedName) (*corev1.ConfigMap, error)
	// candidates returns those that may hold the policy, and where it looked.
	candidates(context.Context) (found []*corev1.ConfigMap, where string, err error)
}

// findInstalled prefers Reseat's own ConfigMap to upstream's, and that to any other with a policy.
func findInstalled(ctx context.Context, place configMaps) (*corev1.ConfigMap, error) {
	candidates, where, err := place.candidates(ctx)
	if err != nil {
		return nil, fmt.Errorf("looking for the installed policy: %w", err)
	}
	for _, matches := range []func(*corev1.ConfigMap) bool{isOwn, isUpstreams, looksLikePolicy} {
		found := map[string]*corev1.ConfigMap{}
		for _, configMap := range candidates {
			if _, ok := policyIn(configMap); ok && matches(configMap) {
				found[nameOf(configMap).String()] = configMap
			}
		}
		if names := slices.Sorted(maps.Keys(found)); len(names) == 1 {
			return found[names[0]], nil
		} else if len(names) > 1 {
			return nil, fmt.Errorf("several ConfigMaps hold a policy; choose one:\n  --configmap %s", strings.Join(names, "\n  --configmap "))
		}
	}
	return nil, fmt.Errorf("%w in %s; name one with --policy-config-file FILE or --configmap NAMESPACE/NAME", errNotInstalled, where)
}

func isOwn(c *corev1.ConfigMap) bool { return c.Labels[nameLabel] == "reseat" || c.Name == ownName }

func isUpstreams(c *corev1.ConfigMap) bool {
	return c.Labels[nameLabel] == "descheduler" || c.Name == upstreamName || c.Name == upstreamChartName
}

func looksLikePolicy(c *corev1.ConfigMap) bool {
	text, _ := policyIn(c)
	return bytes.Contains(text, []byte("descheduler/"))
}

func nameOf(c *corev1.ConfigMap) types.NamespacedName {
	return types.NamespacedName{Namespace: c.Namespace, Name: c.Name}
}

// dumped is a dump's ConfigMaps. As with every object, the last of one name counts.
type dumped []*corev1.ConfigMap

func (dumped) String() string { return "the dump" }

func (d dumped) get(_ context.Context, name types.NamespacedName) (*corev1.ConfigMap, error) {
	for _, configMap := range slices.Backward(d) {
		if nameOf(configMap) == name {
			return configMap, nil
		}
	}
	return nil, nil
}

func (d dumped) candidates(context.Context) ([]*corev1.ConfigMap, string, error) {
	return d, d.String(), nil
}

// live is a cluster's ConfigMaps.
type live struct {
	client kubernetes.Interface
	// namespace is the user's own.
	namespace string
}

func (live) String() string { return "the cluster" }

func (l live) get(ctx context.Context, name types.NamespacedName) (*corev1.ConfigMap, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	configMap, err := l.client.CoreV1().ConfigMaps(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return configMap, nil
}

// candidates asks for less and less, for a user who may not list everywhere, or not at all.
func (l live) candidates(ctx context.Context) ([]*corev1.ConfigMap, string, error) {
	found, err := l.list(ctx, metav1.NamespaceAll)
	if !apierrors.IsForbidden(err) {
		return found, l.String(), err
	}
	namespaces := slices.Compact(slices.Sorted(slices.Values([]string{"reseat", "descheduler", metav1.NamespaceSystem, l.namespace})))
	for _, namespace := range namespaces {
		more, err := l.list(ctx, namespace)
		if apierrors.IsForbidden(err) {
			more, err = l.getKnown(ctx, namespace)
		}
		if err != nil {
			return nil, "", err
		}
		found = append(found, more...)
	}
	return found, "what you may read of the namespaces " + strings.Join(namespaces, ", ") + " (you may not list ConfigMaps in all)", nil
}

func (l live) list(ctx context.Context, namespace string) ([]*corev1.ConfigMap, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var found []*corev1.ConfigMap
	for _, options := range []metav1.ListOptions{
		{LabelSelector: nameLabel + " in (reseat, descheduler)"},
		{FieldSelector: "metadata.name=" + ownName},
		{FieldSelector: "metadata.name=" + upstreamName},
		{FieldSelector: "metadata.name=" + upstreamChartName},
	} {
		list, err := l.client.CoreV1().ConfigMaps(namespace).List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			found = append(found, &list.Items[i])
		}
	}
	return found, nil
}

func (l live) getKnown(ctx context.Context, namespace string) ([]*corev1.ConfigMap, error) {
	var found []*corev1.ConfigMap
	for _, name := range []string{ownName, upstreamName, upstreamChartName} {
		configMap, err := l.get(ctx, types.NamespacedName{Namespace: namespace, Name: name})
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, err
		}
		if configMap != nil {
			found = append(found, configMap)
		}
	}
	return found, nil
}
