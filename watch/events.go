package watch

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
)

// The fields of a WatchEvent, and of the RawExtension that holds its object.
const (
	eventType    = 1
	eventObject  = 2
	extensionRaw = 1
)

// eventDecoder reads a watch. client-go's copies each object three times and decodes all of
// it, which in a busy cluster is most of what Reseat would allocate.
type eventDecoder struct {
	body  io.Closer
	in    *bufio.Reader
	items *itemDecoder
	frame []byte
	// text is set for a server, or a proxy, that answers in JSON.
	text *json.Decoder
}

func newEventDecoder(body io.ReadCloser, example runtime.Object) *eventDecoder {
	return &eventDecoder{body: body, in: bufio.NewReaderSize(body, 16<<10), items: newItemDecoder(example)}
}

// Close implements watch.Decoder.
func (d *eventDecoder) Close() { _ = d.body.Close() }

// Decode implements watch.Decoder.
func (d *eventDecoder) Decode() (apiwatch.EventType, runtime.Object, error) {
	if d.text != nil {
		return d.decodeJSON()
	}
	const lengthSize = 4
	length, err := d.in.Peek(lengthSize)
	if err != nil {
		return "", nil, err
	}
	if length[0] == '{' { // as a length, that would be 2 GB
		d.text = json.NewDecoder(d.in)
		return d.decodeJSON()
	}
	size := binary.BigEndian.Uint32(length)
	if size > largestField {
		return "", nil, errMalformed
	}
	d.frame = slices.Grow(d.frame[:0], lengthSize+int(size))[:lengthSize+size]
	if _, err := io.ReadFull(d.in, d.frame); err != nil {
		return "", nil, err
	}
	event := d.frame[lengthSize:]
	kind, encoded := apiwatch.EventType(fieldOf(event, eventType)), fieldOf(fieldOf(event, eventObject), extensionRaw)
	envelope, isProtobuf := bytes.CutPrefix(encoded, []byte(protobufMagic))
	var object runtime.Object
	if message := fieldOf(envelope, envelopeBody); isProtobuf && message != nil && kind != apiwatch.Error {
		object, err = d.items.decode(message)
	} else {
		object, err = runtime.Decode(scheme.Codecs.UniversalDeserializer(), encoded)
	}
	return kind, object, err
}

func (d *eventDecoder) decodeJSON() (apiwatch.EventType, runtime.Object, error) {
	var event metav1.WatchEvent
	if err := d.text.Decode(&event); err != nil {
		return "", nil, err
	}
	object, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), event.Object.Raw)
	return apiwatch.EventType(event.Type), object, err
}

// fieldOf returns a length-delimited field of a message without copying it, or nil.
func fieldOf(message []byte, want protowire.Number) []byte {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == want && kind == protowire.BytesType {
			value, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			return value
		}
		message = message[size:]
	}
	return nil
}
