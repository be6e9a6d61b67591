package watch

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// This codec reads the lists of a server that cannot stream them. client-go decodes a page whole, so its
// pages must be small, and then a start takes three times as long; docs/performance.md has the figures.

// A list in protobuf is the magic bytes and an envelope, whose body has the list's position and then its items.
const (
	protobufMagic = "k8s\x00"
	envelopeBody  = 2
	listPosition  = 1
	listItem      = 2
	// largestField is far above what etcd stores in one object.
	largestField = 64 << 20
	// largestText bounds a large page in JSON, which is decoded whole.
	largestText = 4 << 20
)

var errTextTooLarge = errors.New("too much JSON to decode at once")

// itemDecoder decodes the objects of one kind from protobuf. It belongs to one goroutine.
type itemDecoder struct {
	example runtime.Object
	pruner  pruner
	// text decodes JSON, in which every custom resource comes.
	text runtime.Decoder
	// pruned and envelope are buffers.
	pruned   []byte
	envelope runtime.Unknown
}

func newItemDecoder(example runtime.Object) *itemDecoder {
	d := &itemDecoder{example: example, pruner: newPruner(reflect.TypeOf(example)), text: scheme.Codecs.UniversalDeserializer()}
	if _, custom := example.(*unstructured.Unstructured); custom {
		d.text = unstructured.UnstructuredJSONScheme
	}
	return d
}

func (d *itemDecoder) decode(message []byte) (_ runtime.Object, err error) {
	if d.pruned, err = d.pruner.prune(d.pruned[:0], message); err != nil {
		return nil, err
	}
	item := d.example.DeepCopyObject()
	return item, item.(interface{ Unmarshal([]byte) error }).Unmarshal(d.pruned)
}

// readPage hands over each item of a list as it arrives, so that a page is never in memory.
func (d *itemDecoder) readPage(body io.Reader, limit int64, each func(runtime.Object)) (position metav1.ListMeta, err error) {
	in := bufio.NewReaderSize(body, 64<<10)
	if magic, _ := in.Peek(len(protobufMagic)); string(magic) != protobufMagic {
		return d.readWholePage(in, limit, each)
	}
	_, _ = in.Discard(len(protobufMagic))
	left, err := openEnvelope(in)
	var field []byte
	for err == nil && left > 0 {
		var number protowire.Number
		var size uint64
		if number, size, err = readFieldHeader(in); err != nil {
			break
		}
		if size > largestField {
			return position, errMalformed
		}
		field = slices.Grow(field[:0], int(size))[:size]
		if _, err = io.ReadFull(in, field); err != nil {
			break
		}
		left -= int64(protowire.SizeTag(number) + protowire.SizeBytes(len(field)))
		switch number {
		case listPosition:
			err = position.Unmarshal(field)
		case listItem:
			var item runtime.Object
			if item, err = d.decode(field); err == nil {
				each(item)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // a list that is cut short must not pass for a whole one
	}
	if err == nil {
		_, err = io.Copy(io.Discard, in) // the envelope's end
	}
	return position, err
}

// openEnvelope skips to the list itself and returns its size.
func openEnvelope(in *bufio.Reader) (int64, error) {
	for {
		number, size, err := readFieldHeader(in)
		if err != nil || number == envelopeBody {
			return int64(size), err
		}
		if _, err := io.CopyN(io.Discard, in, int64(size)); err != nil {
			return 0, err
		}
	}
}

// readFieldHeader reads the start of a length-delimited field, the only sort that an envelope and a list have.
func readFieldHeader(in *bufio.Reader) (protowire.Number, uint64, error) {
	tag, err := binary.ReadUvarint(in)
	if err != nil {
		return 0, 0, err
	}
	number, kind := protowire.DecodeTag(tag)
	size, err := binary.ReadUvarint(in)
	if err == nil && (kind != protowire.BytesType || size > 1<<62) {
		err = errMalformed
	}
	return number, size, err
}

// readWholePage is for a server, or a proxy, that answers in JSON.
func (d *itemDecoder) readWholePage(body io.Reader, limit int64, each func(runtime.Object)) (metav1.ListMeta, error) {
	bounded := &io.LimitedReader{R: body, N: math.MaxInt64}
	if limit > smallPage {
		bounded.N = largestText
	}
	text, err := io.ReadAll(bounded)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	if bounded.N == 0 {
		return metav1.ListMeta{}, errTextTooLarge
	}
	list, err := runtime.Decode(d.text, text)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	position, err := meta.ListAccessor(list)
	if err != nil {
		return metav1.ListMeta{}, fmt.Errorf("the answer is no list: %w", err)
	}
	return metav1.ListMeta{ResourceVersion: position.GetResourceVersion(), Continue: position.GetContinue()},
		meta.EachListItem(list, func(item runtime.Object) error { each(item); return nil })
}
