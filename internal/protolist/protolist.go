// Package protolist reads a Kubernetes list in protobuf item by item, so that the list is never in memory.
package protolist

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Magic starts every Kubernetes object in protobuf.
const Magic = "k8s\x00"

// A list is the magic bytes and an envelope, whose body has the list's position and then its items.
const (
	envelopeBody = 2
	listPosition = 1
	listItem     = 2
	// largestField is far above what etcd stores in one object.
	largestField = 64 << 20
)

// ErrMalformed reports bytes that are not protobuf.
var ErrMalformed = errors.New("malformed protobuf")

// Starts reports whether the next bytes are protobuf.
func Starts(in *bufio.Reader) bool {
	magic, _ := in.Peek(len(Magic))
	return string(magic) == Magic
}

// Read passes each item's message to each, which must not keep it. The reader must have passed Starts.
func Read(in *bufio.Reader, each func(message []byte) error) (position metav1.ListMeta, err error) {
	_, _ = in.Discard(len(Magic))
	left, err := openEnvelope(in)
	var field []byte
	for err == nil && left > 0 {
		var number protowire.Number
		var size uint64
		if number, size, err = readFieldHeader(in); err != nil {
			break
		}
		if size > largestField {
			return position, ErrMalformed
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
			err = each(field)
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
		err = ErrMalformed
	}
	return number, size, err
}
