package watch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	restwatch "k8s.io/client-go/rest/watch"

	"github.com/reseat/reseat/internal/cluster"
)

func onTheWire(t *testing.T, mediaType string, events ...apiwatch.Event) []byte {
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	var wire bytes.Buffer
	encoder := restwatch.NewEncoder(streaming.NewEncoder(info.StreamSerializer.NewFrameWriter(&wire), info.StreamSerializer.Serializer),
		scheme.Codecs.EncoderForVersion(info.Serializer, corev1.SchemeGroupVersion))
	for _, event := range events {
		if err := encoder.Encode(&event); err != nil {
			t.Fatal(err)
		}
	}
	return wire.Bytes()
}

// watchPods reads a whole watch, and closes it.
func watchPods(wire []byte, known *digests) (got []string, err error) {
	decoder := newEventDecoder(io.NopCloser(bytes.NewReader(wire)), &corev1.Pod{}, known)
	defer decoder.Close()
	kind, object, err := decoder.Decode()
	for ; err == nil; kind, object, err = decoder.Decode() {
		if status, ok := object.(*metav1.Status); ok {
			got = append(got, fmt.Sprint(kind, " ", status.Code))
		} else {
			got = append(got, fmt.Sprint(kind, " ", object.(*corev1.Pod).Name, "@", object.(*corev1.Pod).ResourceVersion))
		}
	}
	return got, err
}

func podEvent(kind apiwatch.EventType, name string, version int, changes ...func(*corev1.Pod)) apiwatch.Event {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, ResourceVersion: strconv.Itoa(version)}}
	for _, change := range changes {
		change(pod)
	}
	return apiwatch.Event{Type: kind, Object: pod}
}

func annotated(key, value string) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value) }
}

func TestEventsAreReadAsKubernetesWritesThem(t *testing.T) {
	for _, mediaType := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		wire := onTheWire(t, mediaType, podEvent(apiwatch.Added, "a", 1), podEvent(apiwatch.Bookmark, "", 2),
			apiwatch.Event{Type: apiwatch.Error, Object: &metav1.Status{Code: http.StatusGone}}, podEvent(apiwatch.Deleted, "cut short", 3))
		got, err := watchPods(wire[:len(wire)-9], nil)
		if diff := cmp.Diff([]string{"ADDED a@1", "BOOKMARK @2", "ERROR 410"}, got); diff != "" || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s ends with %v; events (-want +got):\n%s", mediaType, err, diff)
		}
	}
}

func TestOnlyUpdatesThatChangeNothingAreDropped(t *testing.T) {
	for name, update := range map[string]struct {
		change  func(*corev1.Pod)
		dropped bool
	}{
		"only the version":     {func(*corev1.Pod) {}, true},
		"an unread annotation": {annotated("example.com/seen", "today"), true},
		"a pruned field":       {func(p *corev1.Pod) { p.Status.PodIP = "10.0.0.1" }, true},
		"a protection":         {annotated(cluster.AnnotationEvict, "false"), false},
		"a label":              {func(p *corev1.Pod) { p.Labels = map[string]string{"app": "web"} }, false},
		"a deletion":           {func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Unix(1, 0)) }, false},
		"another pod's UID":    {func(p *corev1.Pod) { p.UID = "second" }, false},
		"the node":             {func(p *corev1.Pod) { p.Spec.NodeName = "a" }, false},
		"the phase":            {func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }, false},
	} {
		got, _ := watchPods(onTheWire(t, runtime.ContentTypeProtobuf, podEvent(apiwatch.Added, "a", 1), podEvent(apiwatch.Modified, "a", 2, update.change),
			podEvent(apiwatch.Modified, "a", 3), podEvent(apiwatch.Deleted, "a", 4)), newDigests(cluster.KindPod))
		want := []string{"ADDED a@1", "MODIFIED a@2", "MODIFIED a@3", "DELETED a@4"}
		if update.dropped {
			want = slices.Delete(want, 1, 3)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s, and back (-want +got):\n%s", name, diff)
		}
	}
}

func TestDroppingLosesNoChange(t *testing.T) {
	protect := annotated(cluster.AnnotationEvict, "false")
	type watch struct {
		mediaType string
		events    []apiwatch.Event
	}
	protobuf := func(events ...apiwatch.Event) watch { return watch{runtime.ContentTypeProtobuf, events} }
	var idle []apiwatch.Event
	for i := range maxDropped + 2 {
		idle = append(idle, podEvent(apiwatch.Modified, "a", i))
	}
	for name, history := range map[string]struct {
		watches  []watch
		wantLast []string
	}{
		"a closed watch may not have delivered its last event": {[]watch{
			protobuf(podEvent(apiwatch.Added, "b", 1), podEvent(apiwatch.Modified, "a", 2, protect)),
			protobuf(podEvent(apiwatch.Modified, "a", 2, protect), podEvent(apiwatch.Modified, "b", 3)),
		}, []string{"MODIFIED a@2"}},
		"a change came as JSON": {[]watch{
			protobuf(podEvent(apiwatch.Added, "a", 1, protect), podEvent(apiwatch.Added, "b", 2)),
			{runtime.ContentTypeJSON, []apiwatch.Event{podEvent(apiwatch.Modified, "a", 3)}},
			protobuf(podEvent(apiwatch.Modified, "a", 4, protect)),
		}, []string{"MODIFIED a@4"}},
		"the version to resume from moves on": {[]watch{protobuf(idle...)}, []string{"MODIFIED a@0", "MODIFIED a@101"}},
	} {
		known := newDigests(cluster.KindPod)
		var got []string
		for _, w := range history.watches {
			got, _ = watchPods(onTheWire(t, w.mediaType, w.events...), known)
		}
		if diff := cmp.Diff(history.wantLast, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestDeletedObjectsLeaveNoDigest(t *testing.T) {
	known := newDigests(cluster.KindPod)
	_, _ = watchPods(onTheWire(t, runtime.ContentTypeProtobuf, podEvent(apiwatch.Added, "kept", 1),
		podEvent(apiwatch.Added, "a", 2), podEvent(apiwatch.Deleted, "a", 3), podEvent(apiwatch.Added, "b", 4), podEvent(apiwatch.Deleted, "b", 5)), known)
	if len(known.known) != 1 {
		t.Errorf("%d digests of one pod", len(known.known))
	}
}
