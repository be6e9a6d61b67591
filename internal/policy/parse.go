package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parse returns the documents that are not empty. It fails if the text is not well-formed.
func parse(r *report, text []byte) []*node {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // it replaces bad bytes, and never fails
	text = asYAML(text)
	raw, err := parseYAML(text)
	if err != nil {
		line, cause := locateSyntaxError(text, err)
		r.fail(&node{line: line}, "this is not valid YAML: %s", cause)
		return nil
	}
	e := expander{report: r}
	var documents []*node
	for _, in := range raw {
		if document := e.fill(&node{line: in.Line}, in, 0); document.isSet() {
			documents = append(documents, document)
		}
	}
	return documents
}

// parseYAML lets the parser split the documents. apimachinery's reader loses their lines and refuses text after a ---.
func parseYAML(text []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document.Content...)
	}
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// asYAML rewrites the parts of JSON that the YAML parser refuses, tabs and some escapes, and keeps the lines.
func asYAML(text []byte) []byte {
	if !json.Valid(text) {
		return text
	}
	return jsonString.ReplaceAllFunc(bytes.ReplaceAll(text, []byte("\t"), []byte(" ")), func(literal []byte) []byte {
		var value string
		if json.Unmarshal(literal, &value) != nil {
			return literal
		}
		return strconv.AppendQuote(nil, value)
	})
}

var (
	syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	wholeLine   = regexp.MustCompile(`[^\r\n]*(\r\n?|\n|$)`)
)

// locateSyntaxError finds the first line with which the text fails in this way.
// The parser's own line is missing for some errors, and for others is where the enclosing block starts.
func locateSyntaxError(text []byte, err error) (line int, cause string) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(parts[1])
	cause = parts[2]
	const worthSearching = 64 << 10
	if len(text) > worthSearching {
		return line, cause
	}
	lines := wholeLine.FindAll(text, -1)
	i := sort.Search(len(lines)-1, func(i int) bool {
		_, early := parseYAML(bytes.Join(lines[:i+1], nil))
		return early != nil && early.Error() == err.Error()
	})
	switch culprit := string(lines[i]); {
	case strings.HasPrefix(strings.TrimLeft(culprit, " "), "\t"):
		cause = "the line is indented with a tab; use spaces"
	case bytes.Contains(bytes.Join(lines[max(0, i-1):i+1], nil), []byte("\u00A0")):
		cause += "; this line or the one above holds a no-break space"
	case strings.HasPrefix(culprit, "```"):
		cause = "the line is a Markdown fence; remove it"
	case strings.Contains(culprit, "{{"):
		cause += "; if this is a template, render it first"
	case strings.Contains(cause, "UTF-8"), strings.Contains(culprit, "\x00"):
		cause = "the line is not UTF-8 text; save the file as UTF-8"
	case strings.Contains(cause, "expected key"), strings.Contains(cause, "'-' indicator"), strings.Contains(cause, "not allowed in this context"):
		cause += "; check the indentation and the colons here and on the line above"
	}
	return i + 1, cause
}
