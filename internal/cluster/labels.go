package cluster

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
)

// Labels is a pod's labels in a fifth of a map's room. It implements labels.Labels, and a nil one is empty.
type Labels struct {
	// keys is sorted. Pods of many workloads have the same keys, and share them.
	keys *[]string
	// values has each key's value, preceded by its length as a varint.
	values string
}

var labelKeys shared[[]string]

// NewLabels converts a map.
func NewLabels(in map[string]string) *Labels {
	if len(in) == 0 {
		return nil
	}
	keys := slices.AppendSeq(make([]string, 0, len(in)), maps.Keys(in))
	slices.Sort(keys)
	packedKeys, values := make([]byte, 0, 256), make([]byte, 0, 256)
	for _, key := range keys {
		packedKeys, values = pack(packedKeys, key), pack(values, in[key])
	}
	return &Labels{labelKeys.get(fingerprintOf(packedKeys), func() *[]string { return new(keys) }), string(values)}
}

func pack(packed []byte, text string) []byte {
	return append(binary.AppendUvarint(packed, uint64(len(text))), text...)
}

func unpack(packed string) (first, rest string) {
	length, shift := 0, 0
	for ; packed[0] >= 0x80; packed, shift = packed[1:], shift+7 {
		length |= int(packed[0]&0x7f) << shift
	}
	length |= int(packed[0]) << shift
	return packed[1 : 1+length], packed[1+length:]
}

// All yields the labels by key.
func (l *Labels) All() iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if l == nil {
			return
		}
		value, rest := "", l.values
		for _, key := range *l.keys {
			if value, rest = unpack(rest); !yield(key, value) {
				return
			}
		}
	}
}

// Lookup returns a label's value, and whether there is such a label.
func (l *Labels) Lookup(key string) (string, bool) {
	for k, value := range l.All() {
		if k == key {
			return value, true
		}
	}
	return "", false
}

// Has reports whether there is such a label.
func (l *Labels) Has(key string) bool { return l != nil && slices.Contains(*l.keys, key) }

// Get returns a label's value, or nothing.
func (l *Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Set returns the labels as a new map.
func (l *Labels) Set() labels.Set { return maps.Collect(l.All()) }

func (l *Labels) String() string { return l.Set().String() }
