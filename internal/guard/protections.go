package guard

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

// protections is the DefaultEvictor and the annotations that other tools honour.
func (q *inquiry) protections() {
	q.run((*inquiry).untouchable, (*inquiry).selectors, (*inquiry).priority, (*inquiry).drainedByAnother)
	// The evict annotation lets a pod's author give up the pod's protections, but not widen the operator's scope.
	if !q.Pod.Marks.Has(cluster.MarkEvict) {
		q.run((*inquiry).podProtections, (*inquiry).claims, (*inquiry).minimums, (*inquiry).sparedFromOptionalMoves)
	}
	if q.Refusal != "" {
		q.protect(q.Refusal, "", anyOf(cluster.KindClaim, q.Pod.Namespace), decision.Topic{Kind: cluster.KindNode, Name: q.Pod.NodeName})
	}
}

func (q *inquiry) protect(reason, setting string, topics ...decision.Topic) {
	q.refuse(decision.Refusal{
		Check: decision.CheckProtection, Reason: reason, Setting: setting, Never: true, Routine: q.Pod.NodeBound(), Wait: on(topics...),
	})
}

func (q *inquiry) untouchable() {
	pod := q.Pod
	if pod.Marks.Has(cluster.MarkStatic) {
		q.protect("it is a static pod, which only its kubelet can remove", "")
	}
	if pod.Name == q.Self.Name && pod.Namespace == q.Self.Namespace {
		q.protect("it is Reseat's own pod", "")
	}
	if pod.Marks.Has(cluster.MarkNeverEvict) {
		q.protect(fmt.Sprintf(`it is annotated %s: "false"`, cluster.AnnotationEvict), "remove the annotation")
	}
	if pod.Marks.Has(cluster.MarkDoNotDisrupt) {
		q.protect("it is annotated "+cluster.AnnotationDoNotDisrupt, "remove the annotation")
	}
}

func (q *inquiry) selectors() {
	pod, evictor := q.Pod, q.strategy.Evictor
	if !evictor.LabelSelector.Matches(pod.Labels) {
		q.protect(fmt.Sprintf("it does not match the DefaultEvictor's labelSelector %q", evictor.LabelSelector), "DefaultEvictor labelSelector")
	}
	if evictor.NamespaceSelector.Empty() {
		return
	}
	const setting = "DefaultEvictor namespaceLabelSelector"
	topic := decision.Topic{Kind: cluster.KindNamespace, Name: pod.Namespace}
	if ns := cluster.Find[*cluster.Namespace](q.Cluster, cluster.KindNamespace, "", pod.Namespace); ns == nil {
		q.protect(fmt.Sprintf("namespace %s cannot be read, so it may not match %q", pod.Namespace, evictor.NamespaceSelector), setting, topic)
	} else if !evictor.NamespaceSelector.Matches(ns.Labels) {
		q.protect(fmt.Sprintf("namespace %s does not match %q", pod.Namespace, evictor.NamespaceSelector), setting, topic)
	}
}

func (q *inquiry) priority() {
	const setting = "DefaultEvictor priorityThreshold"
	pod, evictor := q.Pod, q.strategy.Evictor
	if evictor.Protections[policy.SystemCriticalPods] && pod.Priority >= policy.SystemCriticalPriority {
		q.protect(fmt.Sprintf("its priority %d is system-critical", pod.Priority), toDisable(policy.SystemCriticalPods))
		return
	}
	threshold := evictor.PriorityValue
	topic := decision.Topic{Kind: cluster.KindPriorityClass, Name: evictor.PriorityClass}
	if evictor.PriorityClass != "" {
		class := cluster.Find[*cluster.PriorityClass](q.Cluster, cluster.KindPriorityClass, "", evictor.PriorityClass)
		if class == nil {
			q.protect(fmt.Sprintf("PriorityClass %s, which sets the priority threshold, does not exist or cannot be read", evictor.PriorityClass), setting, topic)
			return
		}
		threshold = &class.Value
	}
	if threshold != nil && pod.Priority >= *threshold {
		q.protect(fmt.Sprintf("its priority %d is not below the threshold %d", pod.Priority, *threshold), setting, topic)
	}
}

func (q *inquiry) drainedByAnother() {
	node := q.Cluster.Node(q.Pod.NodeName)
	if node == nil || q.DespiteDrain {
		return
	}
	if taint := node.FindTaint((*cluster.Taint).Drains); taint != nil {
		q.protect(fmt.Sprintf("another controller is draining node %s (taint %s)", node.Name, taint.Key),
			"name the taint in RemovePodsViolatingNodeTaints' includedTaints", decision.Topic(node.Ref()))
	}
}

func toDisable(p policy.Protection) string {
	return fmt.Sprintf("add %s to the DefaultEvictor's podProtections.defaultDisabled", p)
}

