package cluster

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a Kubernetes kind, or one of the model's own. A kind that Kubernetes itself does not define
// carries its API group, as in StatefulSet.apps.kruise.io, so that it is never taken for its namesake.
type Kind string

// The kinds that the model holds or recognises as owners.
const (
	KindPod                   Kind = "Pod"
	KindNode                  Kind = "Node"
	KindNamespace             Kind = "Namespace"
	KindService               Kind = "Service"
	KindBudget                Kind = "PodDisruptionBudget"
	KindClaim                 Kind = "PersistentVolumeClaim"
	KindVolume                Kind = "PersistentVolume"
	KindStorageClass          Kind = "StorageClass"
	KindCSINode               Kind = "CSINode"
	KindPriorityClass         Kind = "PriorityClass"
	KindDeployment            Kind = "Deployment"
	KindReplicaSet            Kind = "ReplicaSet"
	KindStatefulSet           Kind = "StatefulSet"
	KindReplicationController Kind = "ReplicationController"
	KindDaemonSet             Kind = "DaemonSet"
	KindJob                   Kind = "Job"

	KindUnreadable Kind = "Unreadable"
	KindUsage      Kind = "Usage"
)

// builtInOwnerGroups holds the API groups of Kubernetes' own workload controllers.
var builtInOwnerGroups = []string{"", "apps", "batch", "extensions"}

// OwnerKind is the kind of an owner reference.
func OwnerKind(apiVersion, kind string) Kind {
	return kindIn(schema.FromAPIVersionAndKind(apiVersion, kind).Group, kind)
}

func kindIn(group, kind string) Kind {
	if slices.Contains(builtInOwnerGroups, group) {
		return Kind(kind)
	}
	return Kind(kind + "." + group)
}

// Name is the kind without its group, as policies and logs have it.
func (k Kind) Name() string {
	name, _, _ := strings.Cut(string(k), ".")
	return name
}

// Group is empty for Kubernetes' own kinds.
func (k Kind) Group() string {
	_, group, _ := strings.Cut(string(k), ".")
	return group
}

// Ref names an object.
type Ref struct {
	Kind      Kind
	Namespace string
	Name      string
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind.Name() + "/" + r.Name
	}
	return r.Namespace + "/" + r.Kind.Name() + "/" + r.Name
}

// Compare orders by namespace, name and kind.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.Namespace, other.Namespace), cmp.Compare(r.Name, other.Name), cmp.Compare(r.Kind, other.Kind))
}

// storedRef has the group in a field of its own, which a reader that knows no groups ignores.
type storedRef struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// MarshalJSON implements json.Marshaler.
func (r Ref) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedRef{r.Kind.Group(), r.Kind.Name(), r.Namespace, r.Name})
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Ref) UnmarshalJSON(text []byte) error {
	var stored storedRef
	err := json.Unmarshal(text, &stored)
	*r = Ref{kindIn(stored.Group, stored.Kind), stored.Namespace, stored.Name}
	return err
}
