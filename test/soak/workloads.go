package main

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// protectedPrefix starts the name of each pod that must never be evicted.
const protectedPrefix = "protected-"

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

func avoidEachOther(t *corev1.PodTemplateSpec) {
	t.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
			{TopologyKey: corev1.LabelHostname, LabelSelector: scenario.Selector(t.Labels[scenario.AppLabel])},
		},
	}}
}

// shapes are taken in turn, so that the mix stays the same.
var shapes = [workloadCount]struct {
	prefix   string
	stateful bool
	rule     scenario.Option
}{
	{"zonal", false, scenario.Spread(corev1.LabelTopologyZone, corev1.DoNotSchedule)},
	{"db", true, scenario.Spread(corev1.LabelTopologyZone, corev1.ScheduleAnyway)},
	{"needs-ssd", false, scenario.RequireNodes(diskLabel, "ssd")},
	{protectedPrefix + "scratch", false, scenario.Volume("scratch", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})},
	{"likes-hdd", false, scenario.PreferNodes(diskLabel, "hdd")},
	{"tolerant", false, scenario.Tolerate(maintenance)},
	{"apart", false, avoidEachOther},
	{protectedPrefix + "annotated", false, scenario.Annotate("karpenter.sh/do-not-disrupt", "true")},
}

func (w *world) addWorkload(ctx context.Context) error {
	w.workloads = append(w.workloads, nil)
	return w.createWorkload(ctx, len(w.workloads)-1)
}

func (w *world) createWorkload(ctx context.Context, i int) error {
	shape := shapes[i]
	l := &workload{name: w.freshName(shape.prefix), stateful: shape.stateful, replicas: 2 + w.random.IntN(4)}
	w.workloads[i] = l
	w.referee.setFloor(l.name, l.floor())
	if err := w.EnsureNamespace(ctx, l.name); err != nil {
		return err
	}
	options := []scenario.Option{shape.rule, scenario.Requests(pick(w.random, []string{"200m", "400m", "700m"}), "256Mi")}
	if l.stateful {
		set := scenario.StatefulSet(l.name, int32(l.replicas), options...)
		set.Namespace = l.name
		return w.Create(ctx, set)
	}
	deployment := scenario.Deployment(l.name, int32(l.replicas), options...)
	deployment.Namespace = l.name
	return w.Create(ctx, deployment)
}

func (w *world) replaceWorkload(ctx context.Context) error {
	i := w.random.IntN(len(w.workloads))
	w.referee.setFloor(w.workloads[i].name, 0)
	if err := w.Client.CoreV1().Namespaces().Delete(ctx, w.workloads[i].name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	return w.createWorkload(ctx, i)
}

func (w *world) patch(ctx context.Context, l *workload, spec string) error {
	resource := "deployments"
	if l.stateful {
		resource = "statefulsets"
	}
	return w.Client.AppsV1().RESTClient().Patch(types.MergePatchType).Namespace(l.name).Resource(resource).Name(l.name).
		Body([]byte(`{"spec":` + spec + `}`)).Do(ctx).Error()
}

func (w *world) scale(ctx context.Context) error {
	l := pick(w.random, w.workloads)
	l.replicas = 1 + w.random.IntN(6)
	w.referee.setFloor(l.name, l.floor())
	return w.patch(ctx, l, fmt.Sprintf(`{"replicas":%d}`, l.replicas))
}

func (w *world) rollOut(ctx context.Context) error {
	return w.patch(ctx, pick(w.random, w.workloads), fmt.Sprintf(`{"template":{"metadata":{"annotations":{"release":%q}}}}`, w.freshName("release")))
}

func (w *world) toggleBudget(ctx context.Context) error {
	l := pick(w.random, w.workloads)
	if l.minAvailable > 0 {
		l.minAvailable = 0
		w.referee.setFloor(l.name, l.floor())
		return w.Client.PolicyV1().PodDisruptionBudgets(l.name).Delete(ctx, l.name, metav1.DeleteOptions{})
	}
	l.minAvailable = 1 + w.random.IntN(l.replicas)
	w.referee.setFloor(l.name, l.floor())
	budget := scenario.PDB(l.name, l.name, int32(l.minAvailable))
	budget.Namespace = l.name
	return w.Create(ctx, budget)
}

func (w *world) failPod(ctx context.Context) error {
	l := pick(w.random, w.workloads)
	pods, err := w.Client.CoreV1().Pods(l.name).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(pods.Items, func(pod corev1.Pod) bool { return scenario.IsReady(&pod) }); i >= 0 {
		err = w.SetPodState(ctx, l.name, pods.Items[i].Name, cluster.PodFailed)
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
