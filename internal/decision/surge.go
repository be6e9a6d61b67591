package decision

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
)

// SurgeRecord is the annotation reseat/move on a detached pod. Add fields, but never rename one: any later release must read it.
type SurgeRecord struct {
	// ReplicaSetUID comes first, where the admission policy looks for it.
	ReplicaSetUID types.UID `json:"replicaSetUID"`
	ReplicaSet    string    `json:"replicaSet"`
	Since         time.Time `json:"since"`
	Strategy
	Trigger     cluster.Event `json:"trigger"`
	Kind        Kind          `json:"kind"`
	Reason      string        `json:"reason"`
	Destination string        `json:"destination,omitempty"`
	Steered     bool          `json:"steered,omitempty"`
	CostBefore  float64       `json:"costBefore,omitempty"`
	// Replicas and Available are the Deployment's when the surge began.
	Replicas  int `json:"replicas"`
	Available int `json:"available"`
	// PodMove is the move's. The fields after it are what an operator asked for.
	PodMove        string `json:"podMove,omitempty"`
	To             string `json:"to,omitempty"`
	LosesLocalData bool   `json:"deleteEmptyDirData,omitempty"`
}

// ReadSurgeRecord returns the zero record for a damaged one. Its pod can still be attached, by its label.
func ReadSurgeRecord(annotations map[string]string) (record SurgeRecord) {
	if json.Unmarshal([]byte(annotations[cluster.AnnotationMove]), &record) != nil {
		return SurgeRecord{}
	}
	return record
}

// Encode gives the annotation's value.
func (r SurgeRecord) Encode() string {
	text, _ := json.Marshal(r) // only a cost that is not finite fails, and a Prediction has none
	return string(text)
}

// Owner is the ReplicaSet that the pod had.
func (r SurgeRecord) Owner() cluster.OwnerRef {
	return cluster.OwnerRef{Kind: cluster.KindReplicaSet, Name: r.ReplicaSet, UID: r.ReplicaSetUID}
}

// DetachRequest asks to take a pod from its ReplicaSet.
type DetachRequest struct {
	ID     ActionID
	Pod    *cluster.Pod
	Record SurgeRecord
}

// AttachRequest asks to give a detached pod back to its ReplicaSet.
type AttachRequest struct {
	ID  ActionID
	Pod *cluster.Pod
	// Surplus, where set, is a Ready replacement that the ReplicaSet should remove in the pod's place.
	Surplus *cluster.Pod
}

// Surge is a step in a move that starts the new pod first.
type Surge struct {
	Eviction
	Step SurgeStep
	// Cause is why it was rolled back, or what the API server said to a write.
	Cause string
	// Result is the answer to a write that failed.
	Result Result
}

// SurgeStep is how far a surge has come. One that succeeds ends as any move does, with an Eviction and an Outcome.
type SurgeStep string

// The steps of a surge.
const (
	SurgeDetached     SurgeStep = "Detached"
	SurgeResumed      SurgeStep = "Resumed"
	SurgeRolledBack   SurgeStep = "RolledBack"
	SurgeDetachFailed SurgeStep = "DetachFailed"
	SurgeAttachFailed SurgeStep = "AttachFailed"
)
