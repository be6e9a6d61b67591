package workload

import (
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/yesno"
)

// AsksForSurge reports whether the workload is annotated reseat/surge with a clear yes.
func (w Workload) AsksForSurge() bool {
	return w.Owner != nil && w.Owner.Surge != nil && yesno.Yes(w.Owner.Surge.Annotation)
}

// RefusesSurge says how a Deployment that can be read rules out an extra pod, if it does.
func (w Workload) RefusesSurge() string {
	switch surge := w.Owner.Surge; {
	case surge.Annotated && !w.AsksForSurge():
		return fmt.Sprintf("Deployment %s is annotated %s: %q", w.Ref.Name, cluster.AnnotationSurge, surge.Annotation)
	case surge.Recreate:
		return fmt.Sprintf("Deployment %s has the strategy Recreate", w.Ref.Name)
	case surge.Max == 0:
		return fmt.Sprintf("Deployment %s has a maxSurge of 0", w.Ref.Name)
	}
	return ""
}

// HasOtherRevision reports whether a pod of another revision than this one is meant to run.
func (w Workload) HasOtherRevision(pod *cluster.Pod) bool {
	all := w.cluster.Workload(w.Ref)
	return all != nil && slices.ContainsFunc(all.Groups, func(group *cluster.Group) bool {
		return group.Revision != pod.Revision && slices.ContainsFunc(group.Pods, (*cluster.Pod).Live)
	})
}

// SurgeObstacle says why a pod may not run beside its replacement. It is empty where a rollout would do just that.
func (w Workload) SurgeObstacle(pod *cluster.Pod) string {
	if w.Ref.Kind != cluster.KindDeployment || pod.Owners[0].Kind != cluster.KindReplicaSet ||
		w.cluster.Owner(cluster.Ref{Kind: cluster.KindReplicaSet, Namespace: pod.Namespace, Name: pod.Owners[0].Name}) != nil {
		return "only a Deployment's pods can surge"
	}
	if w.Owner == nil || w.Owner.Surge == nil {
		return fmt.Sprintf("Deployment %s cannot be read", w.Ref.Name)
	}
	// On the pod, the annotation is misplaced, but a no must still stop.
	onPod, podAnnotated := pod.Annotations[cluster.AnnotationSurge]
	switch refuses := w.RefusesSurge(); {
	case refuses != "":
		return refuses
	case podAnnotated && !yesno.Yes(onPod):
		return fmt.Sprintf("it is annotated %s: %q", cluster.AnnotationSurge, onPod)
	case InGang(w.cluster, pod.Template):
		return "it is one of a gang"
	case pod.Labels.Has(cluster.LabelDetached):
		return "its template has Reseat's label " + cluster.LabelDetached
	}
	if obstacle := singleNodeVolume(w.cluster, pod); obstacle != "" {
		return obstacle
	}
	return selectsOnHash(w.cluster, pod)
}

func singleNodeVolume(c *cluster.Cluster, pod *cluster.Pod) string {
	for _, name := range pod.Claims {
		switch claim := cluster.Find[*cluster.Claim](c, cluster.KindClaim, pod.Namespace, name); {
		case claim == nil:
			return fmt.Sprintf("volume %s cannot be read, so it may be ReadWriteOnce", name)
		case claim.SingleNode:
			return fmt.Sprintf("volume %s is ReadWriteOnce", name)
		}
	}
	if pod.Marks.Has(cluster.MarkDisk) {
		return "it mounts a disk that only one node can write to"
	}
	return ""
}

// selectsOnHash names a Service or a PDB that would lose or gain the pod once it is detached.
func selectsOnHash(c *cluster.Cluster, pod *cluster.Pod) (obstacle string) {
	if !c.Readable(cluster.KindService) || !c.Readable(cluster.KindBudget) {
		return "Services or PodDisruptionBudgets cannot be read, and one may select on " + cluster.LabelHash
	}
	found := func(kind cluster.Kind, name string) {
		if text := fmt.Sprintf("%s %s selects on %s", kind, name, cluster.LabelHash); obstacle == "" || text < obstacle {
			obstacle = text
		}
	}
	for service := range cluster.In[*cluster.Service](c, cluster.KindService, pod.Namespace) {
		if service.Selector.Has(cluster.LabelHash) && service.Selector.AsSelectorPreValidated().Matches(pod.Labels) {
			found(cluster.KindService, service.Name)
		}
	}
	detached := pod.DetachedLabels()
	for pdb := range cluster.In[*cluster.Budget](c, cluster.KindBudget, pod.Namespace) {
		if pdb.Selector.Matches(pod.Labels) != pdb.Selector.Matches(detached) {
			found(cluster.KindBudget, pdb.Name)
		}
	}
	return obstacle
}
