package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"unicode"

	"sigs.k8s.io/yaml"
)

// yamlBatch is how much of a list is parsed at a time. The parser needs some fifty times the text's size.
const yamlBatch = 128 << 10

var (
	yamlErrorLine = regexp.MustCompile(`(?s)^((?:yaml: )?line )(\d+)(:.*)`)
	yamlItemsLine = regexp.MustCompile(`^items:(\s+#.*)?\s*$`)

	errListCutOff = errors.New(`the List has items and no kind, so it was probably cut off: kubectl writes "kind: List" after the items`)
	errLineSize   = fmt.Errorf("it is longer than %d MiB, the limit for one object", maxObjectSize>>20)
)

// readYAML splits a stream into documents, numbered from the given number on. apimachinery's YAMLReader would hold
// a whole list in memory, lose the line numbers, and miss the joins that `kubectl get -o yaml >> file` leaves.
func (s *stream) readYAML(text *bufio.Reader, number int) error {
	doc := newYAMLDocument(s, 0)
	for lines := 0; ; lines++ {
		line, readErr := readLine(text)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return fmt.Errorf("document %d: line %d: %w", number, lines+1, readErr)
		}
		line = bytes.TrimPrefix(line, []byte("\uFEFF")) // of a file that was joined to the one before
		var err error
		if doc.endsBefore(line) {
			if err = doc.close(); err == nil {
				if doc.isList || doc.fields != nil {
					number++
				}
				doc = newYAMLDocument(s, lines)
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

// readLine returns a line that is valid until the next read.
func readLine(text *bufio.Reader) ([]byte, error) {
	var long []byte
	for {
		part, err := text.ReadSlice('\n')
		full := errors.Is(err, bufio.ErrBufferFull)
		if long == nil && !full {
			return part, err
		}
		if long = append(long, part...); len(long) > maxObjectSize {
			return nil, errLineSize
		}
		if !full {
			return long, err
		}
	}
}

// yamlDocument parses a list in block style, as kubectl writes it, a batch of items at a time.
type yamlDocument struct {
	document
	// text is the document so far, less the items that have been parsed.
	text []byte
	keys map[string]bool
	// itemsAt is the offset in text where the items begin, and inItems holds until the next top-level key.
	itemsAt int
	inItems bool
	// itemIndent is the indent of the items' dashes, or -1 before the first.
	itemIndent int
	// anchored is set once later items may refer to earlier ones, which must then be kept.
	anchored bool
	// linesBefore and linesParsed count the file's lines that text lacks, at its start and at itemsAt.
	linesBefore, linesParsed int
	// itemAt is the offset in text of the last item.
	itemAt int
}

func newYAMLDocument(s *stream, linesBefore int) *yamlDocument {
	return &yamlDocument{document: document{stream: s}, keys: map[string]bool{}, itemIndent: -1, linesBefore: linesBefore}
}

// endsBefore takes a repeated key for a new document too, as lists are appended with no separator.
func (d *yamlDocument) endsBefore(line []byte) bool {
	if len(line) == 0 || line[0] == ' ' {
		return false
	}
	return isSeparator(line) || d.keys[string(topKey(line))]
}

func isSeparator(line []byte) bool {
	return (bytes.HasPrefix(line, []byte("---")) || bytes.HasPrefix(line, []byte("..."))) && endsWord(line[3:])
}

// topKey returns the plain word before a line's colon, or nil.
func topKey(line []byte) []byte {
	end := bytes.IndexFunc(line, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	if end > 0 && line[end] == ':' && endsWord(line[end+1:]) {
		return line[:end]
	}
	return nil
}

func endsWord(rest []byte) bool { return len(rest) == 0 || rest[0] <= ' ' }

func (d *yamlDocument) addLine(line []byte) error {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	if indent == 0 {
		if isSeparator(line) || bytes.HasPrefix(line, []byte("%")) {
			line = separatorRest(line)
		} else if key := topKey(line); key != nil {
			d.keys[string(key)] = true
			if d.inItems = yamlItemsLine.Match(line); d.inItems {
				d.itemsAt = len(d.text) + len(line)
			}
		} else if len(d.keys) == 0 && !d.inItems && bytes.HasPrefix(line, []byte("- ")) { // the items alone, as yq .items writes them
			d.inItems, d.itemsAt = true, len(d.text)
		}
	}
	if d.inItems && bytes.HasPrefix(content, []byte("- ")) {
		if d.itemIndent < 0 {
			d.itemIndent = indent
		}
		if indent == d.itemIndent && !d.anchored && len(d.text)-d.itemsAt > yamlBatch {
			if err := d.parseBatch(); err != nil {
				return err
			}
		}
		if indent == d.itemIndent {
			d.itemAt = len(d.text)
		}
	}
	if d.text = append(d.text, line...); len(d.text) > maxObjectSize {
		return d.tooLarge(errObjectSize)
	}
	return nil
}

// tooLarge says where the object starts that has broken a limit.
func (d *yamlDocument) tooLarge(err error) error {
	switch {
	case d.anchored:
		return fmt.Errorf("line %d: %w; a List with anchors counts as one, so dump with -o json", d.linesBefore+1, err)
	case d.itemIndent < 0 && !bytes.Contains(d.text, []byte("items")):
		return fmt.Errorf("line %d: %w", d.linesBefore+1, err)
	case d.itemIndent < 0:
		return fmt.Errorf("line %d: %w; a List in flow style counts as one, so dump with -o json or -o yaml", d.linesBefore+1, err)
	}
	return fmt.Errorf("the item at line %d: %w", d.linesBefore+d.linesParsed+bytes.Count(d.text[:d.itemAt], []byte("\n"))+1, err)
}

// separatorRest keeps what follows "---" on its line, and of a directive only the line break.
func separatorRest(line []byte) []byte {
	if line[0] == '%' {
		return []byte("\n")
	}
	return line[len("---"):]
}

// parseBatch reads the items so far and drops their text, unless they have an anchor.
func (d *yamlDocument) parseBatch() (err error) {
	if d.anchored, err = checkYAML(d.text); err != nil {
		return d.locate(err)
	}
	if d.anchored {
		return nil
	}
	if err := d.parse(); err != nil {
		return err
	}
	d.linesParsed += bytes.Count(d.text[d.itemsAt:], []byte("\n"))
	d.text = d.text[:d.itemsAt]
	return nil
}

// parse takes text that checkYAML has passed.
func (d *yamlDocument) parse() error {
	converted, err := yaml.YAMLToJSON(d.text)
	if err != nil {
		return d.locate(err)
	}
	return d.read(newDecoder(bytes.NewReader(converted)))
}

// locate turns the line that an error names, which is one of text, into the file's.
func (d *yamlDocument) locate(err error) error {
	if errors.Is(err, errYAMLMarks) {
		return d.tooLarge(err)
	}
	parts := yamlErrorLine.FindStringSubmatch(err.Error())
	if parts == nil {
		return shorten(err)
	}
	line, _ := strconv.Atoi(parts[2])
	if line > bytes.Count(d.text[:d.itemsAt], []byte("\n")) {
		line += d.linesParsed
	}
	return shorten(fmt.Errorf("%s%d%s", parts[1], d.linesBefore+line, parts[3]))
}

func (d *yamlDocument) close() error {
	if d.keys["items"] && !d.keys["kind"] {
		return errListCutOff
	}
	if _, err := checkYAML(d.text); err != nil {
		return d.locate(err)
	}
	if err := d.parse(); err != nil {
		return err
	}
	return d.finish()
}
