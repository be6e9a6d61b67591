package watch

import (
	"hash/maphash"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/reseat/reseat/internal/cluster"
)

// The fields of every object, of its ObjectMeta, and of a map's entry.
const (
	objectMeta     = 1
	metaName       = 1
	metaNamespace  = 3
	metaVersion    = 6
	metaAnnotation = 12
	entryKey       = 1
)

// digests holds a hash of each object of a kind as the model last got it. Most updates in a busy cluster change nothing
// that is read, and by this they are dropped before they are decoded. A missing entry only costs that time.
// A nil one knows nothing. A kind's lists and watches use it in turn.
type digests struct {
	kind  cluster.Kind
	hash  maphash.Hash
	known map[objectKey]uint64
}

// objectKey is a hash too. Objects that share one do no harm, since a digest covers the name.
type objectKey uint64

func newDigests(kind cluster.Kind) *digests {
	return &digests{kind: kind, known: map[objectKey]uint64{}}
}

// note remembers a pruned object, and reports whether it is as it was.
func (d *digests) note(message []byte) (key objectKey, same bool) {
	if d == nil {
		return 0, false
	}
	meta := fieldOf(message, objectMeta)
	d.hash.Reset()
	_, _ = d.hash.Write(fieldOf(meta, metaNamespace))
	_ = d.hash.WriteByte('/')
	_, _ = d.hash.Write(fieldOf(meta, metaName))
	key = objectKey(d.hash.Sum64())

	d.add(message, func(number protowire.Number, _ []byte) bool { return number != objectMeta })
	_ = d.hash.WriteByte(0) // no field starts so
	d.add(meta, d.reads)
	sum := d.hash.Sum64()
	same, d.known[key] = d.known[key] == sum, sum
	return key, same
}

// add hashes the fields that count, of a message that the pruner has found well-formed.
func (d *digests) add(message []byte, counts func(number protowire.Number, field []byte) bool) {
	for {
		number, _, size := protowire.ConsumeField(message)
		if size < 0 {
			return
		}
		if counts(number, message[:size]) {
			_, _ = d.hash.Write(message[:size])
		}
		message = message[size:]
	}
}

func (d *digests) reads(number protowire.Number, field []byte) bool {
	if number == metaAnnotation && d.kind == cluster.KindPod {
		return cluster.ReadsPodAnnotation(string(fieldOf(fieldOf(field, number), entryKey)))
	}
	return number != metaVersion
}

func (d *digests) forget(key objectKey) {
	if d != nil {
		delete(d.known, key)
	}
}

func (d *digests) forgetAll() {
	if d != nil {
		clear(d.known)
	}
}
