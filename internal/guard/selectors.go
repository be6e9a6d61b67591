package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

var selectors = check{decision.CheckProtection, admit | start, eachPod, checkSelectors}

func checkSelectors(s *State, c *Candidate) (answer status) {
	pod, evictor := c.Pod, c.Strategy.Evictor
	if !evictor.LabelSelector.Matches(pod.Labels) {
		answer.refuse(c.protection(fmt.Sprintf("it does not match the DefaultEvictor's labelSelector %q", evictor.LabelSelector), "DefaultEvictor labelSelector"))
	}
	if evictor.NamespaceSelector.Empty() {
		return answer
	}
	const setting = "DefaultEvictor namespaceLabelSelector"
	topic := decision.Topic{Kind: cluster.KindNamespace, Name: pod.Namespace}
	if ns := cluster.Find[*cluster.Namespace](s.Cluster, cluster.KindNamespace, "", pod.Namespace); ns == nil {
		answer.refuse(c.protection(fmt.Sprintf("namespace %s cannot be read, so it may not match %q", pod.Namespace, evictor.NamespaceSelector), setting, topic))
	} else if !evictor.NamespaceSelector.Matches(ns.Labels) {
		answer.refuse(c.protection(fmt.Sprintf("namespace %s does not match %q", pod.Namespace, evictor.NamespaceSelector), setting, topic))
	}
	return answer
}
