// Package expression compiles and evaluates CEL over a whole pod or node, as a ValidatingAdmissionPolicy does.
package expression

import (
	"errors"
	"fmt"
	"strings"
	"unique"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/interpreter"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"

	"github.com/reseat/reseat/internal/cluster"
)

// Expression is a condition on a pod or on a node. It is safe for concurrent use.
type Expression struct {
	Kind    cluster.Kind
	Text    string
	program cel.Program
}

// Compile type-checks a condition on the variable `object`. The kind is KindPod or KindNode.
func Compile(kind cluster.Kind, text string) (*Expression, []Mistake) {
	env := podEnvironment
	if kind == cluster.KindNode {
		env = nodeEnvironment
	}
	checked, issues := env().Compile(text)
	if issues.Err() != nil {
		return nil, mistakesIn(text, issues)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) {
		return nil, []Mistake{{Message: fmt.Sprintf("must give true or false, but its type is %s", result)}}
	}
	program, err := env().Program(checked)
	if err != nil {
		return nil, []Mistake{{Message: err.Error()}}
	}
	return &Expression{kind, strings.TrimSpace(text), program}, nil
}

// Matches looks a pod's answer up. Known is false until the pods have been listed for the expression.
func (e *Expression) Matches(pod *cluster.Pod) (matches, known bool) {
	answer, known := pod.Detail.Answers.To(e.Text)
	return answer.Matches, known
}

// Miss completes "the expression ..." for an object that does not match.
func (e *Expression) Miss(answers *cluster.Answers) string {
	switch answer, known := answers.To(e.Text); {
	case !known:
		return "has not been evaluated yet"
	case answer.Failure != "":
		return fmt.Sprintf("fails with %q", answer.Failure)
	}
	return "is false"
}

// Evaluate gives each expression's answer for one pod or node.
func Evaluate(expressions []*Expression, object runtime.Object) []cluster.Answer {
	variables := map[string]any{variable: common.SchemalessTypedToVal(withKind(object))}
	answers := make([]cluster.Answer, len(expressions))
	for i, e := range expressions {
		result, _, err := e.program.Eval(variables)
		answers[i] = cluster.Answer{Expression: e.Text, Matches: err == nil && result == types.True, Failure: describe(err)}
	}
	return answers
}

// withKind fills in what an item of a list lacks.
func withKind(object runtime.Object) any {
	switch o := object.(type) {
	case *corev1.Pod:
		pod := *o
		pod.APIVersion, pod.Kind = "v1", "Pod"
		return pod
	case *corev1.Node:
		node := *o
		node.APIVersion, node.Kind = "v1", "Node"
		return node
	}
	return object
}

func describe(err error) string {
	if err == nil {
		return ""
	}
	if cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err); ok && cancelled.Cause == interpreter.CostLimitExceeded {
		return fmt.Sprintf("it costs more than the limit of %d", celconfig.PerCallLimit)
	}
	// An error may quote the object at any length, and the model keeps it.
	return unique.Make(shorten(err.Error(), 200)).Value()
}

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
