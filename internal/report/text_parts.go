package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

// maxRuledOut bounds the groups of nodes under one refusal.
const maxRuledOut = 8

func (p *page) basis(b *Basis) {
	if p.bare {
		return
	}
	p.field(0, "Cluster", fmt.Sprintf("%s (%s, %s)", b.Cluster.Source, count(b.Cluster.Nodes, "node"), count(b.Cluster.Pods, "pod")))
	p.field(0, "Policy", b.Policy.Source)
	if l := b.Ledger; l != nil {
		p.field(0, "Ledger", fmt.Sprintf("%s (%s, %d in flight, %s)", l.Source, count(l.Evictions, "recent eviction"), l.InFlight, count(l.Backoffs, "back-off")))
	}
	for _, mode := range b.modes() {
		p.sentence(0, span{yellow, "Mode     "}, span{yellow, mode})
	}
}

// modes says what keeps the plan from being carried out.
func (b *Basis) modes() []string {
	if b.Policy.Paused {
		return []string{"paused: " + b.Policy.PauseReason + ". Nothing is evicted; this is what would happen once resumed."}
	}
	modes := []string{}
	for _, group := range grouped(b.Policy.Strategies, func(s Strategy) policy.Mode { return s.Mode }) {
		which := "every strategy"
		if len(group) < len(b.Policy.Strategies) {
			which = strings.Join(each(group, b.title), ", ")
		}
		if m := group[0].Mode; m != policy.Enforce {
			modes = append(modes, fmt.Sprintf("%s for %s, so no pod is evicted for that; this is what would happen %s.", m, which, condition(m)))
		}
	}
	return modes
}

// title adds the profile only where the name alone would be ambiguous.
func (b *Basis) title(s Strategy) string {
	if slices.ContainsFunc(b.Policy.Strategies, func(other Strategy) bool { return other.Name == s.Name && other.Profile != s.Profile }) {
		return fmt.Sprintf("%s (profile %s)", s.Name, s.Profile)
	}
	return s.Name
}

func (s Subject) label() string {
	switch {
	case s.Pod == "":
		return "node " + s.Node
	case s.Replacement:
		return "the replacement of " + s.Pod
	}
	return s.Pod
}

func (e *Eviction) route() string {
	from := cmp.Or(e.Node, "no node")
	switch {
	case e.Destination == "" && e.Kind == decision.Removal:
		return from + ", removed"
	case e.Destination == "":
		return from + " → no node yet"
	case e.Steered:
		return fmt.Sprintf("%s → %s, steered", from, e.Destination)
	case e.Alternatives > 0:
		return fmt.Sprintf("%s → %s or %s", from, e.Destination, count(e.Alternatives, "other"))
	}
	return from + " → " + e.Destination
}

func (p *page) cautions(indent int, e *Eviction) {
	if e.Downtime {
		p.sentence(indent, span{red, "downtime: "}, span{text: "it is its workload's only Ready replica"})
	}
	if e.Surge {
		p.sentence(indent, span{cyan, "surge: "}, span{text: "it serves until its replacement is available"})
	}
	for _, note := range e.Notes {
		p.sentence(indent, span{faint, "note: "}, span{text: note})
	}
}

func (p *page) refusal(indent int, r *Refusal, now time.Time) {
	label := span{yellow, fmt.Sprintf("✗ %s: ", r.Check)}
	p.sentence(indent, label, span{text: r.Reason})
	p.remedy(indent+2, r, now)
	groups := grouped(r.RuledOut, func(node decision.RuledOut) string { return node.Reason })
	shown, rest := p.bound(len(groups), maxRuledOut), len(r.RuledOut)
	// Where not all fit, the scheduler's choice matters most, and then the commonest causes.
	slices.SortStableFunc(groups, func(a, b []decision.RuledOut) int {
		weight := func(group []decision.RuledOut) int {
			if strings.HasSuffix(group[0].Reason, "highest") {
				return math.MaxInt
			}
			return len(group)
		}
		return cmp.Compare(weight(b), weight(a))
	})
	title := "nodes"
	for _, group := range groups[:shown] {
		p.field(indent+2, title, p.names(each(group, func(r decision.RuledOut) string { return r.Node }))+": "+group[0].Reason)
		title, rest = "", rest-len(group)
	}
	p.omitted(indent+11, rest, "nodes")
}

func (p *page) remedy(indent int, r *Refusal, now time.Time) {
	until := r.Until
	if !r.UntilTime.IsZero() {
		until = strings.TrimPrefix(fmt.Sprintf("%s, or %s (in %s)", until, r.UntilTime.Format(time.RFC3339), max(0, r.UntilTime.Sub(now))), ", or ")
	}
	p.field(indent, "until", until)
	p.field(indent, "change", r.Setting)
}

func (p *page) consolidation(indent int, c *Consolidation) {
	state := map[decision.ConsolidationStep]string{
		decision.ConsolidationQueued:  "is tainted, and waits its turn",
		decision.ConsolidationCleared: "loses the pods that request a resource of `thresholds`, and keeps the rest",
		decision.ConsolidationStarted: "is tainted, but not yet emptied",
		decision.ConsolidationEmptied: "is emptied, and stays tainted for an autoscaler to remove",
		decision.ConsolidationLifted:  "loses its consolidation taint",
	}
	p.sentence(indent, span{bold, c.Node + " "}, span{text: state[c.State]})
	p.sentence(indent+2, span{}, span{faint, c.Reason})
}

func (pending *Pending) verdict() string {
	if pending.Node != "" {
		return "is Pending, and would get node " + pending.Node
	}
	return "is Pending"
}

func (p *page) pending(indent int, pending *Pending) {
	p.sentence(indent, span{}, span{text: pending.Reason})
	if room := pending.Room; room != nil {
		verb := "would make"
		if pending.Node != "" {
			verb = "makes"
		}
		p.sentence(indent, span{}, span{text: fmt.Sprintf("moving %s %s room on node %s:", count(len(room.Moves), "pod"), verb, room.Node)})
		for _, move := range room.Moves {
			p.line(indent+2, span{text: move.Pod}, span{cyan, strings.TrimSuffix(" → "+move.Destination, " → ")})
		}
	}
	if pending.NoRoom != "" {
		p.sentence(indent, span{yellow, "no room is made: "}, span{text: pending.NoRoom})
		p.field(indent+2, "change", pending.Setting)
	}
}
