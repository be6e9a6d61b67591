package watch

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reseat/reseat/internal/protolist"
)

// This codec reads the lists of a server that cannot stream them. client-go decodes a page whole, so its
// pages must be small, and then a start takes three times as long.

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

func (d *itemDecoder) decode(message []byte) (runtime.Object, error) {
	return d.decodeInto(d.example.DeepCopyObject(), message)
}

func (d *itemDecoder) decodeInto(item runtime.Object, message []byte) (_ runtime.Object, err error) {
	if d.pruned, err = d.pruner.prune(d.pruned[:0], message); err != nil {
		return nil, err
	}
	return item, item.(interface{ Unmarshal([]byte) error }).Unmarshal(d.pruned)
}

// readPage hands over each item of a list as it arrives, so that a page is never in memory. each must not keep it.
func (d *itemDecoder) readPage(body io.Reader, limit int64, each func(runtime.Object)) (metav1.ListMeta, error) {
	in := bufio.NewReaderSize(body, 64<<10)
	if !protolist.Starts(in) {
		return d.readWholePage(in, limit, each)
	}
	var item runtime.Object
	return protolist.Read(in, func(message []byte) (err error) {
		item, err = d.decodeInto(d.recycled(item), message)
		if err == nil {
			each(item)
		}
		return err
	})
}

// recycled returns an empty item. It uses the last one's room for the kinds that are both many and large.
func (d *itemDecoder) recycled(last runtime.Object) runtime.Object {
	switch o := last.(type) {
	case *corev1.Pod:
		spec, status := o.Spec, o.Status
		// An expression could tell an empty list from none. Its objects are not pruned.
		if o.Reset(); d.pruner != nil {
			o.Spec.Containers, o.Spec.Volumes, o.Spec.Tolerations = spec.Containers[:0], spec.Volumes[:0], spec.Tolerations[:0]
			o.Status.Conditions, o.Status.ContainerStatuses = status.Conditions[:0], status.ContainerStatuses[:0]
		}
	case *appsv1.Deployment:
		o.Reset()
	case *appsv1.ReplicaSet:
		o.Reset()
	default:
		return d.example.DeepCopyObject()
	}
	return last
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
