package decision

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Wait is what a refusal depends on. A change to any part has the key evaluated again.
type Wait struct {
	Time   time.Time
	Topics []Topic
	// Line is a shared limit. Its keys are released in order, one by one, from Time or when it is signalled.
	Line Topic
	// Room waits for a node to have room for the template.
	Room *cluster.Template
	// Shifts narrows TopicScores to the pods' changes that pass a test. It takes one for each time that Topics has that topic.
	Shifts []ShiftTest
}

// ShiftTest reports whether it may matter that a pod of the template has come to the node, left it or changed there. The node may be nil.
type ShiftTest func(*cluster.Template, *cluster.NodeInfo) bool

// Narrow reports whether Shifts speaks for all that the wait has to do with TopicScores.
func (w *Wait) Narrow() bool {
	untested := -len(w.Shifts)
	for _, topic := range w.Topics {
		if topic.Kind == TopicScores {
			untested++
		}
	}
	return len(w.Shifts) > 0 && untested == 0
}

// Topic names something whose changes can be waited for: an object; with no
// name, any of a kind in a namespace; or one of the kinds below.
type Topic cluster.Ref

// Topics that are not objects.
const (
	// TopicReadiness is any pod in a namespace becoming Ready.
	TopicReadiness cluster.Kind = "Readiness"
	// TopicPending is the set of pods that wait for a node.
	TopicPending cluster.Kind = "Pending"
	// TopicScores is anything that can change how the scheduler ranks nodes, or what a strategy measures.
	TopicScores cluster.Kind = "Scores"
	// TopicDevices is anything that can change which devices are free, in any namespace.
	TopicDevices cluster.Kind = "Devices"
	// TopicMoves is a plan reaching its next phase.
	TopicMoves cluster.Kind = "Moves"
	// TopicLimit is a shared limit, named by its check.
	TopicLimit cluster.Kind = "Limit"
)

// On waits for a change to any of the topics.
func On(topics ...Topic) Wait { return Wait{Topics: topics} }

// AnyOf is the topic for every object of a kind in a namespace.
func AnyOf(kind cluster.Kind, namespace string) Topic { return Topic{Kind: kind, Namespace: namespace} }

// NodeTopic is the topic for one node.
func NodeTopic(name string) Topic { return Topic{Kind: cluster.KindNode, Name: name} }

// Limit is the line of the keys that a check's shared limit holds.
func Limit(check Check) Topic { return Topic{Kind: TopicLimit, Name: string(check)} }

// Refunded is signalled when an eviction stops counting against the caps before its time.
var Refunded = Topic{Kind: TopicLimit, Name: "refunded"}

// SteeringWorks is signalled when replacements can be steered again.
var SteeringWorks = Topic{Kind: TopicLimit, Name: "steering"}

// PlacementInputs lists the objects, other than pods and nodes, that the pod's placement reads.
func PlacementInputs(pod *cluster.Pod) []Topic {
	topics := []Topic{AnyOf(cluster.KindService, pod.Namespace), AnyOf(cluster.KindNamespace, "")}
	if len(pod.Claims)+len(pod.Ephemeral) > 0 {
		topics = append(topics, AnyOf(cluster.KindClaim, pod.Namespace), AnyOf(cluster.KindVolume, ""),
			AnyOf(cluster.KindCSINode, ""), AnyOf(cluster.KindStorageClass, ""))
	}
	if pod.MayUseDevices() {
		topics = append(topics, AnyOf(TopicDevices, ""))
	}
	return topics
}
