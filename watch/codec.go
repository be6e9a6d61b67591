package watch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reseat/reseat/internal/protolist"
)

// This codec reads the lists of a server that cannot stream them. client-go decodes a page whole, so its
// pages must be small, and then a start takes three times as long; docs/performance.md has the figures.

// largestText bounds a large page in JSON, which is decoded whole.
const largestText = 4 << 20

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
func (d *itemDecoder) readPage(body io.Reader, limit int64, each func(runtime.Object)) (metav1.ListMeta, error) {
	in := bufio.NewReaderSize(body, 64<<10)
	if !protolist.Starts(in) {
		return d.readWholePage(in, limit, each)
	}
	return protolist.Read(in, func(message []byte) error {
		item, err := d.decode(message)
		if err == nil {
			each(item)
		}
		return err
	})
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
