package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// objectSink takes one object as JSON.
type objectSink func(metav1.TypeMeta, []byte) error

// stream is what the documents of one file share.
type stream struct {
	sink objectSink
	// itemsLeft is how many more documents and items the file may have.
	itemsLeft int
}

func (s *stream) countItem() error {
	if s.itemsLeft--; s.itemsLeft < 0 {
		return errItems
	}
	return nil
}

var (
	// jsonStart tells JSON from YAML's flow style, whose keys need no quotes.
	jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

	errNotObject = errors.New("not a Kubernetes object or list; dump with kubectl get -o json or -o yaml")
	errNoKind    = errors.New("it has no kind")
	errCutOff    = errors.New("the text ends in the middle of an object")
)

// readDocuments finds the objects in a stream of JSON or YAML documents.
func readDocuments(text io.Reader, sink objectSink) error {
	return (&stream{sink, maxItems}).read(&boundedReader{text: text, limit: maxFileSize, tooLong: errFileSize})
}

func (s *stream) read(text io.Reader) error {
	buffered := bufio.NewReader(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	start, err := buffered.Peek(1024)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !jsonStart.Match(start) {
		return s.readYAML(buffered, 1)
	}
	decoder := newDecoder(buffered)
	for number := 1; ; number++ {
		decoder.startObject()
		var next [1]byte
		if decoder.More() {
			_, _ = decoder.Buffered().Read(next[:]) // More has skipped the spaces and buffered what follows
		}
		if next[0] != '{' && next[0] != '[' { // the end, or a "---"
			return s.readYAML(bufio.NewReader(io.MultiReader(decoder.Buffered(), buffered)), number)
		}
		doc := document{stream: s}
		if err = doc.read(decoder); err == nil {
			err = doc.finish()
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errCutOff
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", number, err)
		}
	}
}

// decoder reads no further than one object's size past the object's start.
type decoder struct {
	*json.Decoder
	source *boundedReader
}

func newDecoder(text io.Reader) decoder {
	source := &boundedReader{text: text, limit: maxObjectSize, tooLong: errObjectSize}
	return decoder{json.NewDecoder(source), source}
}

func (d decoder) startObject() { d.source.limit = d.InputOffset() + maxObjectSize }

// document is one object or one list. A list's items go to the sink as they are read; apimachinery decodes only whole lists.
type document struct {
	*stream
	// depth is the number of Lists around this one.
	depth int
	// fields holds everything but the items.
	fields     map[string]json.RawMessage
	fieldsSize int
	isList     bool
	items      int
	// untyped holds items that wait for the list's kind, which sorted keys put after them.
	untyped     []numberedItem
	untypedSize int
}

type numberedItem struct {
	number int
	text   json.RawMessage
}

// read takes one JSON value. It may be called again with further parts of the same list.
func (d *document) read(decoder decoder) error {
	opening, err := decoder.Token()
	switch {
	case err != nil, opening == nil:
		return err
	case opening == json.Delim('['):
		return d.readItems(decoder)
	case opening != json.Delim('{'):
		return errNotObject
	}
	if d.fields == nil {
		d.fields = map[string]json.RawMessage{}
	}
	for decoder.More() {
		if err := d.readField(decoder); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

func (d *document) readField(decoder decoder) error {
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	if key, _ := token.(string); key != "items" {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		return d.setField(key, value)
	}
	d.isList = true
	opening, err := decoder.Token()
	if err != nil || opening == nil {
		return err
	}
	if opening != json.Delim('[') {
		return errors.New("items is not a list")
	}
	return d.readItems(decoder)
}

func (d *document) setField(key string, value json.RawMessage) error {
	if old, repeated := d.fields[key]; repeated {
		d.fieldsSize -= len(key) + len(old)
	}
	d.fields[key] = value
	d.fieldsSize += len(key) + len(value)
	switch {
	case d.fieldsSize > maxObjectSize:
		return errObjectSize
	case len(d.fields) > maxValues:
		return errValues
	}
	return nil
}

func (d *document) readItems(decoder decoder) error {
	d.isList = true
	for decoder.startObject(); decoder.More(); decoder.startObject() {
		d.items++
		var text json.RawMessage
		err := cmp.Or(decoder.Decode(&text), d.countItem())
		if err == nil {
			err = d.take(numberedItem{d.items, text}, false)
		}
		if errors.Is(err, errObjectSize) {
			err = fmt.Errorf("%w; a List inside a List counts as one", err)
		}
		if err != nil {
			return fmt.Errorf("item %d: %w", d.items, err)
		}
	}
	_, err := decoder.Token()
	return err
}

func (d *document) take(item numberedItem, lastChance bool) error {
	if item.text[0] != '{' {
		return errNotObject
	}
	typ := metav1.TypeMeta{Kind: string(unquote(member(item.text, "kind"))), APIVersion: string(unquote(member(item.text, "apiVersion")))}
	if typ.Kind == "" {
		typ = d.ownType()
		typ.Kind = strings.TrimSuffix(typ.Kind, "List")
	}
	switch {
	case typ.Kind == "" && lastChance:
		return errNoKind
	case typ.Kind == "":
		const overhead = 128 // of an item in a growing slice
		if d.untypedSize += len(item.text) + overhead; d.untypedSize > maxUntyped {
			return errUntyped
		}
		d.untyped = append(d.untyped, item)
		return nil
	case strings.HasSuffix(typ.Kind, "List") && bytes.Contains(item.text, []byte(`"items"`)):
		inner := document{stream: d.stream, depth: d.depth + 1}
		if inner.depth == maxListDepth {
			return errListDepth
		}
		if err := inner.read(newDecoder(bytes.NewReader(item.text))); err != nil {
			return err
		}
		return inner.finish()
	}
	return d.sink(typ, item.text)
}

func (d *document) ownType() (typ metav1.TypeMeta) {
	// What is absent or not a string stays empty.
	_ = json.Unmarshal(d.fields["kind"], &typ.Kind)
	_ = json.Unmarshal(d.fields["apiVersion"], &typ.APIVersion)
	return typ
}

func (d *document) finish() error {
	for _, item := range d.untyped {
		if err := d.take(item, true); err != nil {
			return fmt.Errorf("item %d: %w", item.number, err)
		}
	}
	if err := d.countItem(); err != nil || d.isList || len(d.fields) == 0 {
		return err
	}
	typ := d.ownType()
	if typ.Kind == "" {
		return errNoKind
	}
	text, err := json.Marshal(d.fields)
	if err != nil {
		return err
	}
	return d.sink(typ, text)
}
