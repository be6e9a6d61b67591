package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The bounds on a plan's lists.
const (
	maxEvictions = 50
	maxHolds     = 20
	maxNodes     = 20
)

// WriteText writes the plan for people.
func (plan *Plan) WriteText(out io.Writer, style Style) error {
	p := &page{Style: style}
	p.basis(&plan.Basis)
	if plan.Namespace != "" {
		p.field(0, "Showing", "the pods of namespace "+plan.Namespace+"; the nodes, the gain and a what-if are those of the whole cluster")
	}
	if plan.WhatIf != nil {
		plan.WhatIf.write(p)
	}
	plan.writeEvictions(p)
	if n := len(plan.Consolidations); n > 0 {
		p.heading("Consolidations")
		shown := p.bound(n, maxNodes)
		for i := range shown {
			p.consolidation(2, &plan.Consolidations[i])
		}
		p.omitted(2, n-shown, "nodes")
	}
	if n := len(plan.Surges); n > 0 {
		p.heading("Surges under way")
		shown := p.bound(n, maxHolds)
		for _, surge := range plan.Surges[:shown] {
			p.sentence(2, span{bold, surge.label() + ": "}, span{text: surge.Summary})
		}
		p.omitted(2, n-shown, "surges")
	}
	plan.writeHeld(p)
	p.waiting(&plan.Basis, plan.Waiting)
	plan.writePending(p)
	plan.writeLoads(p)
	p.blank()
	if plan.WhatIf != nil { // again, since the top may have scrolled away
		p.sentence(0, span{}, span{bold, plan.WhatIf.answer()})
	}
	p.sentence(0, span{}, span{bold, plan.summary()})
	if gains := plan.gained(); gains != "" {
		p.sentence(0, span{}, span{bold, "Gain: " + gains + "."})
	}
	p.hint("Nothing was changed. To ask about one pod: reseat explain pod NAMESPACE/NAME")
	return p.flush(out)
}

func (plan *Plan) summary() string {
	parts := []string{plan.headline()}
	var ways []string
	if n := len(slices.DeleteFunc(slices.Clone(plan.Evictions), func(e Eviction) bool { return !e.Surge })); n > 0 {
		ways = append(ways, fmt.Sprintf("%d by surge", n))
	}
	if n := len(slices.DeleteFunc(slices.Clone(plan.Evictions), func(e Eviction) bool { return !e.Downtime })); n > 0 {
		ways = append(ways, fmt.Sprintf("%d with downtime", n))
	}
	if len(ways) > 0 {
		parts[0] += " (" + strings.Join(ways, ", ") + ")"
	}
	parts = append(parts, tally(each(plan.Held, func(h Held) Subject { return h.Subject }), "consolidation", "held")...)
	parts = append(parts, tally(each(plan.Waiting, func(w Waiting) Subject { return w.Subject }), "node", "waiting")...)
	return "Plan: " + strings.Join(parts, ", ") + "."
}

func (plan *Plan) headline() string {
	switch {
	case plan.Evicts():
		return count(len(plan.Evictions), "eviction")
	case len(plan.Waiting)+len(plan.Surges) > 0, slices.ContainsFunc(plan.Held, func(h Held) bool { return !h.Refusal.Permanent }):
		return "no eviction yet"
	case len(plan.Held) > 0:
		return "no eviction"
	}
	return "nothing to evict"
}

// tally counts each pod and each node once, however many strategies name it.
func tally(subjects []Subject, nodeNoun, state string) (parts []string) {
	pods, nodes := 0, 0
	for _, group := range grouped(subjects, func(s Subject) Subject { return s }) {
		if group[0].Pod == "" {
			nodes++
		} else {
			pods++
		}
	}
	if pods > 0 {
		parts = append(parts, count(pods, "pod")+" "+state)
	}
	if nodes > 0 {
		parts = append(parts, count(nodes, nodeNoun)+" "+state)
	}
	return parts
}

// gained is empty for a plan that frees and places nothing.
func (plan *Plan) gained() string {
	g := &plan.Gains
	var parts []string
	if g.Nodes > 0 {
		parts = append(parts, count(g.Nodes, "node")+" freed")
	}
	for _, name := range slices.Sorted(maps.Keys(g.Resources)) {
		parts = append(parts, fmt.Sprintf("%d %s freed", g.Resources[name], name))
	}
	if g.HourlyCost > 0 {
		parts = append(parts, price(g.HourlyCost)+" an hour saved")
	}
	if g.UnpricedNodes > 0 {
		parts = append(parts, count(g.UnpricedNodes, "freed node")+" without a price")
	}
	if g.PodsPlaced > 0 && plan.Namespace != "" {
		parts = append(parts, count(g.PodsPlaced, "Pending pod")+" placed")
	} else if g.PodsPlaced > 0 {
		parts = append(parts, fmt.Sprintf("%d of %s placed", g.PodsPlaced, count(len(plan.Pending), "Pending pod")))
	}
	return strings.Join(parts, ", ")
}

