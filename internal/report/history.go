package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/move"
	"github.com/reseat/reseat/internal/podmove"
)

// maxHistory bounds the moves under an explanation.
const maxHistory = 10

func (in *Input) historyOf(namespace string, subject podmove.Subject) []podmove.PodMove {
	return podmove.ListOf(podmove.Where(in.History, func(m *podmove.PodMove) bool {
		return m.Namespace == namespace && m.Concerns(subject) && m.Status.Phase != decision.PhaseWithdrawn
	})).Items
}

func explainMoved(in *Input, namespace, name string, history []podmove.PodMove) (*PodExplanation, error) {
	for _, m := range slices.Backward(history) {
		if s := &m.Status; m.Spec.Pod == name && m.Started() {
			outcome := PodOutcome{Subject: Subject{Pod: namespace + "/" + name, Workload: s.Workload, Node: s.From}, Outcome: OutcomeMoved}
			outcome.Summary = fmt.Sprintf("at %s, %s: %s; %s", decision.Timestamp(m.Time()), s.Strategy, s.Reason, Standing(&m))
			return &PodExplanation{Basis: in.basis(), PodOutcome: outcome, Answers: []Answer{}, History: history}, nil
		}
	}
	return nil, missingPod(in, namespace, name)
}

// Standing says in a sentence how far a move has come.
func Standing(m *podmove.PodMove) string {
	s := &m.Status
	why := s.Message
	if s.Setting != "" {
		why += " (to change that: " + s.Setting + ")"
	}
	switch phase := s.Phase; {
	case phase == decision.PhaseSucceeded && s.Replacement == "":
		return "evicted from " + cmp.Or(s.From, "no node")
	case phase == decision.PhaseSucceeded:
		return fmt.Sprintf("moved from %s to %s as %s%s", cmp.Or(s.From, "no node"), s.To, s.Replacement, downtimeClause(m))
	case phase == decision.PhaseFailed && !m.Started():
		return "refused: " + why
	case phase == decision.PhaseFailed, phase == decision.PhaseWithdrawn:
		return strings.ToLower(string(phase)) + ": " + why
	case s.Blocked:
		return "blocked: " + why
	case phase == decision.PhaseHeld:
		return fmt.Sprintf("held by the %s check: %s", s.Check, why)
	case m.AwaitsApproval():
		return fmt.Sprintf("waits for approval: reseat approve %s -n %s", m.Name, m.Namespace)
	case phase.Waiting():
		return strings.TrimSuffix("waits for its turn: "+s.Message, ": ")
	case phase == move.AwaitingReplacement:
		return "evicted, and its replacement has no node yet"
	case s.Replacement != "":
		return fmt.Sprintf("%s, with its replacement %s on %s", phase, s.Replacement, s.To)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s: %s", s.Phase, s.Message), ": ")
}

func downtimeClause(m *podmove.PodMove) string {
	switch downtime := downtimeOf(m); downtime {
	case "-":
		return ""
	case "none":
		return ", with no downtime"
	default:
		return ", with " + downtime + " of downtime"
	}
}

func downtimeOf(m *podmove.PodMove) string {
	switch d := m.Status.Downtime; {
	case d == nil:
		return "-"
	case d.Duration == 0:
		return "none"
	case d.Duration < time.Second:
		return d.Duration.String()
	default:
		return d.Round(100 * time.Millisecond).String()
	}
}

// Foreseen says in a sentence what a simulated move would come to.
func Foreseen(m *podmove.PodMove) string {
	s := &m.Status
	route := fmt.Sprintf("move from %s to %s", s.From, cmp.Or(s.To, "a node that has yet to come"))
	if s.Surge {
		route += ", starting its replacement first"
	}
	switch {
	case s.Phase == decision.PhaseAwaitingApproval:
		return "once approved, would " + route
	case s.Phase.Waiting(), s.Phase == decision.PhaseFailed:
		return Standing(m)
	case s.Downtime == nil || s.Downtime.Duration > 0:
		return "would " + route + ", with downtime"
	}
	return "would " + route
}

// WriteHistory writes a table with a reason under each row.
func WriteHistory(out io.Writer, style Style, moves []*podmove.PodMove) error {
	p := &page{Style: style}
	p.moves(0, moves)
	return p.flush(out)
}

func (p *page) history(all []podmove.PodMove) {
	if len(all) == 0 {
		return
	}
	p.heading("History")
	var shown []*podmove.PodMove
	for i := len(all) - p.bound(len(all), maxHistory); i < len(all); i++ {
		shown = append(shown, &all[i])
	}
	p.moves(2, shown)
	p.omitted(2, len(all)-len(shown), "before these")
}

func (p *page) moves(indent int, moves []*podmove.PodMove) {
	rows := [][]span{each([]string{"TIME", "POD", "FROM", "TO", "PHASE", "DOWNTIME", "HELPED"}, func(title string) span { return span{faint, title} })}
	inks := map[decision.Phase]ink{decision.PhaseSucceeded: green, decision.PhaseFailed: red}
	for _, m := range moves {
		s, helped := &m.Status, "-"
		if s.Helped != nil {
			helped = map[bool]string{true: "yes", false: "no"}[*s.Helped]
		}
		to := cmp.Or(s.To, m.Spec.To, "-")
		if s.Replacement == "" && to != "-" { // only expected
			to = "(" + to + ")"
		}
		rows = append(rows, []span{
			{text: decision.Timestamp(m.Time())}, {bold, m.Namespace + "/" + m.Spec.Pod}, {cyan, cmp.Or(s.From, "-")}, {cyan, to},
			{cmp.Or(inks[s.Phase], yellow), string(cmp.Or(s.Phase, decision.PhasePending))}, {text: downtimeOf(m)}, {text: helped},
		})
	}
	align(rows)
	p.line(indent, rows[0]...)
	for i, m := range moves {
		p.line(indent, rows[i+1]...)
		if s := &m.Status; s.Strategy != "" {
			p.sentence(indent+2, span{}, span{text: strings.TrimSuffix(s.Strategy+": "+s.Reason, ": ")})
		}
		if m.Status.Phase != decision.PhaseSucceeded {
			p.sentence(indent+2, span{}, span{yellow, Standing(m)})
		}
	}
}
