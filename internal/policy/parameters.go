package policy

import (
	"regexp"
	"strconv"
	"strings"
)

// Helm's own reader of --set would bring in its whole module, and gives no lines.
var (
	parameterName = regexp.MustCompile(`^` + parameterKey + `(\[\d{1,2}\])*(\.` + parameterKey + `(\[\d{1,2}\])*)*$`)
	parameterStep = regexp.MustCompile(parameterKey + `|\[\d+\]`)
	escaped       = regexp.MustCompile(`\\(.)`)
	wholeNumber   = regexp.MustCompile(`^(0|-?[1-9]\d{0,17})$`)
)

const parameterKey = `(?:[^.\[\]\\]|\\.)+`

// mostSteps, with indexes below 100, bounds the lists that a parameter can create.
const mostSteps = 16

// setParameter applies one of Argo CD's parameters to the values, as helm --set does.
func setParameter(r *report, values, parameter *node) {
	name, value := parameter.get("name"), parameter.get("value")
	steps := parameterStep.FindAllString(name.text, -1)
	if !parameterName.MatchString(name.text) || len(steps) > mostSteps {
		r.fail(name, "%s is not a path into the values, such as %s.profiles[0].name, of up to %d steps and with indexes below 100", quote(name.text), policyKey, mostSteps)
		return
	}
	at := values
	for _, step := range steps {
		if index, ok := strings.CutPrefix(step, "["); ok {
			i, _ := strconv.Atoi(strings.TrimSuffix(index, "]"))
			at = at.makeItem(i, name.line)
		} else {
			at = at.makeEntry(escaped.ReplaceAllString(step, "$1"), name.line)
		}
	}
	*at = node{parent: at.parent, key: at.key, index: at.index, line: value.line}
	asText := parameter.get("forceString").canonical == "true"
	if !strings.HasPrefix(value.text, "{") || !strings.HasSuffix(value.text, "}") {
		at.setScalar(value.text, asText)
		return
	}
	for i, text := range strings.Split(value.text[1:len(value.text)-1], ",") {
		at.makeItem(i, value.line).setScalar(text, asText)
	}
}

func (n *node) makeEntry(key string, line int) *node {
	n.kind, n.items = mapNode, nil
	if n.find(key) == nil {
		n.entries = append(n.entries, entry{key: key, value: &node{parent: n, key: key, line: line}})
	}
	return n.find(key)
}

func (n *node) makeItem(i, line int) *node {
	n.kind, n.entries = listNode, nil
	for len(n.items) <= i {
		n.items = append(n.items, &node{parent: n, index: len(n.items) + 1, line: line})
	}
	return n.items[i]
}

// setScalar follows --set, to which a fraction and words such as yes are text.
func (n *node) setScalar(text string, asText bool) {
	n.kind, n.text, n.canonical = stringNode, text, text
	switch lower := strings.ToLower(text); {
	case asText:
	case lower == "true" || lower == "false":
		n.kind, n.canonical = boolNode, lower
	case lower == "null":
		n.kind = nullNode
	case wholeNumber.MatchString(text):
		n.kind = numberNode
	}
}
