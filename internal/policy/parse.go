package policy

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"

	"go.yaml.in/yaml/v3"
)

// parse returns the documents that are not empty. It fails if the text is not well-formed.
func parse(r *report, text []byte) []*node {
	text = asYAML(toUTF8(text))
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

// toUTF8 undoes what Windows editors and shells do to a file.
func toUTF8(text []byte) []byte {
	var order binary.ByteOrder
	switch {
	case len(text) < 2:
	case text[0] == 0xFF && text[1] == 0xFE, text[0] != 0 && text[1] == 0:
		order = binary.LittleEndian
	case text[0] == 0xFE && text[1] == 0xFF, text[0] == 0 && text[1] != 0:
		order = binary.BigEndian
	}
	if order != nil {
		units := make([]uint16, len(text)/2)
		for i := range units {
			units[i] = order.Uint16(text[2*i:])
		}
		text = []byte(string(utf16.Decode(units)))
	}
	text = bytes.TrimLeft(text, "\uFEFF")
	return bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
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

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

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
	lines := bytes.SplitAfter(text, []byte("\n"))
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
	case strings.Contains(cause, "UTF-8"):
		cause = "the line is not UTF-8 text; save the file as UTF-8"
	case strings.Contains(cause, "expected key"), strings.Contains(cause, "'-' indicator"), strings.Contains(cause, "not allowed in this context"):
		cause += "; check the indentation and the colons here and on the line above"
	}
	return i + 1, cause
}
