package workload

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
)

var statefulSet = &Adapter{
	Kind:          cluster.KindStatefulSet,
	Source:        source(appsv1.SchemeGroupVersion.WithResource("statefulsets"), &appsv1.StatefulSet{}, readStatefulSet),
	RevisionLabel: appsv1.ControllerRevisionHashLabelKey,
	Identity:      ByName,
	Timing:        WhenGone,
	RolloutEnds:   "the rollout ends or is stuck",
	Keeps:         keepsOrdinal,
	blocker:       orderedReadyBlocker,
	nextRevision:  revisionOfOrdinal,
}

func readStatefulSet(in *appsv1.StatefulSet) *cluster.Owner {
	owner := newOwner(cluster.KindStatefulSet, &in.ObjectMeta, in.Spec.Replicas)
	ordinals := &cluster.Ordinals{
		Parallel:        in.Spec.PodManagementPolicy == appsv1.ParallelPodManagement,
		CurrentRevision: in.Status.CurrentRevision, UpdateRevision: in.Status.UpdateRevision,
	}
	if in.Spec.Ordinals != nil {
		ordinals.First = int(in.Spec.Ordinals.Start)
	}
	keptBack := 0
	if rolling := in.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		keptBack = int(ptr.Deref(rolling.Partition, 0))
	}
	ordinals.Partition = ordinals.First + keptBack
	owner.Ordinals, owner.MinReady = ordinals, seconds(in.Spec.MinReadySeconds)
	owner.RollingOut = in.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType &&
		in.Status.UpdateRevision != in.Status.CurrentRevision && int(in.Status.UpdatedReplicas) < owner.Replicas-keptBack
	// Until the controller has seen a new spec, the revisions in the status may be wrong.
	owner.RollingOut = owner.RollingOut || in.Status.ObservedGeneration < in.Generation
	return owner
}

func ordinalOf(pod *cluster.Pod) (ordinal int, ok bool) {
	ordinal, err := strconv.Atoi(pod.Name[strings.LastIndex(pod.Name, "-")+1:])
	return ordinal, err == nil
}

func keepsOrdinal(owner *cluster.Owner, pod *cluster.Pod) bool {
	ordinal, ok := ordinalOf(pod)
	return !ok || (ordinal >= owner.Ordinals.First && ordinal < owner.Ordinals.First+owner.Replicas)
}

func revisionOfOrdinal(w Workload, pod *cluster.Pod) (revision string, differs bool) {
	if w.Owner == nil || pod.Labels.Get(w.RevisionLabel) == "" {
		return "", false
	}
	revision = w.Owner.Ordinals.UpdateRevision
	if ordinal, ok := ordinalOf(pod); ok && ordinal < w.Owner.Ordinals.Partition {
		revision = w.Owner.Ordinals.CurrentRevision
	}
	return revision, revision != "" && revision != pod.Revision
}

// orderedReadyBlocker follows the rule that no pod is created while a lower ordinal is unavailable.
// It takes a StatefulSet that cannot be read for OrderedReady, the default, and goes by the pods that it has.
func orderedReadyBlocker(w Workload, pod *cluster.Pod, now time.Time) string {
	own, ok := ordinalOf(pod)
	read := w.Owner != nil && w.Owner.Ordinals != nil
	if !ok || (read && w.Owner.Ordinals.Parallel) {
		return ""
	}
	pods, first, end := map[int]*cluster.Pod{}, own, own+1
	for sibling := range w.Pods() {
		if ordinal, ok := ordinalOf(sibling); ok && !sibling.Reserved {
			pods[ordinal], first, end = sibling, min(first, ordinal), max(end, ordinal+1)
		}
	}
	if read {
		first, end = w.Owner.Ordinals.First, w.Owner.Ordinals.First+w.Owner.Replicas
	}
	for ordinal := first; ordinal < end; ordinal++ {
		switch sibling := pods[ordinal]; {
		case ordinal < own && (sibling == nil || !Available(w.cluster, sibling) || w.AvailableAt(sibling).After(now)):
			return fmt.Sprintf("its OrderedReady StatefulSet would not create it again until %s-%d is available", w.Ref.Name, ordinal)
		case ordinal > own && pod.Ready && (sibling == nil || sibling.Leaving()):
			return fmt.Sprintf("its OrderedReady StatefulSet has yet to create %s-%d, and would not while this pod is away", w.Ref.Name, ordinal)
		}
	}
	return ""
}
