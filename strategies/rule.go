package strategies

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
)

type ruleAction string

const (
	actionMove   ruleAction = "Move"
	actionRemove ruleAction = "Remove"

	// longestRuleName keeps a reason, which goes into Events and annotations, short.
	longestRuleName = 63
)

type ruleArgs struct {
	Name           string        `json:"name"`
	NodeExpression string        `json:"nodeExpression" policy:"set"`
	PodExpression  string        `json:"podExpression" policy:"set"`
	For            time.Duration `json:"for" policy:"set"`
	Action         ruleAction    `json:"action" policy:"set"`
}

// rule is one rule of RemovePodsMatching. An expression that is nil sets no condition.
type rule struct {
	name      string
	node, pod *expression.Expression
	lasting   time.Duration
	removes   bool
}

func buildRules(args []ruleArgs, problems *Problems) (rules []rule) {
	if len(args) == 0 {
		problems.fail(field.Required(field.NewPath("rules"), "list at least one rule"))
	}
	for i, a := range args {
		path := field.NewPath("rules").Index(i)
		if a.Name != "" && slices.ContainsFunc(rules, func(r rule) bool { return r.name == a.Name }) {
			problems.fail(field.Invalid(path.Child("name"), a.Name, "an earlier rule has this name"))
		}
		a.check(path, problems)
		rules = append(rules, rule{
			name: a.Name, lasting: a.For, removes: a.Action == actionRemove,
			node: compile(cluster.KindNode, a.NodeExpression, path.Child("nodeExpression"), problems),
			pod:  compile(cluster.KindPod, a.PodExpression, path.Child("podExpression"), problems),
		})
	}
	return rules
}

func (a *ruleArgs) check(path *field.Path, problems *Problems) {
	if a.Name == "" {
		problems.fail(field.Required(path.Child("name"), "logs and Events name the rule by it"))
	} else if len(a.Name) > longestRuleName {
		problems.fail(field.Invalid(path.Child("name"), a.Name, fmt.Sprintf("must have at most %d characters", longestRuleName)))
	}
	if a.For < 0 {
		problems.fail(field.Invalid(path.Child("for"), a.For, "must not be negative"))
	}
	switch {
	case a.Action != "" && a.Action != actionMove && a.Action != actionRemove:
		problems.fail(field.NotSupported(path.Child("action"), string(a.Action), []ruleAction{actionMove, actionRemove}))
	case a.NodeExpression == "" && a.PodExpression == "":
		problems.fail(field.Required(path, "set nodeExpression, podExpression or both"))
	case a.NodeExpression == "" && a.Action != actionRemove:
		problems.fail(field.Required(path.Child("nodeExpression"), "without it the pod matches on every node, so no move helps; add one, or set action: Remove"))
	}
}

func compile(kind cluster.Kind, text string, path *field.Path, problems *Problems) *expression.Expression {
	if text == "" {
		return nil
	}
	compiled, mistakes := expression.Compile(kind, text)
	for _, mistake := range mistakes {
		problems.fail(field.Invalid(path, mistake, mistake.String()))
	}
	return compiled
}

// answerOf is a match of any age where there is no expression, and no match where there is no answer.
func answerOf(e *expression.Expression, answers *cluster.Answers) cluster.Answer {
	if e == nil {
		return cluster.Answer{Matches: true}
	}
	answer, _ := answers.To(e.Text)
	return answer
}

func mayMatch(e *expression.Expression, answers *cluster.Answers) bool {
	if e == nil {
		return true
	}
	answer, known := answers.To(e.Text)
	return answer.Matches || !known
}

// match also returns since when both expressions have matched. The node is nil for a pod that has none.
func (r *rule) match(pod *cluster.Pod, node *cluster.Node) (since time.Time, matches bool) {
	var nodeAnswers *cluster.Answers
	if node != nil {
		nodeAnswers = node.Answers
	}
	ofPod, ofNode := answerOf(r.pod, pod.Detail.Answers), answerOf(r.node, nodeAnswers)
	return max(ofPod.Since, ofNode.Since).Time(), ofPod.Matches && ofNode.Matches
}

func (r *rule) reason(pod *cluster.Pod) string {
	switch {
	case r.node == nil:
		return fmt.Sprintf("rule %q matches the pod", r.name)
	case r.pod == nil:
		return fmt.Sprintf("rule %q matches node %s", r.name, pod.NodeName)
	}
	return fmt.Sprintf("rule %q matches the pod and node %s", r.name, pod.NodeName)
}

// miss says why the rule does not match, or nothing if it does.
func (r *rule) miss(pod *cluster.Pod, node *cluster.Node) string {
	switch {
	case r.node != nil && node == nil:
		return fmt.Sprintf("rule %q has a `nodeExpression`, and the pod has no node yet", r.name)
	case r.node != nil && !answerOf(r.node, node.Answers).Matches:
		return fmt.Sprintf("on node %s, the `nodeExpression` of rule %q %s", node.Name, r.name, r.node.Miss(node.Answers))
	case !answerOf(r.pod, pod.Detail.Answers).Matches:
		return fmt.Sprintf("the `podExpression` of rule %q %s", r.name, r.pod.Miss(pod.Detail.Answers))
	}
	return ""
}
