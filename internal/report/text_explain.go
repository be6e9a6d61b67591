package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// WriteText writes the explanation for people.
func (e *PodExplanation) WriteText(out io.Writer, style Style) error {
	p := &page{Style: style}
	p.basis(&e.Basis)
	p.field(0, "Pod", fmt.Sprintf("%s, on %s (%s)", e.Pod, cmp.Or(e.Node, "no node"), cmp.Or(e.Workload, "no owner")))
	p.blank()
	if e.Pending != nil && e.Outcome == OutcomeStays {
		p.sentence(0, span{}, span{bold, e.Pod + " " + e.Pending.verdict() + "."})
		if e.Waiting != nil {
			p.sentence(2, span{}, span{text: e.Summary})
		}
	} else {
		p.sentence(0, span{}, span{bold, e.Pod + " " + e.verdict() + "."})
		p.sentence(2, span{}, span{text: e.Summary})
	}
	if e.Pending != nil {
		p.pending(2, e.Pending)
	}
	if e.Eviction != nil {
		p.cautions(2, e.Eviction)
	}
	if e.Waiting != nil {
		p.waitsUntil(2, e.Waiting, e.At)
	}
	// A refusal that arises only in the course of the plan is in no answer below.
	if e.Refusal != nil && !slices.ContainsFunc(e.Answers, func(a Answer) bool {
		return slices.ContainsFunc(a.Refusals, func(r Refusal) bool { return r.Reason == e.Refusal.Reason })
	}) {
		p.remedy(2, e.Refusal, e.At)
	}
	e.writeAnswers(p)
	e.writeProtections(p)
	p.history(e.History)
	return p.flush(out)
}

func (o *PodOutcome) verdict() string {
	switch o.Outcome {
	case OutcomeEvict:
		return fmt.Sprintf("%s: %s", strings.TrimSpace("would be evicted "+condition(o.Eviction.Mode)), o.Eviction.route())
	case OutcomeHeld:
		return "is held"
	case OutcomeLeaving:
		return "is on its way out"
	case OutcomeMoved:
		return "is gone"
	}
	if o.Waiting != nil {
		return "stays for now"
	}
	return "stays"
}

func (e *PodExplanation) writeAnswers(p *page) {
	for _, a := range e.Answers {
		if !a.Proposed {
			continue
		}
		p.heading(e.title(a.Strategy) + " proposes it")
		p.sentence(2, span{}, span{text: a.Reason})
		for i := range a.Refusals {
			p.refusal(2, &a.Refusals[i], e.At)
		}
		if len(a.Refusals) == 0 && a.Destination != "" {
			p.sentence(2, span{green, "✓ "}, span{text: "no check refuses it, and its replacement is expected on " + a.Destination})
		} else if len(a.Refusals) == 0 {
			p.sentence(2, span{green, "✓ "}, span{text: "no check refuses it"})
		}
	}
	others := slices.DeleteFunc(slices.Clone(e.Answers), func(a Answer) bool { return a.Proposed || (e.Waiting != nil && e.Waiting.Strategy == a.Strategy) })
	if len(others) > 0 {
		p.heading("Strategies that leave it alone, as things stand")
	}
	for _, alike := range grouped(others, func(a Answer) string { return a.Reason }) {
		p.sentence(2, span{}, span{cyan, strings.Join(each(alike, func(a Answer) string { return e.title(a.Strategy) }), ", ")})
		p.sentence(4, span{}, span{text: alike[0].Reason})
	}
}

