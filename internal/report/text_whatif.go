package report

import (
	"fmt"
	"slices"
	"strings"
)

// Finding is one part of a what-if's answer, in words.
type Finding struct {
	Title string        `json:"title"`
	Items []FindingItem `json:"items"`
}

// FindingItem is what happens to a workload, or to those of its pods that fare alike.
type FindingItem struct {
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

func (w *WhatIf) write(p *page) {
	p.field(0, "What if", w.premise(p))
	p.blank()
	verdict := span{green, "✓ "}
	if !w.Recovers {
		verdict = span{red, "✗ "}
	}
	p.sentence(0, verdict, span{bold, w.answer()})
	for _, finding := range w.findings() {
		p.heading(finding.Title)
		shown := p.bound(len(finding.Items), maxHolds)
		for _, item := range finding.Items[:shown] {
			p.line(2, span{bold, item.Subject})
			p.sentence(4, span{}, span{text: item.Text})
		}
		p.omitted(2, len(finding.Items)-shown, "of these")
	}
}

func (w *WhatIf) premise(p *page) string {
	var parts []string
	for _, part := range []struct {
		nodes     []string
		one, many string
	}{{w.Added, "is added", "are added"}, {w.Failed, "fails", "fail"}, {w.Drained, "is drained", "are drained"}} {
		if n := len(part.nodes); n > 0 {
			parts = append(parts, fmt.Sprintf("%s (%s)", counted(n, "node", part.one, part.many), p.names(part.nodes)))
		}
	}
	return strings.Join(parts, "; ")
}

// counted is a count and the verb that agrees with it.
func counted(n int, noun, one, many string) string {
	if n == 1 {
		return count(n, noun) + " " + one
	}
	return count(n, noun) + " " + many
}

// answer says whether everything fits, and then what else an operator must not miss.
func (w *WhatIf) answer() string {
	already := len(slices.DeleteFunc(slices.Clone(w.Unschedulable), func(u Unschedulable) bool { return !u.AlreadyPending }))
	first := "Everything fits"
	switch n := len(w.Unschedulable); {
	case n > 0 && already == n:
		first = counted(n, "pod", "that is Pending today still does not fit", "that are Pending today still do not fit")
	case n > 0 && already > 0:
		first = fmt.Sprintf("%s do not fit (%d Pending today too)", count(n, "pod"), already)
	case n > 0:
		first = counted(n, "pod", "does not fit", "do not fit")
	}
	var sentences []string
	if w.Recovers || !w.Fits { // otherwise that is not the news
		sentences = append(sentences, first)
	}
	say := func(n int, noun, one, many string) {
		if n > 0 {
			sentences = append(sentences, counted(n, noun, one, many))
		}
	}
	say(w.Scheduled, "Pending pod", "gets a node", "get a node")
	say(w.PlacedByPlan, "pod", "fits only through Reseat's moves", "fit only through Reseat's moves")
	say(len(w.Down), "workload", "loses all its replicas", "lose all their replicas")
	say(len(w.NotReplaced), "pod", "is not replaced", "are not replaced")
	say(w.ReplacedByPlan, "pod", "is replaced only through Reseat's moves", "are replaced only through Reseat's moves")
	say(len(w.Preempted), "pod", "is preempted", "are preempted")
	moved := len(slices.DeleteFunc(slices.Clone(w.Blocked), func(b Blocked) bool { return !b.Moved }))
	say(len(w.Blocked)-moved, "pod", "blocks the drain", "block the drain")
	say(moved, "pod", "would block the drain without Reseat", "would block the drain without Reseat")
	if w.Fits && !w.Recovers {
		sentences = append(sentences, "No pod is left Pending")
	}
	return strings.Join(sentences, ". ") + "."
}

func (w *WhatIf) findings() []Finding {
	all := []Finding{
		{"Pods that do not fit", byWorkload(each(w.Unschedulable, func(u Unschedulable) Casualty {
			if u.AlreadyPending {
				u.Reason += "; Pending today too"
			}
			return u.Casualty
		}))},
		{"Workloads that lose all their replicas", each(w.Down, func(d Down) FindingItem {
			end := "it stays down"
			if d.After > 0 {
				end = fmt.Sprintf("it is down until its new pods are Ready, and then has %d", d.After)
			}
			return FindingItem{d.Namespace + "/" + d.Workload, fmt.Sprintf("it has %s today; %s", count(d.Before, "available replica"), end)}
		})},
		{"Pods that are not replaced", byWorkload(w.NotReplaced)},
		{"Pods that are preempted", byWorkload(w.Preempted)},
		{"Budgets that block the drain", byWorkload(each(w.Blocked, func(b Blocked) Casualty {
			if b.Moved {
				b.Reason += "; Reseat can still move the pod"
			}
			return b.Casualty
		}))},
	}
	return slices.DeleteFunc(all, func(f Finding) bool { return len(f.Items) == 0 })
}

// byWorkload has the largest group first.
func byWorkload(pods []Casualty) []FindingItem {
	groups := grouped(pods, func(c Casualty) FindingItem {
		if namespace, _, _ := strings.Cut(c.Pod, "/"); c.Workload != "" {
			return FindingItem{namespace + "/" + c.Workload, c.Reason}
		}
		return FindingItem{c.Pod, c.Reason}
	})
	slices.SortStableFunc(groups, func(a, b []Casualty) int { return len(b) - len(a) })
	return each(groups, func(group []Casualty) FindingItem {
		first := group[0]
		if namespace, _, _ := strings.Cut(first.Pod, "/"); len(group) > 1 {
			return FindingItem{fmt.Sprintf("%d pods of %s/%s", len(group), namespace, first.Workload), first.Reason}
		}
		return FindingItem{first.Pod, first.Reason}
	})
}
