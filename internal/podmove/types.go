// Package podmove is the PodMove API: its types and client, and the Writer that keeps their status and prunes them.
package podmove

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/decision"
)

// PodMove is a request to move a pod, or the record of a move. deploy/chart/podmove-crd.yaml describes each field.
type PodMove struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// Origin says who made a PodMove, and so whether it is carried out.
type Origin string

// The origins.
const (
	// Request is the only one that moves a pod.
	Request    Origin = "Request"
	Controller Origin = "Controller"
	// Probe asks whether a controller runs. One that does deletes it.
	Probe Origin = "Probe"
)

// Spec never changes, but for Approved.
type Spec struct {
	Pod                string    `json:"pod"`
	UID                types.UID `json:"uid,omitempty"`
	To                 string    `json:"to,omitempty"`
	Approved           bool      `json:"approved,omitempty"`
	DeleteEmptyDirData bool      `json:"deleteEmptyDirData,omitempty"`
	Origin             Origin    `json:"origin,omitempty"`
}

// Status is written by the controller alone.
type Status struct {
	Phase   decision.Phase `json:"phase,omitempty"`
	Message string         `json:"message,omitempty"`
	Check   decision.Check `json:"check,omitempty"`
	Setting string         `json:"setting,omitempty"`
	Blocked bool           `json:"blocked,omitempty"`
	Plan    string         `json:"plan,omitempty"`

	Workload    string `json:"workload,omitempty"`
	From        string `json:"from,omitempty"`
	To          string `json:"to,omitempty"`
	Replacement string `json:"replacement,omitempty"`
	Surge       bool   `json:"surge,omitempty"`
	Steered     bool   `json:"steered,omitempty"`

	Profile  string `json:"profile,omitempty"`
	Strategy string `json:"strategy,omitempty"`
	Trigger  string `json:"trigger,omitempty"`
	Reason   string `json:"reason,omitempty"`

	StartedAt  metav1.Time      `json:"startedAt,omitzero"`
	FinishedAt metav1.Time      `json:"finishedAt,omitzero"`
	Downtime   *metav1.Duration `json:"downtime,omitempty"`
	Helped     *bool            `json:"helped,omitempty"`
}

// List is a list of PodMoves.
type List struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []PodMove `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (m *PodMove) DeepCopyObject() runtime.Object {
	copied := *m
	m.DeepCopyInto(&copied.ObjectMeta)
	if m.Status.Downtime != nil {
		copied.Status.Downtime = new(*m.Status.Downtime)
	}
	if m.Status.Helped != nil {
		copied.Status.Helped = new(*m.Status.Helped)
	}
	return &copied
}

// DeepCopyObject implements runtime.Object.
func (l *List) DeepCopyObject() runtime.Object {
	copied := &List{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		copied.Items = append(copied.Items, *l.Items[i].DeepCopyObject().(*PodMove))
	}
	return copied
}

// Key is the PodMove's namespace and name.
func (m *PodMove) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: m.Namespace, Name: m.Name}
}

// Started reports whether anything was done to the pod.
func (m *PodMove) Started() bool { return !m.Status.StartedAt.IsZero() }

// Time is when the move started, or else when the PodMove was made.
func (m *PodMove) Time() time.Time {
	if m.Started() {
		return m.Status.StartedAt.Time
	}
	return m.CreationTimestamp.Time
}

// AwaitsApproval reports whether an approval would let it go on.
func (m *PodMove) AwaitsApproval() bool {
	return m.Status.Phase == decision.PhaseAwaitingApproval && !m.Spec.Approved
}

// Compact gives what decisions read.
func (m *PodMove) Compact() *decision.PodMove {
	return &decision.PodMove{
		NamespacedName: m.Key(), UID: m.UID, Created: m.CreationTimestamp.Time, Requested: m.Spec.Origin == Request,
		Pod: m.Spec.Pod, PodUID: m.Spec.UID, To: m.Spec.To, Approved: m.Spec.Approved, LosesLocalData: m.Spec.DeleteEmptyDirData,
		Phase: m.Status.Phase, Strategy: decision.Strategy{Profile: m.Status.Profile, Name: m.Status.Strategy}, Plan: m.Status.Plan,
		Landed: m.Status.Replacement != "" && m.Status.To != m.Status.From && (m.Spec.To == "" || m.Spec.To == m.Status.To),
	}
}
