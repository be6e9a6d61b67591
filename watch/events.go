package watch

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"slices"
	"sync"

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

// maxDropped keeps the version that a watch resumes from recent: the Reflector learns it only from events.
const maxDropped = 100

// eventDecoder reads a watch. client-go's copies each object three times and decodes all of
// it, which in a busy cluster is most of what Reseat would allocate.
type eventDecoder struct {
	body  io.Closer
	in    *bufio.Reader
	items *itemDecoder
	frame []byte
	// text is set for a server, or a proxy, that answers in JSON.
	text *json.Decoder
	// dropped counts the updates since the last event that went out.
	dropped int

	// mu orders the use of the digests with Close, after which they belong to the next list or watch.
	mu     sync.Mutex
	closed bool
	last   objectKey
}

func newEventDecoder(body io.ReadCloser, example runtime.Object, known *digests) *eventDecoder {
	return &eventDecoder{body: body, in: bufio.NewReaderSize(body, 16<<10), items: newItemDecoder(example, known)}
}

// Close implements watch.Decoder. A StreamWatcher has no buffer, so only the last event can have gone undelivered.
func (d *eventDecoder) Close() {
	d.mu.Lock()
	d.closed = true
	d.items.digests.forget(d.last)
	d.mu.Unlock()
	_ = d.body.Close()
}

// Decode implements watch.Decoder.
func (d *eventDecoder) Decode() (apiwatch.EventType, runtime.Object, error) {
	for {
		kind, encoded, err := d.read()
		if err != nil {
			return "", nil, err
		}
		if object, err := d.decode(kind, encoded); object != nil || err != nil {
			return kind, object, err
		}
	}
}

// read returns the next event. Its object is valid until the next call.
func (d *eventDecoder) read() (apiwatch.EventType, []byte, error) {
	if d.text != nil {
		var event metav1.WatchEvent
		err := d.text.Decode(&event)
		return apiwatch.EventType(event.Type), event.Object.Raw, err
	}
	const lengthSize = 4
	length, err := d.in.Peek(lengthSize)
	if err != nil {
		return "", nil, err
	}
	if length[0] == '{' { // as a length, that would be 2 GB
		d.text = json.NewDecoder(d.in)
		return d.read()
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
	return apiwatch.EventType(fieldOf(event, eventType)), fieldOf(fieldOf(event, eventObject), extensionRaw), nil
}

// decode returns nil for an update that changes nothing that is read.
func (d *eventDecoder) decode(kind apiwatch.EventType, encoded []byte) (runtime.Object, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return nil, io.EOF
	}
	known := d.items.digests
	envelope, isProtobuf := bytes.CutPrefix(encoded, []byte(protobufMagic))
	message := fieldOf(envelope, envelopeBody)
	if !isProtobuf || message == nil || kind == apiwatch.Error {
		known.forgetAll() // they would not follow this change
		return runtime.Decode(scheme.Codecs.UniversalDeserializer(), encoded)
	}
	if err := d.items.prune(message); err != nil {
		return nil, err
	}
	key, same := known.note(d.items.pruned)
	if same && kind == apiwatch.Modified && d.dropped < maxDropped {
		d.dropped++
		return nil, nil
	}
	if kind == apiwatch.Deleted {
		known.forget(key)
	}
	d.last, d.dropped = key, 0
	return d.items.unmarshal()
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
