package guard

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
)

// placement predicts where the replacement will land, and refuses a move that would not help.
func (q *inquiry) placement() {
	pod := q.Pod
	switch {
	case pod.NodeBound() && q.Kind == decision.OptionalMove:
		q.refuse(decision.Refusal{Check: decision.CheckPlacement, Never: true, Routine: true, Reason: "it belongs to its node and would come back"})
		return
	case pod.NodeBound() || pod.Finished() || pod.NodeName == "":
		return
	}
	whatIf := q.Cluster.WhatIf()
	defer whatIf.Undo()
	f := &forecast{leaving: whatIf.Evict(pod)}
	f.judgeOfNodes = q.newJudgeOfNodes()
	if q.Kind == decision.Removal && !ptr.Deref(q.strategy.Evictor.NodeFit, false) {
		question := q.placer.PreFilter(pod.Template)
		f.expect(question.Rank(question.Sample(pod.Name)).Best())
		return
	}
	refusal := f.unmodelled()
	if refusal == nil {
		refusal = f.run(nil)
	}
	// Pods that wait for a node can only take room away, so they are asked last.
	if refusal == nil && q.verdict.Destination != "" {
		if pending := q.rivals(); len(pending) > 0 {
			if refusal = f.run(pending); refusal != nil {
				refusal.Reason += fmt.Sprintf(", once the %d pods that wait for a node are placed", len(pending))
				refusal.Wait.Topics = append(refusal.Wait.Topics, anyOf(decision.TopicPending, ""), anyOf(decision.TopicScores, ""))
			}
		}
	}
	if refusal != nil {
		q.verdict.Destination, q.verdict.Likely = "", nil
		if refusal.Check, refusal.Wait.Time = decision.CheckPlacement, f.ripens; !f.ripens.IsZero() {
			refusal.Until, refusal.Setting = "", "the NodeReady trigger's after, for "+q.strategy.ID.Name
		}
		refusal.Wait.Topics = append(refusal.Wait.Topics, inputsOf(pod)...)
		q.refuse(*refusal)
	}
}

// rivals returns the pods that wait for a node and will be placed before the replacement.
// Of a long backlog, which is mostly pods that fit nowhere, it keeps those that could take the predicted room.
func (q *inquiry) rivals() []*cluster.Pod {
	const longBacklog = 50
	pending := q.placer.Pending()
	if len(pending) <= longBacklog {
		return pending
	}
	destination := q.Cluster.Node(q.verdict.Destination)
	return slices.DeleteFunc(pending, func(pod *cluster.Pod) bool {
		headed := cmp.Or(pod.Detail.Nominated, destination.Name) == destination.Name
		return pod.Workload != q.Pod.Workload && (!headed || !placement.MayFit(pod.Template, destination))
	})
}

// inputsOf lists the objects, other than pods and nodes, that the pod's placement reads.
func inputsOf(pod *cluster.Pod) []decision.Topic {
	topics := []decision.Topic{anyOf(cluster.KindService, pod.Namespace), anyOf(cluster.KindNamespace, "")}
	if len(pod.Claims)+len(pod.Ephemeral) > 0 {
		topics = append(topics, anyOf(cluster.KindClaim, pod.Namespace), anyOf(cluster.KindVolume, ""),
			anyOf(cluster.KindCSINode, ""), anyOf(cluster.KindStorageClass, ""))
	}
	return topics
}
