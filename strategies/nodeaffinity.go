package strategies

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

type nodeAffinityArgs struct {
	scopeArgs
	NodeAffinityType []string `json:"nodeAffinityType"`
}

const (
	requiredAffinity  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredAffinity = "preferredDuringSchedulingIgnoredDuringExecution"
)

// nodeAffinity moves pods whose node no longer meets their node affinity, or that prefer another.
type nodeAffinity struct {
	byNode
	scope
	required, preferred bool
}

func (a *nodeAffinityArgs) Build(problems *Problems) Strategy {
	path := field.NewPath("nodeAffinityType")
	if len(a.NodeAffinityType) == 0 {
		problems.fail(field.Required(path, "list "+requiredAffinity+", "+preferredAffinity+" or both"))
	}
	for i, kind := range a.NodeAffinityType {
		if kind != requiredAffinity && kind != preferredAffinity {
			problems.warn(field.NotSupported(path.Index(i), kind, []string{requiredAffinity, preferredAffinity}))
		}
	}
	return &nodeAffinity{
		scope:     a.scope(problems),
		required:  slices.Contains(a.NodeAffinityType, requiredAffinity),
		preferred: slices.Contains(a.NodeAffinityType, preferredAffinity),
	}
}

func (n *nodeAffinity) Events() []cluster.Event {
	events := []cluster.Event{cluster.NodeChanged, cluster.NodeReady, cluster.PodPlaced, cluster.PodChanged}
	if n.preferred {
		events = append(events, cluster.TaintChanged)
	}
	return events
}

func (n *nodeAffinity) Affected(s *Scene, signal *cluster.Signal) Reach {
	switch pod := signal.Pod; {
	case signal.Node == nil:
	case pod != nil:
		if signal.Rearranges() && (n.violates(pod, signal.Node) || n.wishes(pod, signal.Node)) {
			return onNode(pod.NodeName)
		}
	case n.preferred && s.opens(signal):
		return Reach{All: true}
	case signal.Event != cluster.TaintChanged:
		return onNode(signal.Node.Name)
	}
	return Reach{}
}

func (n *nodeAffinity) violates(pod *cluster.Pod, node *cluster.Node) bool {
	return n.required && pod.HasNodeAffinity && !pod.Selects(node)
}

// wishes reports whether some node could suit the pod better.
func (n *nodeAffinity) wishes(pod *cluster.Pod, node *cluster.Node) bool {
	return n.preferred && pod.Preference(node) < pod.MaxPreference
}

func (n *nodeAffinity) Evaluate(s *Scene, target cluster.Target) Result {
	return judgeNode(s, target.Name, n.scope, func(pod *cluster.Pod, node *cluster.NodeInfo) *decision.Proposal {
		changed := s.oldEnoughAt(cluster.NodeChanged, node.Node, nil, node.ChangedAt)
		if n.violates(pod, node.Node) {
			return &decision.Proposal{
				Kind: decision.RequiredMove, Pod: pod, NotBefore: changed,
				Reason: fmt.Sprintf("the labels of node %s do not meet the pod's required node affinity", node.Name),
			}
		}
		if !n.wishes(pod, node.Node) {
			return nil
		}
		weight := pod.Preference(node.Node)
		for _, other := range s.Cluster.Nodes() {
			if better := pod.Preference(other.Node); better > weight && s.Open(other.Node) && pod.CouldRun(other.Node) {
				return &decision.Proposal{
					Kind: decision.OptionalMove, Pod: pod,
					NotBefore: latest(changed, s.oldEnoughAt(cluster.NodeChanged, other.Node, nil, other.ChangedAt)),
					Reason:    fmt.Sprintf("the pod's preferred node affinity weighs %d on node %s and %d on its own node %s", better, other.Name, weight, node.Name),
				}
			}
		}
		return nil
	})
}

func (n *nodeAffinity) Measure() string { return "unmet node preferences" }

func (n *nodeAffinity) Cost(_ *Scene, pod *cluster.Pod) decision.Cost {
	if !n.preferred || pod.MaxPreference == 0 || !n.covers(pod.Template) {
		return nil
	}
	return func(node *cluster.NodeInfo) float64 { return float64(pod.MaxPreference - pod.Preference(node.Node)) }
}

func (n *nodeAffinity) Explain(s *Scene, pod *cluster.Pod) string {
	if why := cmp.Or(n.uncovered(pod), s.immobile(pod)); why != "" {
		return why
	}
	switch node := s.Cluster.Node(pod.NodeName).Node; {
	case !pod.Selects(node) && !pod.HasNodeAffinity:
		return fmt.Sprintf("node %s no longer meets the pod's nodeSelector, but only node affinity counts", node.Name)
	case !pod.Selects(node):
		return fmt.Sprintf("node %s breaks the pod's required node affinity, but `nodeAffinityType` lacks %s", node.Name, requiredAffinity)
	case n.wishes(pod, node):
		return fmt.Sprintf("no available node suits the pod's preferred node affinity better than %s", node.Name)
	case pod.Preference(node) < pod.MaxPreference:
		return fmt.Sprintf("the pod would prefer another node, but `nodeAffinityType` lacks %s", preferredAffinity)
	case !pod.HasNodeAffinity && pod.MaxPreference == 0:
		return "the pod has no node affinity"
	default:
		return fmt.Sprintf("node %s meets the pod's node affinity", node.Name)
	}
}
