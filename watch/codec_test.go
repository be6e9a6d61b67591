package watch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	restwatch "k8s.io/client-go/rest/watch"
	"sigs.k8s.io/randfill"

	"github.com/reseat/reseat/internal/trim"
)

// A field that the model comes to read must be taken off the unread list, or this fails.
func TestPruningChangesNothingThatTheModelReads(t *testing.T) {
	filler := randfill.NewWithSeed(1).NilChance(0.1).NumElements(1, 2)
	for _, r := range resources {
		decoder := newItemDecoder(r.example)
		var pruned runtime.Object
		for range 30 {
			random := r.example.DeepCopyObject()
			filler.Fill(random)
			message, err := random.(interface{ Marshal() ([]byte, error) }).Marshal()
			if err != nil {
				t.Fatal(err)
			}
			whole, wholeErr := (&itemDecoder{example: r.example}).decode(message)
			pruned, err = decoder.decodeInto(decoder.recycled(pruned), message)
			if wholeErr != nil || err != nil {
				t.Fatal(wholeErr, err)
			}
			if want, got := trim.Object(whole), trim.Object(pruned); !reflect.DeepEqual(want, got) {
				t.Fatalf("a %s reads as\n%+v\nbut after pruning as\n%+v", r.kind, want, got)
			}
			if managed := pruned.(metav1.Object).GetManagedFields(); len(managed) > 0 {
				t.Fatalf("a %s kept its managed fields", r.kind)
			}
		}
	}
}

func TestAPageIsReadWholeOrNotAtAll(t *testing.T) {
	list := &corev1.PodList{
		ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: "next"},
		Items:    []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, {ObjectMeta: metav1.ObjectMeta{Name: "b"}}},
	}
	page, err := runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), list)
	if err != nil {
		t.Fatal(err)
	}
	for size := range len(page) + 1 {
		var names string
		position, err := newItemDecoder(&corev1.Pod{}).readPage(bytes.NewReader(page[:size]), pageSize, func(item runtime.Object) { names += item.(*corev1.Pod).Name })
		if whole := names == "ab" && position.ResourceVersion == "7" && position.Continue == "next"; (err == nil && !whole) || (err != nil && size == len(page)) {
			t.Errorf("%d of %d bytes gave the pods %q, %+v and the error %v", size, len(page), names, position, err)
		}
	}
}

func TestEventsAreReadAsKubernetesWritesThem(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Status: corev1.PodStatus{PodIP: "10.0.0.1"}}
	for mediaType, want := range map[string]string{runtime.ContentTypeProtobuf: "ADDED a ; ERROR 410; ", runtime.ContentTypeJSON: "ADDED a 10.0.0.1; ERROR 410; "} {
		info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
		var wire bytes.Buffer
		encoder := restwatch.NewEncoder(streaming.NewEncoder(info.StreamSerializer.NewFrameWriter(&wire), info.StreamSerializer.Serializer),
			scheme.Codecs.EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion))
		for _, event := range []apiwatch.Event{{Type: apiwatch.Added, Object: pod}, {Type: apiwatch.Error, Object: &metav1.Status{Code: 410}}, {Type: apiwatch.Deleted, Object: pod}} {
			if err := encoder.Encode(&event); err != nil {
				t.Fatal(err)
			}
		}
		wire.Truncate(wire.Len() - 9)

		decoder, got := &eventDecoder{body: io.NopCloser(&wire), items: newItemDecoder(&corev1.Pod{})}, ""
		kind, object, err := decoder.Decode()
		for ; err == nil; kind, object, err = decoder.Decode() {
			if pod, ok := object.(*corev1.Pod); ok {
				got += fmt.Sprint(kind, " ", pod.Name, " ", pod.Status.PodIP, "; ")
			} else {
				got += fmt.Sprint(kind, " ", object.(*metav1.Status).Code, "; ")
			}
		}
		if got != want || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: got %q and %v, want %q and an event cut short", mediaType, got, err, want)
		}
	}
}
