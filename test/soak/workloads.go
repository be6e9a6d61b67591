package main

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// protectedPrefix starts the name of each pod that must never be evicted.
const protectedPrefix = "protected-"

const doNotDisrupt = "karpenter.sh/do-not-disrupt"

// workload is a Deployment or a StatefulSet, alone in a namespace of the same name.
type workload struct {
	name     string
	stateful bool
	replicas int
	// minAvailable is its PDB's, or 0 without one.
	minAvailable int
}

// floor is the fewest Ready pods that an eviction may leave.
func (l *workload) floor() int {
	if l.minAvailable > 0 {
		return l.minAvailable
	}
	return l.replicas - maxUnavailable
}

func avoidEachOther(pod *corev1.Pod) {
	fixture.Avoids(pod.Labels[scenario.AppLabel], corev1.LabelHostname)(pod)
}

// shapes are taken in turn, so that the mix stays the same.
var shapes = [workloadCount]struct {
	prefix   string
	stateful bool
	rule     fixture.PodOption
}{
	{"zonal", false, fixture.Spread(corev1.LabelTopologyZone, corev1.DoNotSchedule)},
	{"db", true, fixture.Spread(corev1.LabelTopologyZone, corev1.ScheduleAnyway)},
	{"needs-ssd", false, fixture.Requires(diskLabel, "ssd")},
	{protectedPrefix + "scratch", false, fixture.Scratch},
	{"likes-hdd", false, fixture.Prefers(diskLabel, "hdd")},
	{"tolerant", false, fixture.Tolerates(maintenance)},
	{"apart", false, avoidEachOther},
	{protectedPrefix + "annotated", false, fixture.Annotated(doNotDisrupt, "true")},
}

func (g *generator) addWorkload(ctx context.Context) error {
	g.workloads = append(g.workloads, nil)
	return g.createWorkload(ctx, len(g.workloads)-1)
}

func (g *generator) createWorkload(ctx context.Context, i int) error {
	shape := shapes[i]
	l := &workload{name: g.freshName(shape.prefix), stateful: shape.stateful, replicas: 2 + g.random.IntN(4)}
	g.workloads[i] = l
	g.referee.setFloor(l.name, l.floor())
	if err := g.EnsureNamespace(ctx, l.name); err != nil {
		return err
	}
	options := []fixture.PodOption{shape.rule, fixture.Requests(pick(g.random, []string{"200m", "400m", "700m"}), "256Mi")}
	if l.stateful {
		set := scenario.StatefulSet(l.name, int32(l.replicas), options...)
		set.Namespace = l.name
		return g.Create(ctx, set)
	}
	deployment := scenario.Deployment(l.name, int32(l.replicas), options...)
	deployment.Namespace = l.name
	if g.random.IntN(2) == 0 { // the others surge only when they need to
		deployment.Annotations = map[string]string{"reseat/surge": "true"}
	}
	return g.Create(ctx, deployment)
}

func (g *generator) replaceWorkload(ctx context.Context) error {
	i := g.random.IntN(len(g.workloads))
	g.referee.setFloor(g.workloads[i].name, 0)
	if err := g.Client.CoreV1().Namespaces().Delete(ctx, g.workloads[i].name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	return g.createWorkload(ctx, i)
}

func (g *generator) patch(ctx context.Context, l *workload, spec string) error {
	resource := "deployments"
	if l.stateful {
		resource = "statefulsets"
	}
	return g.Client.AppsV1().RESTClient().Patch(types.MergePatchType).Namespace(l.name).Resource(resource).Name(l.name).
		Body([]byte(`{"spec":` + spec + `}`)).Do(ctx).Error()
}

func (g *generator) scale(ctx context.Context) error {
	l := pick(g.random, g.workloads)
	l.replicas = 1 + g.random.IntN(6)
	g.referee.setFloor(l.name, l.floor())
	return g.patch(ctx, l, fmt.Sprintf(`{"replicas":%d}`, l.replicas))
}

func (g *generator) rollOut(ctx context.Context) error {
	return g.patch(ctx, pick(g.random, g.workloads), fmt.Sprintf(`{"template":{"metadata":{"annotations":{"release":%q}}}}`, g.freshName("release")))
}

func (g *generator) toggleBudget(ctx context.Context) error {
	l := pick(g.random, g.workloads)
	if l.minAvailable > 0 {
		l.minAvailable = 0
		g.referee.setFloor(l.name, l.floor())
		return g.Client.PolicyV1().PodDisruptionBudgets(l.name).Delete(ctx, l.name, metav1.DeleteOptions{})
	}
	l.minAvailable = 1 + g.random.IntN(l.replicas)
	g.referee.setFloor(l.name, l.floor())
	budget := scenario.PDB(l.name, l.name, int32(l.minAvailable))
	budget.Namespace = l.name
	return g.Create(ctx, budget)
}

func (g *generator) failPod(ctx context.Context) error {
	l := pick(g.random, g.workloads)
	pods, err := g.Client.CoreV1().Pods(l.name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return scenario.IsReady(&pod) }); i >= 0 {
		err = g.SetPodState(ctx, l.name, pods.Items[i].Name, cluster.PodFailed)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
