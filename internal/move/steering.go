package move

import (
	"cmp"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Steering is how far a steered move has come with its replacement. It runs beside the phases, since
// the replacement may appear in any of them.
type Steering struct {
	Stage SteeringStage
	// Nominee is the gated pod that was given the move's node.
	Nominee *cluster.Pod
	// Refused is what the API server said, if it did not take the nomination.
	Refused string
}

// SteeringStage is one of the steps of steering.
type SteeringStage uint8

// The stages.
const (
	AwaitingGate SteeringStage = iota
	Nominated
	// Withdrawn is a nominee that fits nowhere. Autoscalers would skip it while it has a nomination.
	Withdrawn
	Landed
)

// ExpectsGate reports whether the webhook is to gate a new pod for the move.
func (m *Move) ExpectsGate() bool {
	return m.Verdict.Steered && m.Steering.Stage == AwaitingGate && m.ReservesRoom() && m.Pod.Controller() != ""
}

// nomination is the ID of the writes to the replacement, which are apart from those to the old pod.
func (m *Move) nomination() decision.ActionID { return decision.ActionID{Owner: m.ID, Serial: -1} }

func (s *step) steer() {
	if !s.Verdict.Steered || s.Steering.Stage == Landed {
		return
	}
	if r := s.o.Reply; r != nil && r.ID == s.nomination() && r.Result != decision.Accepted && s.Steering.Stage == Nominated {
		s.Steering.Refused = r.Message
	}
	pod := s.o.Nominee
	if s.Steering.Nominee == nil && s.wantsReplacement() {
		pod = s.Replacement // never gated, or nominated by an earlier process
	}
	switch {
	case s.o.Gated != nil:
		s.Steering = Steering{Stage: Nominated, Nominee: s.o.Gated}
		s.do(Nominate{NominateRequest: decision.NominateRequest{ID: s.nomination(), Pod: s.o.Gated, Node: s.Verdict.Destination}})
	case pod == nil:
	case placed(pod):
		s.land(pod)
	case pod.Unschedulable() && pod.Detail.Nominated == s.Verdict.Destination && s.Steering.Stage != Withdrawn:
		s.withdraw(pod)
		s.Steering.Stage, s.Steering.Nominee = Withdrawn, pod
	}
}

func (s *step) withdraw(pod *cluster.Pod) {
	s.do(Nominate{NominateRequest: decision.NominateRequest{ID: s.nomination(), Pod: pod, Node: s.Verdict.Destination, Withdraw: true}})
}

func (s *step) land(pod *cluster.Pod) {
	report := decision.Steering{Case: s.Case, Replacement: pod.Key(), Destination: s.Verdict.Destination, Node: pod.NodeName}
	switch {
	case pod.NodeName == s.Verdict.Destination:
	case s.Steering.Nominee == nil:
		report.Miss, report.Ungated = "the webhook did not gate it", true
	case s.Steering.Refused != "":
		report.Miss = "its nomination failed: " + s.Steering.Refused
	default:
		report.Miss = "the scheduler did not follow the nomination; the node may have filled up"
	}
	if s.Steering.Stage == Nominated { // older API servers keep it after binding
		s.withdraw(pod)
	}
	s.Steering.Stage = Landed
	s.do(ReportSteering{Steering: report})
}

// stopSteering leaves no nomination behind a move that has ended.
func (s *step) stopSteering() {
	if s.Ended() && s.Steering.Stage == Nominated {
		s.withdraw(cmp.Or(s.o.Nominee, s.Steering.Nominee))
		s.Steering.Stage = Withdrawn
	}
}