func (plan *Plan) writePending(p *page) {
	pending := plan.Pending
	if plan.WhatIf != nil { // its answer has the rest
		pending = slices.DeleteFunc(slices.Clone(pending), func(x Pending) bool { return x.Room == nil })
	}
	if len(pending) == 0 {
		return
	}
	p.heading("Pending pods")
	type likeness struct {
		node, reason, noRoom string
		room                 *Room
	}
	groups, rest := grouped(pending, func(x Pending) likeness { return likeness{x.Node, x.Reason, x.NoRoom, x.Room} }), len(pending)
	for _, group := range groups[:p.bound(len(groups), maxHolds)] {
		first, fate := &group[0], span{yellow, "no node"}
		if first.Node != "" {
			fate = span{cyan, first.Node}
		}
		p.sentence(2, span{bold, p.names(each(group, func(x Pending) string { return x.Pod })) + " → "}, fate)
		p.pending(4, first)
		rest -= len(group)
	}
	p.omitted(2, rest, "Pending pods")
}

func (plan *Plan) writeEvictions(p *page) {
	if !plan.Evicts() {
		return
	}
	p.heading("Evictions, in order")
	shown := plan.Evictions[:p.bound(len(plan.Evictions), maxEvictions)]
	digits := len(strconv.Itoa(shown[len(shown)-1].Step))
	rows := each(shown, func(e Eviction) []span {
		return []span{{faint, fmt.Sprintf("%*d", digits, e.Step)}, {bold, e.label()}, {cyan, e.route()}, {yellow, condition(e.Mode)}}
	})
	align(rows)
	for i, e := range shown {
		p.line(2, rows[i]...)
		p.sentence(digits+4, span{}, span{text: plan.title(e.Strategy) + ": " + e.Reason})
		p.cautions(digits+4, &e)
	}
	p.omitted(2, len(plan.Evictions)-len(shown), "evictions")
}

func (plan *Plan) writeHeld(p *page) {
	if len(plan.Held) == 0 {
		return
	}
	p.heading("Held")
	type likeness struct {
		Strategy
		reason, setting string
		until           int64
	}
	groups := grouped(plan.Held, func(h Held) likeness {
		return likeness{h.Strategy, h.Refusal.Reason, h.Refusal.Setting, h.Refusal.UntilTime.Unix()}
	})
	slices.SortStableFunc(groups, func(a, b []Held) int { return len(b) - len(a) })
	rest := len(plan.Held)
	for _, group := range groups[:p.bound(len(groups), maxHolds)] {
		first := &group[0]
		p.sentence(2, span{}, span{bold, p.names(each(group, func(h Held) string { return h.label() }))})
		reason := first.Reason
		if slices.ContainsFunc(group, func(h Held) bool { return h.Reason != reason }) {
			reason = "for the first, " + reason
		}
		p.sentence(4, span{}, span{text: plan.title(first.Strategy) + ": " + reason})
		p.refusal(4, &first.Refusal, plan.At)
		rest -= len(group)
	}
	p.omitted(2, rest, "held")
}

// writeLoads shows every node of a small cluster. Of a large one it shows those that change most, and then the fullest.
func (plan *Plan) writeLoads(p *page) {
	nodes := slices.Clone(plan.Nodes)
	shown := p.bound(len(nodes), maxNodes)
	if shown < len(nodes) {
		weight := func(n NodeLoad) float64 {
			share := func(milliCPU int64) float64 {
				return math.Abs(float64(milliCPU)) / float64(max(1, n.Allocatable.MilliCPU))
			}
			if n.changes() {
				return 2 + share(n.After.MilliCPU-n.Before.MilliCPU)
			}
			return min(1, share(n.After.MilliCPU))
		}
		slices.SortStableFunc(nodes, func(a, b NodeLoad) int { return cmp.Compare(weight(b), weight(a)) })
	}
	if plan.Evicts() || plan.WhatIf != nil {
		p.heading("Requested of each node, before → after")
	} else {
		p.heading("Requested of each node")
	}
	p.loads(nodes[:shown], extendedColumns(nodes))
	rest := len(nodes) - shown
	changing := len(slices.DeleteFunc(nodes[shown:], func(n NodeLoad) bool { return !n.changes() }))
	p.omitted(2, rest, fmt.Sprintf("nodes, of which %d change", changing))
}
