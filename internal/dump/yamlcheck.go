package dump

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"

	yamlv3 "go.yaml.in/yaml/v3"
)

// maxYAMLMarks bounds the parser's memory. It builds the whole tree before a value can be counted, so the marks that
// may start one are counted instead, in strings too.
const maxYAMLMarks = maxValues

var (
	errYAMLMarks = fmt.Errorf("it has more than %d values, the limit for one object (in YAML, each of - : , ? [ { counts)", maxYAMLMarks)

	anchorStart = regexp.MustCompile(`(^|[^\w>&])&[^\s&]`)
	tinyNumber  = regexp.MustCompile(`^[-+]?[0._]*[1-9][\d._]*([eE]-\d+)?$`)
)

// checkYAML refuses what sigs.k8s.io/yaml would take too long over, or would misread. It reports whether there is an anchor.
func checkYAML(text []byte) (anchored bool, _ error) {
	marks := 0
	for _, mark := range []byte("-:,?[{") {
		marks += bytes.Count(text, []byte{mark})
	}
	if marks > maxYAMLMarks {
		return false, errYAMLMarks
	}
	if !mayHaveAnchor(text) && !mayHaveTinyNumber(text) {
		return false, nil
	}
	// Only a parser can tell these from the same characters in a string.
	var root yamlv3.Node
	if err := yamlv3.Unmarshal(text, &root); err != nil {
		return false, err
	}
	var e expansion
	err := e.add(&root, nil)
	return e.anchored, err
}

func mayHaveAnchor(text []byte) bool {
	return anyAt(text, "&", func(at int) bool {
		return anchorStart.Match(text[max(0, at-1):min(len(text), at+2)])
	})
}

// mayHaveTinyNumber looks for a number below 1e-99 that stands alone, as the "4e-123" in a UID does not.
func mayHaveTinyNumber(text []byte) bool {
	const digits = "0123456789"
	isExponent := func(at int) bool {
		before, after := bytes.TrimRight(text[:at], digits+"._+"), text[at+2:]
		rest := bytes.TrimLeft(after, digits)
		return len(before) < at && len(after)-len(rest) > maxExponentDigits && (len(rest) == 0 || bytes.ContainsAny(rest[:1], " \t\r\n,]}"))
	}
	return anyAt(text, "e-", isExponent) || anyAt(text, "E-", isExponent) || bytes.Contains(text, bytes.Repeat([]byte("0"), 99))
}

func anyAt(text []byte, needle string, matches func(at int) bool) bool {
	for at := 0; ; at++ {
		next := bytes.Index(text[at:], []byte(needle))
		if next < 0 {
			return false
		}
		if at += next; matches(at) {
			return true
		}
	}
}

// expansion measures a document with its aliases expanded. The parser bounds their number, but not their size.
type expansion struct {
	size, aliased int
	anchored      bool
}

// add takes the outermost alias that led to the node, if any did.
func (e *expansion) add(node, alias *yamlv3.Node) error {
	e.anchored = e.anchored || node.Anchor != ""
	e.size += len(node.Value)
	if alias != nil {
		if e.aliased++; e.size > maxObjectSize || e.aliased > maxValues {
			return fmt.Errorf("line %d: the alias *%.40s expands the document beyond the limit of %d MiB or %d values", alias.Line, alias.Value, maxObjectSize>>20, maxValues)
		}
	} else if node.Kind == yamlv3.ScalarNode && node.Style == 0 && tinyNumber.MatchString(node.Value) {
		if number, err := strconv.ParseFloat(node.Value, 64); err == nil && number == 0 {
			return fmt.Errorf("line %d: the number %.40s is so small that it would be read as 0", node.Line, node.Value)
		}
	}
	if node.Kind == yamlv3.AliasNode {
		if alias == nil {
			alias = node
		}
		return e.add(node.Alias, alias)
	}
	for _, inner := range node.Content {
		if err := e.add(inner, alias); err != nil {
			return err
		}
	}
	return nil
}
