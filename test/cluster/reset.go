package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
)

// sweep is a kind of object that Reset removes.
type sweep struct {
	// version is empty for v1.
	group, version, resource string
	// fields selects the objects to remove, where Kubernetes has some of its own.
	fields string
}

// sweeps has owners before what they own, so that little is made again.
var sweeps = []sweep{
	{group: "apps", resource: "deployments"},
	{group: "apps", resource: "statefulsets"},
	{group: "apps", resource: "daemonsets"},
	{group: "apps", resource: "replicasets"},
	{group: "batch", resource: "jobs"},
	{resource: "replicationcontrollers"},
	{group: "policy", resource: "poddisruptionbudgets"},
	{resource: "pods"},
	{resource: "nodes"},
	{group: "coordination.k8s.io", resource: "leases", fields: "metadata.namespace=" + corev1.NamespaceNodeLease},
	{resource: "services", fields: "metadata.name!=kubernetes"},
	{group: "discovery.k8s.io", resource: "endpointslices"},
	{resource: "resourcequotas"},
	{resource: "persistentvolumeclaims"},
	{resource: "persistentvolumes"},
	{group: "storage.k8s.io", resource: "storageclasses"},
	{group: "storage.k8s.io", resource: "csinodes"},
	{group: "resource.k8s.io", resource: "resourceclaimtemplates"},
	{group: "resource.k8s.io", resource: "resourceclaims"},
	{group: "resource.k8s.io", resource: "resourceslices"},
	{group: "resource.k8s.io", resource: "deviceclasses"},
	{group: "scheduling.k8s.io", resource: "priorityclasses", fields: "metadata.name!=system-cluster-critical,metadata.name!=system-node-critical"},
	{resource: "events"},
	{group: "reseat.github.io", version: "v1alpha1", resource: "podmoves"},
}

// Reset readies the cluster for another test. It removes the pod hook and, in every namespace, all nodes, workloads,
// pods, PDBs, Services, quotas, volumes, devices, storage and priority classes, Events and PodMoves. Namespaces, ConfigMaps, Secrets, accounts,
// roles and election Leases stay: deleting a namespace takes seconds. Stop Reseat first.
func (c *Cluster) Reset(ctx context.Context) error {
	c.kubelets.reset()
	client, err := metadata.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	// A controller with a stale cache can make one more pod after a pass has found none.
	const cleanPassesNeeded = 2
	cleanPasses := 0
	return Until(ctx, func(ctx context.Context) error {
		var leftovers []error
		for _, s := range sweeps {
			leftovers = append(leftovers, s.run(ctx, client))
		}
		if err := errors.Join(leftovers...); err != nil {
			cleanPasses = 0
			return err
		}
		if cleanPasses++; cleanPasses < cleanPassesNeeded {
			return errors.New("the cluster has only just become empty")
		}
		return nil
	})
}

// run returns nil only if there was nothing to remove.
func (s sweep) run(ctx context.Context, client metadata.Interface) error {
	objects := client.Resource(schema.GroupVersionResource{Group: s.group, Version: cmp.Or(s.version, "v1"), Resource: s.resource})
	selection := metav1.ListOptions{FieldSelector: s.fields}
	list, err := objects.List(ctx, selection)
	if apierrors.IsNotFound(err) { // an older control plane lacks the kind
		return nil
	}
	if err != nil || len(list.Items) == 0 {
		return err
	}
	namespaces := map[string]bool{}
	for _, object := range list.Items {
		namespaces[object.Namespace] = true
		if object.DeletionTimestamp == nil || len(object.Finalizers) == 0 {
			continue
		}
		_, err := objects.Namespace(object.Namespace).Patch(ctx, object.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}
	for namespace := range namespaces {
		if err := objects.Namespace(namespace).DeleteCollection(ctx, now, selection); err != nil {
			return err
		}
	}
	return fmt.Errorf("%d %s were left", len(list.Items), s.resource)
}
