package report

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/timers"
)

// Picture is all that the page draws. Only the page reads it, so it is no promise to scripts.
type Picture struct {
	Plan      *Plan     `json:"plan"`
	Status    *Status   `json:"status"`
	Sentences Sentences `json:"sentences"`
	// Places goes with the plan's Nodes, index by index.
	Places    []Place               `json:"places"`
	Templates []PictureTemplate     `json:"templates"`
	Pods      []PicturePod          `json:"pods"`
	Resources []corev1.ResourceName `json:"resources"`
	ZoneLabel string                `json:"zoneLabel"`
	// History has the latest move first.
	History   []PastMove `json:"history"`
	NoHistory string     `json:"noHistory,omitempty"`
	// Expires is when a wait ends, so that the plan changes although the cluster does not.
	Expires time.Time `json:"expires,omitzero"`
}

// Sentences gives the page the words of the text output.
type Sentences struct {
	Gain     string    `json:"gain"`
	Balance  string    `json:"balance"`
	Savings  string    `json:"savings"`
	Modes    []string  `json:"modes"`
	Answer   string    `json:"answer"`
	Findings []Finding `json:"findings"`
}

// NodeState sets a node apart on the map.
type NodeState string

// The states. An ordinary node has none.
const (
	NodeDown   NodeState = "down"
	NodeClosed NodeState = "closed"
	NodeNew    NodeState = "new"
)

// Place is where a node is on the map, and its state after the plan.
type Place struct {
	Pool  string    `json:"pool"`
	Zone  string    `json:"zone"`
	State NodeState `json:"state,omitempty"`
	Note  string    `json:"note,omitempty"`
}

// PastMove is a PodMove in words.
type PastMove struct {
	Subject
	Time     time.Time      `json:"time"`
	Phase    decision.Phase `json:"phase"`
	Strategy string         `json:"strategy"`
	Reason   string         `json:"reason"`
	Standing string         `json:"standing"`
}

// Picture groups the nodes as Status does.
func (a *Analysis) Picture(ctx context.Context, groupBy string) (*Picture, error) {
	status, err := a.Status(ctx, groupBy)
	if err != nil {
		return nil, err
	}
	plan := status.plan
	p := &Picture{
		Plan: plan, Status: status, Places: a.places(plan, groupBy), History: a.today.pastMoves(), NoHistory: a.today.NoHistory,
		Sentences: Sentences{Gain: plan.gained(), Balance: status.balance(), Savings: status.Savings.sentence(), Modes: plan.modes(), Findings: []Finding{}},
		Resources: append([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}, extendedColumns(plan.Nodes)...),
		ZoneLabel: corev1.LabelTopologyZone,
	}
	if len(a.today.Cluster.Domains(p.ZoneLabel)) == 0 {
		p.ZoneLabel = corev1.LabelFailureDomainBetaZone
	}
	if plan.WhatIf != nil {
		p.Sentences.Answer, p.Sentences.Findings = plan.WhatIf.answer(), plan.WhatIf.findings()
	}
	for _, h := range plan.Held {
		p.Expires = timers.Earliest(p.Expires, h.Refusal.UntilTime)
	}
	for _, w := range plan.Waiting {
		p.Expires = timers.Earliest(p.Expires, w.UntilTime)
	}
	a.drawPods(p)
	return p, nil
}

func (a *Analysis) places(plan *Plan, groupBy string) []Place {
	special := map[string]Place{}
	for _, c := range plan.Consolidations {
		if c.State == decision.ConsolidationEmptied {
			special[c.Node] = Place{State: NodeClosed, Note: "emptied"}
		}
	}
	if w := plan.WhatIf; w != nil {
		for place, names := range map[Place][]string{
			{State: NodeNew, Note: "new"}: w.Added, {State: NodeDown, Note: "fails"}: w.Failed, {State: NodeClosed, Note: "drained"}: w.Drained,
		} {
			for _, name := range names {
				special[name] = place
			}
		}
	}
	return each(a.in.Cluster.Nodes(), func(node *cluster.NodeInfo) Place {
		place, known := special[node.Name]
		taint := node.FindTaint(func(t *cluster.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule })
		switch {
		case known:
		case !node.Ready():
			place = Place{State: NodeDown, Note: "not Ready"}
		case node.Unschedulable:
			place = Place{State: NodeClosed, Note: "cordoned"}
		case taint != nil:
			place = Place{State: NodeClosed, Note: "taint " + taint.Key[strings.LastIndex(taint.Key, "/")+1:]}
		}
		place.Pool, place.Zone = poolOf(node, groupBy), node.Zone()
		return place
	})
}

func (in *Input) pastMoves() []PastMove {
	past := each(podmove.Where(in.History, func(m *podmove.PodMove) bool { return m.Status.Phase != decision.PhaseWithdrawn }), func(m *podmove.PodMove) PastMove {
		s := &m.Status
		return PastMove{
			Subject{Pod: m.Namespace + "/" + m.Spec.Pod, Workload: s.Workload, Node: s.From},
			m.Time().UTC(), cmp.Or(s.Phase, decision.PhasePending), s.Strategy, s.Reason, Standing(m),
		}
	})
	slices.Reverse(past)
	return past
}
