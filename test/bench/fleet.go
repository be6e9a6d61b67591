package main

import (
	"context"
	"log"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/test/cluster"
)

// standInDistance leads from a node to one of the same zone that holds none of its apps.
const standInDistance = zones * mostReplicas

// fleet is the loaded cluster. Pod slot s belongs to node s%nodes, so an app lies on consecutive nodes, evenly over
// the zones, and no strategy has anything to move.
type fleet struct {
	*cluster.Cluster
	size  int
	shape shape
	apps  []app
	slots []occupant
	// appIn has the index of each slot's app.
	appIn     []int
	evictions *evictions
	store     *objectStore
	// steering has replacements created without a node, and steered counts those that Reseat chose one for.
	steering bool
	steered  atomic.Int64
}

// occupant is the pod that is in a slot now.
type occupant struct {
	name string
	uid  types.UID
}

const workers = 16

// inParallel calls do for 0 to n-1, and stops at the first error.
func inParallel(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(n, workers) {
		group.Go(func() {
			for i := int(next.Add(1) - 1); i < n && ctx.Err() == nil; i = int(next.Add(1) - 1) {
				if err := do(ctx, i); err != nil {
					cancel(err)
				}
			}
		})
	}
	group.Wait()
	return context.Cause(ctx)
}

func load(ctx context.Context, c *cluster.Cluster, nodes int, s shape) (*fleet, error) {
	began, pods := time.Now(), nodes*podsPerNode
	f := &fleet{Cluster: c, size: nodes, shape: s, apps: s.apps(nodes), slots: make([]occupant, pods), store: newObjectStore(c.EtcdURL)}
	for _, a := range f.apps {
		f.appIn = append(f.appIn, slices.Repeat([]int{a.index}, a.replicas)...)
	}
	log.Printf("loading %d nodes and %d pods", nodes, pods)
	if err := inParallel(ctx, namespaces, func(ctx context.Context, i int) error { return c.EnsureNamespace(ctx, namespaceName(i)) }); err != nil {
		return nil, err
	}
	if err := inParallel(ctx, nodes, f.addNode); err != nil {
		return nil, err
	}
	// The originals come first, and then their copies.
	for _, original := range []bool{true, false} {
		add := map[bool]func(context.Context, int) error{true: f.addApp, false: f.copyApp}[original]
		if err := inParallel(ctx, len(f.apps), func(ctx context.Context, i int) error {
			if (f.originalOf(i) == i) != original {
				return nil
			}
			if first := f.apps[i].firstSlot; i > 0 && first%10_000 < f.apps[i].replicas {
				log.Printf("%d pods", first)
			}
			return add(ctx, i)
		}); err != nil {
			return nil, err
		}
	}
	log.Printf("loaded in %s", time.Since(began).Round(time.Second))
	var err error
	f.evictions, err = watchEvictions(ctx, c.Client)
	return f, err
}

func (f *fleet) addNode(ctx context.Context, i int) error {
	_, err := f.Client.CoreV1().Nodes().Create(ctx, newNode(i, f.Version), metav1.CreateOptions{})
	return err
}

func (f *fleet) addApp(ctx context.Context, i int) error {
	a := f.apps[i]
	replicas := int32(a.replicas)
	deployments := f.Client.AppsV1().Deployments(a.namespace())
	deployment, err := deployments.Create(ctx, a.newDeployment(), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation, Replicas: replicas, UpdatedReplicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		},
	}
	if _, err := deployments.UpdateStatus(ctx, deployment, metav1.UpdateOptions{}); err != nil {
		return err
	}
	set, err := f.Client.AppsV1().ReplicaSets(a.namespace()).Create(ctx, a.newReplicaSet(deployment), metav1.CreateOptions{})
	if err != nil {
		return err
	}
	a.deployment, a.replicaSet = deployment.UID, metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))
	f.apps[i] = a
	return f.addReplicas(ctx, a)
}

// addReplicas creates an app's first pod through the API server, and stores the others as copies of the result.
func (f *fleet) addReplicas(ctx context.Context, a app) error {
	if err := f.fill(ctx, a.firstSlot, a.firstSlot%f.size, false); err != nil {
		return err
	}
	stored, err := f.store.get(ctx, a.namespace(), f.slots[a.firstSlot].name)
	if err != nil {
		return err
	}
	return f.storeSiblings(ctx, stored, a.firstSlot+1, a.firstSlot+a.replicas)
}

func (f *fleet) namespaceOf(slot int) string { return namespaceName(f.appIn[slot]) }

// fill puts a new Ready pod in a slot, on the given node. Reseat may choose another for a steerable one.
func (f *fleet) fill(ctx context.Context, slot, node int, steerable bool) error {
	a, pods := f.apps[f.appIn[slot]], f.Client.CoreV1().Pods(f.namespaceOf(slot))
	pod := a.newPod(slot, node)
	if steerable {
		pod.Spec.NodeName = ""
	}
	pod, err := pods.Create(ctx, pod, metav1.CreateOptions{FieldManager: "kube-controller-manager"})
	if err == nil && steerable {
		pod, err = f.schedule(ctx, pod, nodeName(node))
	}
	if err != nil {
		return err
	}
	f.slots[slot] = occupant{pod.Name, pod.UID}
	a.markRunning(pod, slot, node)
	pod.ResourceVersion = "" // an eviction may already have changed it
	_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{FieldManager: "kubelet"})
	return err
}

// replace removes a slot's pod and fills the slot again.
func (f *fleet) replace(ctx context.Context, slot, node int, steerable bool) error {
	err := f.Client.CoreV1().Pods(f.namespaceOf(slot)).Delete(ctx, f.slots[slot].name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	if err != nil {
		return err
	}
	return f.fill(ctx, slot, node, steerable)
}

// restore undoes every eviction so far, and returns how many there were. A replacement first lands on another node,
// as it would in a real cluster: one that came straight back would make Reseat back off.
func (f *fleet) restore(ctx context.Context) (int, error) {
	var slots []int
	for uid, e := range f.evictions.take() {
		if f.slots[e.slot].uid == uid {
			slots = append(slots, e.slot)
		}
	}
	return len(slots), inParallel(ctx, len(slots), func(ctx context.Context, i int) error {
		home := slots[i] % f.size
		standIn := home + standInDistance
		if standIn >= f.size {
			standIn = home - standInDistance
		}
		if err := f.replace(ctx, slots[i], standIn, f.steering); err != nil {
			return err
		}
		return f.replace(ctx, slots[i], home, false)
	})
}
