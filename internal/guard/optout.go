package guard

import (
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var optedOut = check{decision.CheckProtection, everyStage, eachPod, checkOptedOut}

// checkOptedOut holds a pod whose owner or namespace has opted out, whatever the pod itself says.
func checkOptedOut(s *State, c *Candidate) (answer status) {
	pod := c.Pod
	owners := append(make([]cluster.Ref, 0, 4), pod.Workload)
	add := func(ref cluster.Ref) {
		if !slices.Contains(owners, ref) {
			owners = append(owners, ref)
		}
	}
	for _, owner := range pod.Owners {
		add(cluster.Ref{Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name})
	}
	for _, owner := range workload.CustomOwners(pod.Template) {
		add(owner)
	}
	// The opt-out is that of ref, and reaches the pod through via.
	hold := func(ref, via cluster.Ref) {
		if optOut := s.Cluster.OptOut(ref); optOut != "" {
			name := ref.Kind.Name() + " " + ref.Name
			answer.refuse(c.protection(fmt.Sprintf("its %s is annotated %s", name, optOut.Describe()), "remove the annotation from "+name,
				slices.Compact([]decision.Topic{decision.Topic(ref), decision.Topic(via)})...))
		}
	}
	for _, owner := range owners {
		hold(owner, owner)
		hold(s.Cluster.Parent(owner), owner)
	}
	namespace := cluster.Ref{Kind: cluster.KindNamespace, Name: pod.Namespace}
	hold(namespace, namespace)
	return answer
}
