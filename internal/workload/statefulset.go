package workload

import (
	"strconv"
	"strings"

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
	RolloutEnds:   "the rollout ends; a StatefulSet's has no deadline",
	Keeps:         keepsOrdinal,
}

func readStatefulSet(in *appsv1.StatefulSet) *cluster.Owner {
	owner := newOwner(cluster.KindStatefulSet, &in.ObjectMeta, in.Spec.Replicas)
	if in.Spec.Ordinals != nil {
		owner.FirstOrdinal = int(in.Spec.Ordinals.Start)
	}
	due := owner.Replicas
	if rolling := in.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		due -= int(ptr.Deref(rolling.Partition, 0))
	}
	owner.RollingOut = in.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType &&
		in.Status.UpdateRevision != in.Status.CurrentRevision && int(in.Status.UpdatedReplicas) < due
	return owner
}

func keepsOrdinal(owner *cluster.Owner, pod *cluster.Pod) bool {
	ordinal, err := strconv.Atoi(pod.Name[strings.LastIndex(pod.Name, "-")+1:])
	return err != nil || (ordinal >= owner.FirstOrdinal && ordinal < owner.FirstOrdinal+owner.Replicas)
}
