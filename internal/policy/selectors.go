package policy

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// parseSelector reads a selector in the syntax of kubectl -l. A bad one is reported and matches everything.
func parseSelector(r *report, severity Severity, at *node, text string) labels.Selector {
	selector, err := labels.Parse(text)
	if err != nil {
		r.add(severity, at, "%s is not a label selector; write it as for kubectl -l, such as pool=spot,zone in (a,b)", quote(text))
		return labels.Everything()
	}
	return selector
}

// asSelector converts a selector that the decoder has checked. An absent one matches everything.
func asSelector(r *report, at *node, in *metav1.LabelSelector) labels.Selector {
	if in == nil {
		return labels.Everything()
	}
	selector, err := metav1.LabelSelectorAsSelector(in)
	if err != nil {
		r.fail(at, "%v", err)
	}
	return selector
}

// checkLabelSelector finds every fault at its own line, where the library stops at the first and words it for programmers.
func checkLabelSelector(r *report, n *node, selector *metav1.LabelSelector) {
	valid := true
	for _, e := range n.get("matchLabels").entries {
		valid = checkLabelKey(r, e.value, e.key) && valid
		valid = checkLabelValue(r, e.value, selector.MatchLabels[e.key]) && valid
	}
	for i, expression := range selector.MatchExpressions {
		valid = checkExpression(r, n.get("matchExpressions").item(i), expression) && valid
	}
	n.unreadable = n.unreadable || !valid
}

func checkExpression(r *report, at *node, expression metav1.LabelSelectorRequirement) bool {
	valid := checkLabelKey(r, at.get("key"), expression.Key)
	for i, value := range expression.Values {
		valid = checkLabelValue(r, at.get("values").item(i), value) && valid
	}
	operator := expression.Operator
	switch takesValues := operator == metav1.LabelSelectorOpIn || operator == metav1.LabelSelectorOpNotIn; {
	case !oneOf(r, at.get("operator"), operator,
		metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist):
	case takesValues && len(expression.Values) == 0:
		r.fail(at.get("values"), "operator %s needs at least one value", operator)
	case !takesValues && len(expression.Values) > 0:
		r.fail(at.get("values"), "operator %s takes no values", operator)
	default:
		return valid
	}
	return false
}

const labelSyntax = "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"

func checkLabelKey(r *report, at *node, key string) bool {
	valid := len(validation.IsQualifiedName(key)) == 0
	if key == "" {
		r.fail(at, "needs a label key")
	} else if !valid {
		r.fail(at, "%s is not a label key: after an optional prefix such as example.com/, use %s", quote(key), labelSyntax)
	}
	return valid
}

func checkLabelValue(r *report, at *node, value string) bool {
	valid := len(validation.IsValidLabelValue(value)) == 0
	if !valid {
		r.fail(at, "%s is not a label value: use %s", quote(value), labelSyntax)
	}
	return valid
}
