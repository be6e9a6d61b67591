package report

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
)

// These bound the explanations in a saved page, to a few megabytes and seconds.
const (
	mostSavedPods  = 1000
	mostSavedNodes = 100
)

// Describe is the text of `reseat explain`, in colour, for the page. The subject is pod/NAMESPACE/NAME or node/NAME.
func (a *Analysis) Describe(ctx context.Context, subject string) (string, error) {
	var text strings.Builder
	style := Style{Colour: true, bare: true}
	kind, name, _ := strings.Cut(subject, "/")
	if kind == "node" {
		e, err := a.ExplainNode(ctx, name)
		if err == nil {
			a.retell(e)
			err = e.WriteText(&text, style)
		}
		return text.String(), err
	}
	namespace, name, named := strings.Cut(name, "/")
	if kind != "pod" || !named {
		return "", fmt.Errorf("%q is neither pod/NAMESPACE/NAME nor node/NAME", subject)
	}
	p := &page{Style: style}
	if pod := a.today.Cluster.Pod(namespace, name); pod != nil && a.supposed != nil {
		if name = a.describeSupposed(p, pod); name == "" {
			return p.out.String(), nil
		}
	}
	e, err := a.ExplainPod(ctx, namespace, name)
	if err == nil {
		err = e.WriteText(&text, style)
	}
	return p.out.String() + text.String(), err
}

// retell says, for the pods that a what-if leaves terminating on a node, where their replacements are.
func (a *Analysis) retell(e *NodeExplanation) {
	for i, o := range e.Pods {
		namespace, name, _ := strings.Cut(o.Pod, "/")
		if successor := a.successors[types.NamespacedName{Namespace: namespace, Name: name}]; successor != nil && o.Outcome == OutcomeLeaving {
			e.Pods[i].Summary += ", and its replacement gets " + cmp.Or(successor.NodeName, "no node")
		}
	}
}

// describeSupposed says what the what-if does to a pod. It returns the name of the pod that is left to explain, if any.
func (a *Analysis) describeSupposed(p *page, pod *cluster.Pod) (name string) {
	say := func(format string, args ...any) {
		p.sentence(0, span{yellow, "What if: "}, span{text: fmt.Sprintf(format, args...)})
		p.blank()
	}
	for _, u := range a.supposed.Unreplaced {
		if u.Pod.UID == pod.UID {
			say("it stops, and Kubernetes does not replace it: %s.", u.Reason)
			if now := a.in.Cluster.Current(pod); now == nil || !now.Live() {
				return ""
			}
		}
	}
	for _, b := range a.supposed.Blocked {
		if b.Pod.UID == pod.UID {
			say("it blocks the drain: %s.", whyBlocked(b.Budgets))
		}
	}
	if now := a.in.Cluster.Current(pod); now != nil && (now.Live() || !pod.Live()) {
		return pod.Name
	}
	successor := a.successors[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}]
	if successor == nil {
		say("it stops, and its owner wants no other in its place.")
		return ""
	}
	say("Kubernetes stops it on node %s. The rest is about its replacement.", pod.NodeName)
	return successor.Name
}

// Descriptions has the subjects that a reader of a saved page is most likely to ask about: first those to which something happens.
func (a *Analysis) Descriptions(ctx context.Context, p *Picture) (map[string]string, error) {
	var pods, nodes []string
	for _, affected := range []bool{true, false} {
		for _, pod := range p.Pods {
			if (pod.Fate != "") == affected && len(pods) < mostSavedPods {
				pods = append(pods, "pod/"+p.Templates[pod.Template].Namespace+"/"+pod.Name)
			}
		}
		for i, node := range p.Plan.Nodes {
			if (node.changes() || p.Places[i].State != "") == affected && len(nodes) < mostSavedNodes {
				nodes = append(nodes, "node/"+node.Name)
			}
		}
	}
	all := map[string]string{}
	for _, subject := range append(pods, nodes...) {
		text, err := a.Describe(ctx, subject)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		all[subject] = text
	}
	return all, nil
}
