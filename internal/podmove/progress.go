package podmove

import (
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/decision"
)

// longestText keeps a PodMove small, whatever a webhook has answered.
const longestText = 1024

// Of returns the PodMove that shows a move's progress.
func Of(p *decision.Progress) *PodMove {
	m := &PodMove{ObjectMeta: metav1.ObjectMeta{Namespace: p.Object.Namespace, Name: p.Object.Name, UID: p.Request}, Spec: Spec{Origin: Controller}}
	if p.Strategy == decision.RequestedMove {
		m.Spec.Origin = Request
	}
	s := &m.Status
	s.Phase, s.Message, s.Plan = p.Phase, shorten(p.Message), p.Plan
	if r := p.Refusal; r != nil {
		s.Check, s.Setting, s.Blocked = r.Check, shorten(r.Setting), r.Never || r.Stuck
	}
	if p.Phase.Ended() {
		s.FinishedAt, s.Helped = metav1.NewTime(p.At), p.Helped
	}
	if p.Downtime != nil {
		s.Downtime = &metav1.Duration{Duration: p.Downtime.Round(time.Millisecond)}
	}
	if p.Pod == nil {
		return m
	}
	m.Spec.Pod, m.Spec.UID = p.Pod.Name, p.Pod.UID
	s.From, s.To, s.Surge, s.Steered = p.Pod.NodeName, p.Verdict.Destination, p.Verdict.Surge, p.Verdict.Steered
	s.Profile, s.Strategy, s.StartedAt = p.Strategy.Profile, p.Strategy.Name, metav1.NewTime(p.Started)
	if p.Reason != "" { // the ledger keeps neither of these
		s.Trigger, s.Reason = string(p.Trigger), shorten(p.Reason)
	}
	if len(p.Pod.Owners) > 0 {
		s.Workload = p.Pod.Workload.Kind.Name() + "/" + p.Pod.Workload.Name
	}
	if r := p.Replacement; r != nil && r.NodeName != "" {
		s.Replacement, s.To = r.Name, r.NodeName
	}
	return m
}

func shorten(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText], "") + "…"
}

// statusPatch is a merge patch. It keeps what an earlier process knew and this one does not, and removes what no longer holds.
func statusPatch(s Status) ([]byte, error) {
	outdated := []string{"message", "check", "setting", "blocked"}
	if s.Phase.Waiting() {
		outdated = append(outdated, "replacement", "startedAt")
	}
	if !s.StartedAt.IsZero() || s.Phase == decision.PhaseHeld {
		outdated = append(outdated, "to", "surge", "steered")
	}
	fields := map[string]json.RawMessage{}
	for _, name := range outdated {
		fields[name] = json.RawMessage("null")
	}
	text, err := json.Marshal(s)
	if err == nil {
		err = json.Unmarshal(text, &fields)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(map[string]map[string]json.RawMessage{"status": fields})
}