func toDrop(p policy.Protection) string {
	return fmt.Sprintf("take %s out of the DefaultEvictor's podProtections.extraEnabled", p)
}

func (q *inquiry) podProtections() {
	pod, evictor := q.Pod, q.strategy.Evictor
	enabled := evictor.Protections
	if enabled[policy.DaemonSetPods] && pod.Marks.Has(cluster.MarkDaemon) {
		q.protect("it belongs to a DaemonSet", toDisable(policy.DaemonSetPods))
	}
	if len(pod.Owners) == 0 && pod.Phase != corev1.PodFailed {
		q.protect("it has no owner, so nothing would replace it", "annotate the pod "+cluster.AnnotationEvict)
	} else if len(pod.Owners) == 0 && enabled[policy.FailedBarePods] {
		q.protect("it has failed but has no owner", toDisable(policy.FailedBarePods))
	}
	if enabled[policy.PodsWithLocalStorage] && pod.LocalVolume != "" {
		q.protect(fmt.Sprintf("it has the %s, which %s protects", pod.LocalVolume, policy.PodsWithLocalStorage), toDisable(policy.PodsWithLocalStorage))
	}
	if enabled[policy.PodsWithResourceClaims] && pod.Marks.Has(cluster.MarkResourceClaims) {
		q.protect("it has resource claims", toDrop(policy.PodsWithResourceClaims))
	}
	if enabled[policy.PodsWithoutPDB] && len(q.Cluster.Budgets(pod.Template)) == 0 {
		q.protect("no PodDisruptionBudget that Reseat can read selects it", toDrop(policy.PodsWithoutPDB), anyOf(cluster.KindBudget, pod.Namespace))
	}
	if evictor.MandatoryNoEviction && pod.Marks.Has(cluster.MarkPreferNoEviction) {
		q.protect("it is annotated "+cluster.AnnotationPreferNoEviction, "DefaultEvictor noEvictionPolicy: Preferred")
	}
}

func (q *inquiry) claims() {
	evictor := q.strategy.Evictor
	if !evictor.Protections[policy.PodsWithPVC] {
		return
	}
	for _, name := range q.Pod.Claims {
		claim := cluster.Find[*cluster.Claim](q.Cluster, cluster.KindClaim, q.Pod.Namespace, name)
		if len(evictor.StorageClasses) == 0 || claim == nil || claim.Class == "" || slices.Contains(evictor.StorageClasses, claim.Class) {
			q.protect(fmt.Sprintf("it mounts the claim %s, which %s protects", name, policy.PodsWithPVC), toDrop(policy.PodsWithPVC),
				decision.Topic{Kind: cluster.KindClaim, Namespace: q.Pod.Namespace, Name: name})
			return
		}
	}
}

func (q *inquiry) minimums() {
	pod, evictor := q.Pod, q.strategy.Evictor
	if evictor.MinReplicas >= 2 && len(pod.Owners) > 0 {
		// Dead pods are no replicas of a live one, but they are of each other.
		replicas := q.existing()
		if pod.Finished() {
			replicas += q.census().finished
		}
		if uint(replicas) < evictor.MinReplicas {
			q.protect(fmt.Sprintf("its workload has %d of the %d replicas that minReplicas asks for", replicas, evictor.MinReplicas),
				"DefaultEvictor minReplicas", decision.Topic(pod.Workload), anyOf(cluster.KindNode, ""))
		}
	}
	if evictor.MinPodAge == nil {
		return
	}
	refusal := decision.Refusal{Check: decision.CheckProtection, Setting: "DefaultEvictor minPodAge"}
	started := pod.Started.Time()
	if refusal.Wait.Time = started.Add(*evictor.MinPodAge); started.IsZero() {
		refusal.Reason, refusal.Until, refusal.Wait.Time = "it has not started, and minPodAge is set", "it has started", time.Time{}
		q.refuse(refusal)
	} else if refusal.Wait.Time.After(q.now) {
		refusal.Reason = fmt.Sprintf("it started %s ago, and minPodAge is %s", q.now.Sub(started).Truncate(time.Second), *evictor.MinPodAge)
		q.refuse(refusal)
	}
}

func (q *inquiry) sparedFromOptionalMoves() {
	if q.Kind != decision.OptionalMove {
		return
	}
	if q.Pod.OwnedBy(cluster.KindJob) {
		q.protect("it is a running Job's pod, whose work a move for balance would throw away", "annotate the pod "+cluster.AnnotationEvict)
	}
	if q.Pod.Marks.Has(cluster.MarkNotSafeToEvict) {
		q.protect(fmt.Sprintf(`it is annotated %s: "false", which rules out a move for balance`, cluster.AnnotationSafeToEvict), "remove the annotation")
	}
}
