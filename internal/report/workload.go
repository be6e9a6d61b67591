package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/podmove"
)

// WorkloadExplanation says what becomes of a workload's pods, and what has.
type WorkloadExplanation struct {
	Basis
	Namespace string `json:"namespace"`
	// Workload is Kind/name.
	Workload string            `json:"workload"`
	Pods     []PodOutcome      `json:"pods"`
	History  []podmove.PodMove `json:"history,omitempty"`
}

// ExplainWorkload also answers for one that has no pod left, if it has a history.
func (a *Analysis) ExplainWorkload(ctx context.Context, namespace string, subject podmove.Subject) (*WorkloadExplanation, error) {
	in := a.in
	e := &WorkloadExplanation{Namespace: namespace, History: in.historyOf(namespace, subject)}
	var pods []*cluster.Pod
	var near []candidate
	for _, w := range in.Cluster.Workloads() {
		name := w.Ref.Kind.Name() + "/" + w.Ref.Name
		if w.Ref.Namespace == namespace && w.Ref.Name == subject.Name && subject.Is(w.Ref.Kind.Name()) {
			e.Workload, pods = name, slices.AppendSeq(pods, w.Pods())
		} else if distance, ok := resembles(subject.Name, w.Ref.Name); ok {
			near = append(near, candidate{fmt.Sprintf("%s -n %s", strings.ToLower(name), w.Ref.Namespace), distance})
		}
	}
	switch {
	case e.Workload != "":
	case len(e.History) > 0:
		e.Workload = e.History[0].Status.Workload
	default:
		return nil, notFound(fmt.Sprintf("no pod in namespace %s belongs to %s/%s", namespace, subject.Kind, subject.Name), near)
	}
	r, err := a.run(ctx)
	if err != nil {
		return nil, err
	}
	e.Basis = r.basis(in)
	if e.Pods, err = r.outcomes(ctx, in, a.present(), pods); err != nil {
		return nil, err
	}
	return e, nil
}

// Evicts reports whether the plan evicts one of the workload's pods.
func (e *WorkloadExplanation) Evicts() bool {
	return len(e.Pods) > 0 && e.Pods[0].Outcome == OutcomeEvict
}

// WriteText writes the explanation for people.
func (e *WorkloadExplanation) WriteText(out io.Writer, style Style) error {
	p := &page{Style: style}
	p.basis(&e.Basis)
	p.field(0, "Workload", e.Namespace+"/"+e.Workload)
	p.outcomes(e.Pods, e.At)
	p.history(e.History)
	p.blank()
	p.hint("For every strategy's and check's answer: reseat explain pod NAMESPACE/NAME")
	return p.flush(out)
}
