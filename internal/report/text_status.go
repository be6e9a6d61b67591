package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// These keep a status to one screen.
const (
	maxPoolRows = 16
	maxMoving   = 3
	maxChecks   = 4
	// evenWithin is how many percentage points apart the zones may be and count as balanced.
	evenWithin = 10
)

// WriteText writes the status for people.
func (s *Status) WriteText(out io.Writer, style Style) error {
	p := &page{Style: style}
	p.basis(&s.Basis)
	p.blank()
	s.writePools(p)
	p.blank()
	p.field(0, "Balance", s.balance())
	p.field(0, "Savings", s.Savings.sentence())
	p.field(0, "Plan", strings.TrimPrefix(s.plan.summary(), "Plan: "))
	if gains := s.plan.gained(); gains != "" {
		p.field(0, "Gain", gains+".")
	}
	if s.Pending > 0 {
		p.field(0, "Pending", fmt.Sprintf("%s, and the plan places %d of them.", counted(s.Pending, "pod", "is Pending", "are Pending"), s.Gains.PodsPlaced))
	}
	p.list("Moving", "Nothing.", maxMoving, "moves", each(s.Moving, func(m Moving) string { return m.Pod + ": " + m.Summary }))
	p.list("Held", "Nothing.", maxChecks, "checks", each(s.Held, func(h HeldByCheck) string {
		such := ","
		if h.Count > 1 {
			such = ", such as"
		}
		return fmt.Sprintf("%d by %s%s %s: %s", h.Count, h.Check, such, h.First.label(), h.First.Refusal.Reason)
	}))
	p.blank()
	p.hint("For each move and hold: reseat plan. As a page: reseat ui")
	return p.flush(out)
}

// list writes sentences under one label.
func (p *page) list(label, none string, limit int, what string, sentences []string) {
	if len(sentences) == 0 {
		sentences = []string{none}
	}
	shown := p.bound(len(sentences), limit)
	for _, sentence := range sentences[:shown] {
		p.field(0, label, sentence)
		label = ""
	}
	p.omitted(9, len(sentences)-shown, what)
}

// writePools has a row for each zone of each pool. Where those are too many, it has one for each of the largest pools, and one for each zone.
func (s *Status) writePools(p *page) {
	extended := extendedColumns([]NodeLoad{{Allocatable: s.Total.Allocatable, Before: s.Total.Requested}})
	extended = extended[:p.bound(len(extended), 1)]
	titles := slices.Concat([]string{"POOL", "ZONE", "NODES", "CPU", "BY NODE", "MEMORY", "PODS"}, each(extended, func(name corev1.ResourceName) string { return string(name) }))
	if s.Total.HourlyCost > 0 {
		titles = append(titles, "AN HOUR")
	}
	rows := [][]span{each(append(titles, ""), func(title string) span { return span{faint, title} })}
	row := func(pool span, zone string, u *Usage) {
		rows = append(rows, slices.Concat([]span{pool, {text: zone}}, u.cells(extended, s.Total.HourlyCost > 0)))
	}
	pools, detail := slices.Clone(s.Pools), 0
	for _, pool := range pools {
		detail += len(pool.Zones)
	}
	byZone := p.bound(detail, maxPoolRows) == detail
	if !byZone {
		slices.SortStableFunc(pools, func(a, b Pool) int { return b.Nodes - a.Nodes })
		pools = pools[:p.bound(len(pools), max(maxPoolRows/2, maxPoolRows-len(s.Zones)))]
	}
	for _, pool := range pools {
		name := span{bold, cmp.Or(pool.Name, "(none)")}
		if !byZone {
			row(name, "all", &pool.Usage)
			continue
		}
		for _, zone := range pool.Zones {
			row(name, cmp.Or(zone.Name, "(none)"), &zone.Usage)
			name = span{}
		}
	}
	if !byZone {
		for _, zone := range s.Zones[:p.bound(len(s.Zones), maxPoolRows/2)] {
			row(span{text: "all"}, cmp.Or(zone.Name, "(none)"), &zone.Usage)
		}
	}
	if detail > 1 {
		row(span{bold, "all"}, "all", &s.Total)
	}
	p.table(0, rows)
	if !byZone {
		p.line(0, span{faint, fmt.Sprintf("… --all shows each zone of all %s", count(len(s.Pools), "pool"))})
	}
}

