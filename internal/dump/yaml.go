package dump

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"
)

// yamlBatch is how much of a list is parsed at a time. The parser needs some fifty times the text's size.
const yamlBatch = 128 << 10

var (
	yamlSeparator = regexp.MustCompile(`^(---|\.\.\.)(\s|$)`)
	yamlTopKey    = regexp.MustCompile(`^(\w+):(\s|$)`)
	yamlAnchor    = regexp.MustCompile(`[-:,\[]\s*&[\w-]+(\s|$)`)
)

// readYAML splits a stream into documents, numbered from the given number on. apimachinery's YAMLReader would hold
// a whole list in memory, lose the line numbers, and miss the joins that `kubectl get -o yaml >> file` leaves.
func readYAML(text *bufio.Reader, number int, sink objectSink) error {
	doc := newYAMLDocument(sink, 0)
	for lines := 0; ; lines++ {
		line, readErr := text.ReadBytes('\n')
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		line = bytes.TrimPrefix(line, []byte("\uFEFF")) // of a file that was joined to the one before
		var err error
		if doc.endsBefore(line) {
			if err = doc.close(); err == nil {
				if doc.isList || doc.fields != nil {
					number++
				}
				doc = newYAMLDocument(sink, lines)
			}
		}
		if err == nil {
			err = doc.addLine(line)
		}
		if err == nil && readErr != nil {
			err = doc.close()
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", number, err)
		}
		if readErr != nil {
			return nil //nolint:nilerr // the end of the text
		}
	}
}

// yamlDocument parses a list in block style, as kubectl writes it, a batch of items at a time.
type yamlDocument struct {
	document
	// text is the document so far, less the items that have been parsed.
	text []byte
	keys map[string]bool
	// itemsAt is the offset in text after the line "items:", and inItems holds until the next top-level key.
	itemsAt int
	inItems bool
	// itemIndent is the indent of the items' dashes, or -1 before the first.
	itemIndent int
	// anchored is set once later items may refer to earlier ones, which must then be kept.
	anchored bool
	// linesBefore and linesParsed count the file's lines that text lacks, at its start and at itemsAt.
	linesBefore, linesParsed int
}

func newYAMLDocument(sink objectSink, linesBefore int) *yamlDocument {
	return &yamlDocument{document: document{sink: sink}, keys: map[string]bool{}, itemIndent: -1, linesBefore: linesBefore}
}

// endsBefore takes a repeated key for a new document too, as lists are appended with no separator.
func (d *yamlDocument) endsBefore(line []byte) bool {
	if len(line) == 0 || line[0] == ' ' {
		return false
	}
	key := yamlTopKey.FindSubmatch(line)
	return yamlSeparator.Match(line) || (key != nil && d.keys[string(key[1])])
}

func (d *yamlDocument) addLine(line []byte) error {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	if indent == 0 {
		if yamlSeparator.Match(line) || bytes.HasPrefix(line, []byte("%")) {
			line = separatorRest(line)
		} else if key := yamlTopKey.FindSubmatch(line); key != nil {
			d.keys[string(key[1])] = true
			if d.inItems = string(bytes.TrimSpace(line)) == "items:"; d.inItems {
				d.itemsAt = len(d.text) + len(line)
			}
		}
	}
	if d.inItems && bytes.HasPrefix(content, []byte("- ")) {
		if d.itemIndent < 0 {
			d.itemIndent = indent
		}
		if indent == d.itemIndent && !d.anchored && len(d.text)-d.itemsAt > yamlBatch {
			if err := d.parse(); err != nil {
				return err
			}
			d.linesParsed += bytes.Count(d.text[d.itemsAt:], []byte("\n"))
			d.text = d.text[:d.itemsAt]
		}
	}
	d.anchored = d.anchored || (bytes.IndexByte(line, '&') >= 0 && yamlAnchor.Match(line))
	d.text = append(d.text, line...)
	return nil
}

// separatorRest keeps what follows "---" on its line, and of a directive only the line break.
func separatorRest(line []byte) []byte {
	if line[0] == '%' {
		return []byte("\n")
	}
	return line[len("---"):]
}

func (d *yamlDocument) parse() error {
	converted, err := yaml.YAMLToJSON(d.text)
	if err == nil {
		return d.read(json.NewDecoder(bytes.NewReader(converted)))
	}
	// With blank lines for those that text lacks, the parser's message has the file's line number.
	padded := slices.Concat(bytes.Repeat([]byte("\n"), d.linesBefore), d.text[:d.itemsAt],
		bytes.Repeat([]byte("\n"), d.linesParsed), d.text[d.itemsAt:])
	if _, located := yaml.YAMLToJSON(padded); located != nil {
		return located
	}
	return err
}

func (d *yamlDocument) close() error {
	if err := d.parse(); err != nil {
		return err
	}
	return d.finish()
}
