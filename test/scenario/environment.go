package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
)

// Environment is a cluster with this package's helpers.
type Environment struct {
	*cluster.Cluster
	// other is the namespace that In has chosen.
	other string
}

// In returns helpers that place and find workloads in another namespace.
func (e Environment) In(namespace string) Environment {
	e.other = namespace
	return e
}

func (e Environment) namespace() string { return cmp.Or(e.other, Namespace) }

// Create creates workloads, budgets, pods, volumes and devices, and does not wait for them.
func (e Environment) Create(ctx context.Context, objects ...runtime.Object) error {
	apps, core, devices, options := e.Client.AppsV1(), e.Client.CoreV1(), e.Client.ResourceV1(), metav1.CreateOptions{}
	for _, object := range objects {
		var err error
		switch o := object.(type) {
		case *appsv1.Deployment:
			_, err = apps.Deployments(o.Namespace).Create(ctx, o, options)
		case *appsv1.ReplicaSet:
			_, err = apps.ReplicaSets(o.Namespace).Create(ctx, o, options)
		case *appsv1.StatefulSet:
			_, err = apps.StatefulSets(o.Namespace).Create(ctx, o, options)
		case *appsv1.DaemonSet:
			_, err = apps.DaemonSets(o.Namespace).Create(ctx, o, options)
		case *policyv1.PodDisruptionBudget:
			_, err = e.Client.PolicyV1().PodDisruptionBudgets(o.Namespace).Create(ctx, o, options)
		case *corev1.Pod:
			_, err = core.Pods(o.Namespace).Create(ctx, o, options)
		case *corev1.Service:
			_, err = core.Services(o.Namespace).Create(ctx, o, options)
		case *corev1.PersistentVolume:
			_, err = core.PersistentVolumes().Create(ctx, o, options)
		case *corev1.PersistentVolumeClaim:
			_, err = core.PersistentVolumeClaims(o.Namespace).Create(ctx, o, options)
		case *resourcev1.DeviceClass:
			_, err = devices.DeviceClasses().Create(ctx, o, options)
		case *resourcev1.ResourceSlice:
			_, err = devices.ResourceSlices().Create(ctx, o, options)
		case *resourcev1.ResourceClaimTemplate:
			_, err = devices.ResourceClaimTemplates(o.Namespace).Create(ctx, o, options)
		case *resourcev1.ResourceClaim:
			_, err = devices.ResourceClaims(o.Namespace).Create(ctx, o, options)
		default:
			err = fmt.Errorf("cannot create a %T", o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Place creates a Deployment with one Ready pod on each node named, and returns once its rollout is complete. The pods
// are made first and then adopted, so they may break any scheduling rule, and the template holds no trace of the nodes.
func (e Environment) Place(ctx context.Context, name string, nodes []string, options ...fixture.PodOption) error {
	const hash = "6d4b9"
	deployment := Deployment(name, int32(len(nodes)), options...)
	deployment.Namespace = e.namespace()
	pod := deployment.Spec.Template.DeepCopy()
	pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = hash
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: e.namespace(), Name: name + "-" + hash, Labels: pod.Labels},
		Spec:       appsv1.ReplicaSetSpec{Replicas: deployment.Spec.Replicas, Selector: metav1.SetAsLabelSelector(pod.Labels), Template: *pod.DeepCopy()},
	}
	pod.Namespace, pod.GenerateName = e.namespace(), set.Name+"-"
	want := Layout{}
	for _, node := range nodes {
		pod.Spec.NodeName = node
		want[node]++
		if err := e.Create(ctx, &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}); err != nil {
			return err
		}
	}
	// Each owner comes once its controller has seen what it is to adopt; it would make its own otherwise.
	if err := e.AwaitLayout(ctx, name, want); err != nil {
		return err
	}
	if err := e.Create(ctx, set); err != nil {
		return err
	}
	err := cluster.Until(ctx, func(ctx context.Context) error {
		got, err := e.Client.AppsV1().ReplicaSets(e.namespace()).Get(ctx, set.Name, metav1.GetOptions{})
		if err == nil && int(got.Status.AvailableReplicas) != len(nodes) {
			err = fmt.Errorf("ReplicaSet %s has %d available replicas", set.Name, got.Status.AvailableReplicas)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := e.Create(ctx, deployment); err != nil {
		return err
	}
	if err := e.awaitRollout(ctx, name); err != nil {
		return err
	}
	return e.AwaitLayout(ctx, name, want)
}

// awaitRollout waits until a Deployment's status says that all its replicas are new and available.
func (e Environment) awaitRollout(ctx context.Context, name string) error {
	return cluster.Until(ctx, func(ctx context.Context) error {
		d, err := e.Client.AppsV1().Deployments(e.namespace()).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		want, got := *d.Spec.Replicas, d.Status
		if got.ObservedGeneration < d.Generation || got.Replicas != want || got.UpdatedReplicas != want || got.AvailableReplicas != want {
			return fmt.Errorf("the rollout of %s has %d of %d replicas available", name, got.AvailableReplicas, want)
		}
		return nil
	})
}

// Scale sets a Deployment's replicas.
func (e Environment) Scale(ctx context.Context, name string, replicas int) error {
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas)
	_, err := e.Client.AppsV1().Deployments(e.namespace()).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// Taint adds a NoSchedule taint to a node.
func (e Environment) Taint(ctx context.Context, node, key string) error {
	return e.UpdateNode(ctx, node, func(n *corev1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	})
}

// Untaint removes a node's taints with this key.
func (e Environment) Untaint(ctx context.Context, node, key string) error {
	return e.UpdateNode(ctx, node, func(n *corev1.Node) {
		n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
	})
}

// UpdateNode changes a node's labels or spec.
func (e Environment) UpdateNode(ctx context.Context, name string, change func(*corev1.Node)) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := e.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		change(node)
		_, err = e.Client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{})
		return err
	})
}