func (u *Usage) cells(extended []corev1.ResourceName, priced bool) []span {
	byNode := fmt.Sprintf("%d–%d%%", u.LeastCPU, u.MostCPU)
	if u.LeastCPU == u.MostCPU {
		byNode = fmt.Sprintf("%d%%", u.MostCPU)
	}
	cells := []span{
		{text: strconv.Itoa(u.Nodes)}, {text: bar(u.Requested.MilliCPU, u.Allocatable.MilliCPU)}, {text: byNode},
		{text: bar(u.Requested.MemoryBytes, u.Allocatable.MemoryBytes)}, {text: strconv.FormatInt(u.Requested.Pods, 10)},
	}
	for _, name := range extended {
		cells = append(cells, extendedCell(u.Requested.Extended[name], u.Requested.Extended[name], u.Allocatable.Extended[name]))
	}
	if priced {
		cells = append(cells, span{text: price(u.HourlyCost)})
	}
	var trouble []string
	if u.NotReady > 0 {
		trouble = append(trouble, fmt.Sprintf("%d not Ready", u.NotReady))
	}
	if u.Cordoned > 0 {
		trouble = append(trouble, fmt.Sprintf("%d cordoned", u.Cordoned))
	}
	return append(cells, span{yellow, strings.Join(trouble, ", ")})
}

func price(hourly float64) string { return strconv.FormatFloat(hourly, 'f', -1, 64) }

// balance compares the zones by the resource in which they differ most.
func (s *Status) balance() string {
	if s.Total.Nodes == 0 {
		return "The cluster has no node."
	}
	nodes := fmt.Sprintf("Nodes have %d%% to %d%% of their CPU requested.", s.Total.LeastCPU, s.Total.MostCPU)
	zones := slices.DeleteFunc(slices.Clone(s.Zones), func(z Zone) bool { return z.Name == "" })
	if len(zones) < 2 {
		return nodes
	}
	widest, sentence := evenWithin, fmt.Sprintf("The zones are within %d points of each other.", evenWithin)
	for _, resource := range []struct {
		name string
		of   func(Zone) int
	}{
		{"CPU", func(z Zone) int { return percentOf(z.Requested.MilliCPU, z.Allocatable.MilliCPU) }},
		{"memory", func(z Zone) int { return percentOf(z.Requested.MemoryBytes, z.Allocatable.MemoryBytes) }},
	} {
		byLoad := func(a, b Zone) int { return resource.of(a) - resource.of(b) }
		if most, least := slices.MaxFunc(zones, byLoad), slices.MinFunc(zones, byLoad); byLoad(most, least) > widest {
			widest = byLoad(most, least)
			sentence = fmt.Sprintf("Zone %s has %d%% of its %s requested, and zone %s %d%%.", most.Name, resource.of(most), resource.name, least.Name, resource.of(least))
		}
	}
	return sentence + " " + nodes
}

func (s *Savings) sentence() string {
	if s.Nodes == 0 {
		return fmt.Sprintf("None: without any one node, its pool and zone would be over %d%% full, or a Pending pod could use the node.", savingsFill)
	}
	cost := ""
	if s.HourlyCost > 0 {
		cost = fmt.Sprintf(" (%s an hour)", price(s.HourlyCost))
	}
	return fmt.Sprintf("About %s%s could go by requests alone, with the rest at most %d%% full. A plan with HighNodeUtilization gives the real figure.",
		count(s.Nodes, "node"), cost, savingsFill)
}
