package watch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	restwatch "k8s.io/client-go/rest/watch"
)

func TestEventsAreReadAsKubernetesWritesThem(t *testing.T) {
	for _, mediaType := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
		var wire bytes.Buffer
		encoder := restwatch.NewEncoder(streaming.NewEncoder(info.StreamSerializer.NewFrameWriter(&wire), info.StreamSerializer.Serializer),
			scheme.Codecs.EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion))
		for _, event := range []apiwatch.Event{
			{Type: apiwatch.Added, Object: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", ResourceVersion: "1"}}},
			{Type: apiwatch.Bookmark, Object: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "2"}}},
			{Type: apiwatch.Error, Object: &metav1.Status{Code: http.StatusGone}},
			{Type: apiwatch.Deleted, Object: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "cut short"}}},
		} {
			if err := encoder.Encode(&event); err != nil {
				t.Fatal(err)
			}
		}
		decoder := newEventDecoder(io.NopCloser(io.LimitReader(&wire, int64(wire.Len()-9))), &corev1.Pod{})
		var got []string
		kind, object, err := decoder.Decode()
		for ; err == nil; kind, object, err = decoder.Decode() {
			if status, ok := object.(*metav1.Status); ok {
				got = append(got, fmt.Sprint(kind, " ", status.Code))
			} else {
				got = append(got, fmt.Sprint(kind, " ", object.(*corev1.Pod).Name, "@", object.(*corev1.Pod).ResourceVersion))
			}
		}
		if diff := cmp.Diff([]string{"ADDED a@1", "BOOKMARK @2", "ERROR 410"}, got); diff != "" || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s ends with %v; events (-want +got):\n%s", mediaType, err, diff)
		}
	}
}