// writeProtections lists, once each, those that no proposal has shown.
func (e *PodExplanation) writeProtections(p *page) {
	shown := map[string]bool{}
	var latent []Refusal
	profiles := map[string][]string{}
	for _, a := range e.Answers {
		for _, r := range a.Refusals {
			if a.Proposed {
				shown[r.Reason] = true
			} else if latent = append(latent, r); !slices.Contains(profiles[r.Reason], a.Profile) {
				profiles[r.Reason] = append(profiles[r.Reason], a.Profile)
			}
		}
	}
	latent = slices.DeleteFunc(latent, func(r Refusal) bool { return shown[r.Reason] })
	if len(latent) > 0 {
		p.heading("What would protect it if a strategy proposed it")
	}
	all := len(grouped(e.Answers, func(a Answer) string { return a.Profile }))
	for _, group := range grouped(latent, func(r Refusal) string { return r.Reason }) {
		p.refusal(2, &group[0], e.At)
		if in := profiles[group[0].Reason]; len(in) < all {
			p.field(4, "profile", strings.Join(in, ", "))
		}
	}
}

// WriteText writes the explanation for people.
func (e *NodeExplanation) WriteText(out io.Writer, style Style) error {
	p := &page{Style: style}
	p.basis(&e.Basis)
	state := map[corev1.ConditionStatus]string{corev1.ConditionTrue: "Ready", corev1.ConditionUnknown: "lost (Ready is Unknown)"}[e.Ready]
	if state = cmp.Or(state, "not Ready"); e.Unschedulable {
		state += " and cordoned"
	}
	p.heading(fmt.Sprintf("Node %s is %s", e.Node, state))
	p.field(2, "taints", cmp.Or(strings.Join(e.Taints, ", "), "none"))
	e.writeViews(p)
	if e.Consolidation != nil {
		p.consolidation(2, e.Consolidation)
	}
	if e.Load.changes() {
		p.heading("Requested, before → after the plan")
	} else {
		p.heading("Requested")
	}
	p.load(&e.Load)
	p.waiting(&e.Basis, e.Waiting)
	p.outcomes(e.Pods, e.At)
	if len(e.Arrivals) > 0 {
		p.heading("Expected to arrive")
	}
	for _, a := range e.Arrivals {
		p.sentence(2, span{}, span{text: fmt.Sprintf("the replacement of %s, from %s (%s)", a.Pod, cmp.Or(a.Node, "no node"), e.title(a.Strategy))})
	}
	p.blank()
	p.hint("For every strategy's and check's answer: reseat explain pod NAMESPACE/NAME")
	return p.flush(out)
}

func (e *NodeExplanation) writeViews(p *page) {
	open := "pods may be sent to it"
	if slices.ContainsFunc(e.Taints, func(taint string) bool {
		return !strings.HasSuffix(taint, ":"+string(corev1.TaintEffectPreferNoSchedule))
	}) {
		open += ", if they tolerate its taints"
	}
	groups := grouped(e.Views, func(v View) string { return v.Reason })
	for _, group := range groups {
		text := open
		if !group[0].Open {
			text = "it is not a destination: " + group[0].Reason
		}
		if len(groups) > 1 {
			text += " (" + strings.Join(each(group, func(v View) string { return e.title(v.Strategy) }), ", ") + ")"
		}
		p.field(2, "target", text)
	}
	for _, v := range e.Views {
		if v.Level != "" {
			p.field(2, "level", v.Level+", for "+e.title(v.Strategy))
		}
	}
}

func (p *page) outcomes(pods []PodOutcome, now time.Time) {
	p.heading(count(len(pods), "pod"))
	inks := map[Outcome]ink{OutcomeEvict: cyan, OutcomeHeld: yellow}
	for _, o := range pods {
		if o.Outcome == OutcomeStays && o.Waiting == nil {
			p.line(2, span{bold, o.Pod}, span{text: " stays: " + o.Summary})
			continue
		}
		p.line(2, span{bold, o.Pod + " "}, span{inks[o.Outcome], o.verdict()})
		p.sentence(4, span{}, span{text: o.Summary})
		if o.Eviction != nil {
			p.cautions(4, o.Eviction)
		}
		if o.Refusal != nil {
			p.remedy(4, o.Refusal, now)
		}
		if o.Waiting != nil {
			p.waitsUntil(4, o.Waiting, now)
		}
	}
}
