package watch

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	restwatch "k8s.io/client-go/rest/watch"
	"k8s.io/klog/v2"

	"github.com/reseat/reseat/internal/protolist"
)

// watchOnce is rest.Request.Watch with the codec, and without retries, which would hide a broken connection.
func watchOnce(ctx context.Context, request *rest.Request, items *itemDecoder, options metav1.ListOptions) (apiwatch.Interface, error) {
	options.Watch = true
	// As in client-go, a watch does not queue behind the client's rate limit.
	body, err := request.VersionedParams(&options, scheme.ParameterCodec).Throttle(nil).MaxRetries(0).Stream(ctx)
	if err != nil {
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	return apiwatch.NewStreamWatcherWithLogger(klog.FromContext(ctx), &eventDecoder{body: body, items: items}, reporter), nil
}

// eventDecoder is client-go's, set up once the first byte has shown the media type. A stream comes without its headers.
type eventDecoder struct {
	body   io.ReadCloser
	items  *itemDecoder
	events *restwatch.Decoder
}

func (d *eventDecoder) Close() { _ = d.body.Close() }

func (d *eventDecoder) Decode() (apiwatch.EventType, runtime.Object, error) {
	if d.events == nil {
		in, mediaType := bufio.NewReaderSize(d.body, 16<<10), runtime.ContentTypeProtobuf
		if first, err := in.Peek(1); err != nil {
			return "", nil, err
		} else if first[0] == '{' { // as the start of a frame's length, that would be 2 GB
			mediaType = runtime.ContentTypeJSON
		}
		info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
		frames := info.StreamSerializer.NewFrameReader(io.NopCloser(in))
		d.events = restwatch.NewDecoder(streaming.NewDecoder(frames, info.StreamSerializer.Serializer), d.items)
	}
	return d.events.Decode()
}

// Decode implements runtime.Decoder for an event's object.
func (d *itemDecoder) Decode(data []byte, _ *schema.GroupVersionKind, _ runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	envelope, isProtobuf := bytes.CutPrefix(data, []byte(protolist.Magic))
	d.envelope = runtime.Unknown{Raw: d.envelope.Raw[:0]}
	if !isProtobuf || d.envelope.Unmarshal(envelope) != nil || d.envelope.Kind == "Status" {
		return d.text.Decode(data, nil, nil)
	}
	item, err := d.decode(d.envelope.Raw)
	return item, nil, err
}
