package policy

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
)

// Expression is a compiled CEL condition.
type Expression = expression.Expression

// readPodExpression returns nil for an empty text. The watch evaluates what it returns.
func readPodExpression(r *report, at *node, text string) *Expression {
	if text == "" {
		return nil
	}
	compiled, mistakes := expression.Compile(cluster.KindPod, text)
	for _, mistake := range mistakes {
		r.fail(at.lineOf(mistake), "%s", mistake)
	}
	r.expressions = append(r.expressions, compiled)
	return compiled
}

// lineOf returns the expression's node, with the line that the mistake is on.
func (n *node) lineOf(mistake expression.Mistake) *node {
	at := *n
	at.line = n.outerLine(mistake.Line)
	return &at
}

// allExpressions adds those of the enabled strategies to the ones that were read.
func allExpressions(r *report, enabled []*Strategy) expression.Set {
	all := slices.Clone(r.expressions)
	for _, s := range enabled {
		if ruled, ok := s.Strategy.(interface{ Expressions() []*Expression }); ok {
			all = append(all, ruled.Expressions()...)
		}
	}
	return expression.NewSet(all...)
}
