package guard

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

var podProtections = check{decision.CheckProtection, everyStage, eachPod, checkPodProtections}

// checkPodProtections is the DefaultEvictor's podProtections and noEvictionPolicy.
func checkPodProtections(s *State, c *Candidate) (answer status) {
	if c.waived() {
		return answer
	}
	pod, evictor := c.Pod, c.Strategy.Evictor
	enabled := evictor.Protections
	protect := func(reason, setting string, topics ...decision.Topic) {
		answer.refuse(c.protection(reason, setting, topics...))
	}
	if enabled[policy.DaemonSetPods] && pod.Marks.Has(cluster.MarkDaemon) {
		protect("it belongs to a DaemonSet", toDisable(policy.DaemonSetPods))
	}
	if len(pod.Owners) == 0 && pod.Phase != corev1.PodFailed {
		protect("it has no owner, so nothing would replace it", "annotate the pod "+cluster.AnnotationEvict)
	} else if len(pod.Owners) == 0 && enabled[policy.FailedBarePods] {
		protect("it has failed but has no owner", toDisable(policy.FailedBarePods))
	}
	if enabled[policy.PodsWithLocalStorage] && pod.LocalVolume != "" && !c.LosesLocalData {
		setting := toDisable(policy.PodsWithLocalStorage)
		if c.Strategy.ID.OnRequest() {
			setting = "--delete-emptydir-data"
		}
		protect(fmt.Sprintf("it has the %s, which %s protects", pod.LocalVolume, policy.PodsWithLocalStorage), setting)
	}
	if enabled[policy.PodsWithResourceClaims] && pod.Marks.Has(cluster.MarkResourceClaims) {
		protect("it has resource claims", toDrop(policy.PodsWithResourceClaims))
	}
	if enabled[policy.PodsWithoutPDB] && len(s.Cluster.Budgets(pod.Template)) == 0 {
		protect("no PodDisruptionBudget that Reseat can read selects it", toDrop(policy.PodsWithoutPDB), decision.AnyOf(cluster.KindBudget, pod.Namespace))
	}
	if evictor.MandatoryNoEviction && pod.Marks.Has(cluster.MarkPreferNoEviction) {
		protect("it is annotated "+cluster.AnnotationPreferNoEviction, "DefaultEvictor noEvictionPolicy: Preferred")
	}
	if claim := protectedClaim(s, c); claim != "" {
		protect(fmt.Sprintf("it mounts the claim %s, which %s protects", claim, policy.PodsWithPVC), toDrop(policy.PodsWithPVC),
			decision.Topic{Kind: cluster.KindClaim, Namespace: pod.Namespace, Name: claim})
	}
	return answer
}

// protectedClaim names the first claim that PodsWithPVC covers, or may cover.
func protectedClaim(s *State, c *Candidate) string {
	evictor := c.Strategy.Evictor
	if !evictor.Protections[policy.PodsWithPVC] {
		return ""
	}
	for _, name := range c.Pod.Claims {
		claim := cluster.Find[*cluster.Claim](s.Cluster, cluster.KindClaim, c.Pod.Namespace, name)
		if len(evictor.StorageClasses) == 0 || claim == nil || claim.Class == "" || slices.Contains(evictor.StorageClasses, claim.Class) {
			return name
		}
	}
	return ""
}

func toDisable(p policy.Protection) string {
	return fmt.Sprintf("add %s to the DefaultEvictor's podProtections.defaultDisabled", p)
}

func toDrop(p policy.Protection) string {
	return fmt.Sprintf("take %s out of the DefaultEvictor's podProtections.extraEnabled", p)
}
