package workload

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/reseat/reseat/internal/cluster"
)

var daemonSet = &Adapter{
	Kind:           cluster.KindDaemonSet,
	RevisionLabel:  appsv1.ControllerRevisionHashLabelKey,
	Identity:       ByNode,
	Timing:         WhenGone,
	NoReplicaCount: true,
	nextRevision:   pendingGeneration,
}

// labelTemplateGeneration has the generation of the template that a DaemonSet's pod was made from.
const labelTemplateGeneration = "pod-template-generation"

// ReadDaemonSet trims a DaemonSet.
func ReadDaemonSet(in *appsv1.DaemonSet) *cluster.OwnerMeta {
	meta := cluster.NewOwnerMeta(cluster.KindDaemonSet, &in.ObjectMeta)
	if in.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType && in.Status.UpdatedNumberScheduled < in.Status.DesiredNumberScheduled {
		meta.PendingGeneration = in.Annotations[appsv1.DeprecatedTemplateGeneration]
	}
	return meta
}

// WantsPodOn reports whether a DaemonSet would make another pod for this one's node. It looks at labels and taints alone.
func (w Workload) WantsPodOn(pod *cluster.Pod) bool {
	node := w.cluster.Node(pod.NodeName)
	return node != nil && pod.Rules.Admits(node.Node)
}

func pendingGeneration(w Workload, pod *cluster.Pod) (revision string, differs bool) {
	meta := cluster.Find[*cluster.OwnerMeta](w.cluster, w.Ref.Kind, w.Ref.Namespace, w.Ref.Name)
	if meta == nil || meta.PendingGeneration == "" {
		return "", false
	}
	return "generation " + meta.PendingGeneration, meta.PendingGeneration != pod.Labels.Get(labelTemplateGeneration)
}
