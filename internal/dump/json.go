package dump

import (
	"bufio"
	"bytes"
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

var (
	// jsonStart tells JSON from YAML's flow style, whose keys need no quotes.
	jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

	errNotObject = errors.New("not a Kubernetes object or list; dump with kubectl get -o json or -o yaml")
	errNoKind    = errors.New("it has no kind")
	errCutOff    = errors.New("the text ends in the middle of an object")
)

// readDocuments finds the objects in a stream of JSON or YAML documents.
func readDocuments(text io.Reader, sink objectSink) error {
	buffered := bufio.NewReader(transform.NewReader(text, unicode.BOMOverride(transform.Nop)))
	start, err := buffered.Peek(1024)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !jsonStart.Match(start) {
		return readYAML(buffered, 1, sink)
	}
	decoder := json.NewDecoder(buffered)
	for number := 1; ; number++ {
		var next [1]byte
		if decoder.More() {
			_, _ = decoder.Buffered().Read(next[:]) // More has skipped the spaces and buffered what follows
		}
		if next[0] != '{' && next[0] != '[' { // the end, or a "---"
			return readYAML(bufio.NewReader(io.MultiReader(decoder.Buffered(), buffered)), number, sink)
		}
		doc := document{sink: sink}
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

// document is one object or one list. A list's items go to the sink as they are read; apimachinery decodes only whole lists.
type document struct {
	sink objectSink
	// fields holds everything but the items.
	fields map[string]json.RawMessage
	isList bool
	items  int
	// untyped holds items that wait for the list's kind, which sorted keys put after them.
	untyped []numberedItem
}

type numberedItem struct {
	number int
	text   json.RawMessage
}

// read takes one JSON value. It may be called again with further parts of the same list.
func (d *document) read(decoder *json.Decoder) error {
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

func (d *document) readField(decoder *json.Decoder) error {
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	if key, _ := token.(string); key != "items" {
		var value json.RawMessage
		err := decoder.Decode(&value)
		d.fields[key] = value
		return err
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

func (d *document) readItems(decoder *json.Decoder) error {
	d.isList = true
	for decoder.More() {
		d.items++
		var text json.RawMessage
		err := decoder.Decode(&text)
		if err == nil {
			err = d.take(numberedItem{d.items, text}, false)
		}
		if err != nil {
			return fmt.Errorf("item %d: %w", d.items, err)
		}
	}
	_, err := decoder.Token()
	return err
}

func (d *document) take(item numberedItem, lastChance bool) error {
	var typ metav1.TypeMeta
	if json.Unmarshal(item.text, &typ) != nil {
		return errNotObject
	}
	if typ.Kind == "" {
		typ = d.ownType()
		typ.Kind = strings.TrimSuffix(typ.Kind, "List")
	}
	switch {
	case typ.Kind == "" && lastChance:
		return errNoKind
	case typ.Kind == "":
		d.untyped = append(d.untyped, item)
		return nil
	case strings.HasSuffix(typ.Kind, "List") && bytes.Contains(item.text, []byte(`"items"`)):
		inner := document{sink: d.sink}
		if err := inner.read(json.NewDecoder(bytes.NewReader(item.text))); err != nil {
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
	if d.isList || len(d.fields) == 0 {
		return nil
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
