package strategies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/expression"
	"github.com/reseat/reseat/internal/timers"
)

type matchingArgs struct {
	scopeArgs
	Rules []ruleArgs `json:"rules" policy:"own"`
}

// matching moves or removes the pods that the operator's own rules match.
type matching struct {
	byNode
	scope
	rules []rule
}

func (a *matchingArgs) Build(problems *Problems) Strategy {
	return &matching{scope: a.scope(problems), rules: buildRules(a.Rules, problems)}
}

// Expressions is what the policy has the watch evaluate.
func (m *matching) Expressions() (all []*expression.Expression) {
	for _, r := range m.rules {
		all = append(all, r.node, r.pod)
	}
	return all
}

func (m *matching) Events() []cluster.Event {
	return []cluster.Event{cluster.NodeChanged, cluster.NodeReady, cluster.PodPlaced, cluster.PodChanged}
}

func (m *matching) Affected(s *Scene, signal *cluster.Signal) Reach {
	if pod := signal.Pod; pod != nil {
		if m.considers(s, pod) && len(m.proposals(s, pod)) > 0 {
			return onNode(pod.NodeName)
		}
	} else if slices.ContainsFunc(m.rules, func(r rule) bool { return answerOf(r.node, signal.Node.Answers).Matches }) {
		return onNode(signal.Node.Name)
	}
	return Reach{}
}

func (m *matching) Targets(s *Scene) []cluster.Target {
	return append(m.byNode.Targets(s), cluster.NodeTarget(""))
}

func (m *matching) considers(s *Scene, pod *cluster.Pod) bool {
	return !pod.Reserved && !pod.Leaving() && m.covers(pod.Template) && reachable(s, pod)
}

func (m *matching) Evaluate(s *Scene, target cluster.Target) Result {
	var result Result
	for _, pod := range s.Cluster.PodsOn(target.Name) {
		if !m.considers(s, pod) {
			continue
		}
		result.Examined++
		proposals := m.proposals(s, pod)
		if len(proposals) == 0 {
			continue
		}
		for _, proposal := range proposals {
			if proposal.NotBefore.After(s.Now) {
				result.Next = timers.Earliest(result.Next, proposal.NotBefore)
			}
		}
		// Of the rules that are due, a removal comes first: it does not wait for room.
		result.Proposals = append(result.Proposals, slices.MinFunc(proposals, func(a, b decision.Proposal) int {
			return cmp.Or(cmp.Compare(rank(a.Refusal != ""), rank(b.Refusal != "")), latest(a.NotBefore, s.Now).Compare(latest(b.NotBefore, s.Now)),
				cmp.Compare(rank(a.Kind != decision.Removal), rank(b.Kind != decision.Removal)))
		}))
	}
	slices.SortFunc(result.Proposals, requiredFirst)
	return result
}

// proposals has one for each rule that matches the pod.
func (m *matching) proposals(s *Scene, pod *cluster.Pod) (all []decision.Proposal) {
	node := nodeOf(s, pod)
	for i := range m.rules {
		r := &m.rules[i]
		since, matches := r.match(pod, node)
		// What a simulated pod matches is a guess, and a plan must not remove pods that do not exist.
		if !matches || (r.removes && pod.Simulated) || (!r.removes && (!pod.Movable() || !node.Ready())) {
			continue
		}
		proposal := decision.Proposal{Kind: decision.RequiredMove, Pod: pod, Reason: r.reason(pod), MatchFor: r.lasting}
		if !since.IsZero() && r.lasting > 0 {
			proposal.NotBefore = since.Add(r.lasting)
		}
		if r.removes {
			proposal.Kind, proposal.BadState = decision.Removal, true
			if node != nil && node.Lost() && !pod.Finished() {
				onLostNode(s, &proposal, node)
			}
		}
		all = append(all, proposal)
	}
	return all
}

func nodeOf(s *Scene, pod *cluster.Pod) *cluster.Node {
	if info := s.Cluster.Node(pod.NodeName); info != nil {
		return info.Node
	}
	return nil
}

// Bars returns a test that names the Move rule which would match a pod like this one on a node. It is nil if none could.
// A missing answer counts as a match, so that no pod is sent where it may have to leave again.
func (m *matching) Bars(s *Scene, pod *cluster.Pod) func(*cluster.Node) (rule string) {
	var moving []*rule
	for i := range m.rules {
		if r := &m.rules[i]; !r.removes && mayMatch(r.pod, pod.Detail.Answers) {
			moving = append(moving, r)
		}
	}
	if len(moving) == 0 || !m.covers(pod.Template) {
		return nil
	}
	return func(node *cluster.Node) string {
		for _, r := range moving {
			if mayMatch(r.node, node.Answers) && s.Nodes.Matches(node.Labels) {
				return r.name
			}
		}
		return ""
	}
}

func (m *matching) Explain(s *Scene, pod *cluster.Pod) string {
	if why := m.uncovered(pod); why != "" {
		return why
	}
	if !reachable(s, pod) {
		return fmt.Sprintf("the pod is on no node that the policy's nodeSelector %q matches", s.Nodes)
	}
	var reasons []string
	for i := range m.rules {
		r := &m.rules[i]
		if miss := r.miss(pod, nodeOf(s, pod)); miss != "" {
			reasons = append(reasons, miss)
		} else {
			reasons = append(reasons, fmt.Sprintf("%s, but %s", r.reason(pod), cmp.Or(s.immobile(pod), "the pod is a replacement that exists only in this plan")))
		}
	}
	return strings.Join(reasons, "; ")
}
