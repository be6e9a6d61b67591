package usage

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"k8s.io/metrics/pkg/client/clientset/versioned/scheme"

	"github.com/reseat/reseat/internal/cluster"
)

var mediaTypes = []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON}

// podMetrics encodes a list in which pod i has two containers of i millicores and 1 MiB, and pod 1 is stale.
func podMetrics(t testing.TB, mediaType string, pods int) []byte {
	var list metricsv1beta1.PodMetricsList
	for i := range pods {
		used := corev1.ResourceList{"cpu": *resource.NewMilliQuantity(int64(i), resource.DecimalSI), "memory": resource.MustParse("1Mi")}
		list.Items = append(list.Items, metricsv1beta1.PodMetrics{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: fmt.Sprint("pod-", i), Labels: map[string]string{"app": "web", "pod-template-hash": "5d8f7c9b6d"}},
			Timestamp:  metav1.Now(), Containers: []metricsv1beta1.ContainerMetrics{{Name: "main", Usage: used}, {Name: "proxy", Usage: used}},
		})
		if i == 1 {
			list.Items[i].Timestamp.Time = time.Now().Add(-2 * maxSampleAge)
		}
	}
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	encoded, err := runtime.Encode(scheme.Codecs.EncoderForVersion(info.Serializer, metricsv1beta1.SchemeGroupVersion), &list)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

// serveMetrics has one node and ignores the limit, as metrics-server does. The pods come from a file, so that they are not on the heap.
func serveMetrics(t testing.TB, mediaType string, pods []byte) func() *cluster.Usage {
	file := filepath.Join(t.TempDir(), "pods")
	if err := os.WriteFile(file, pods, 0o600); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Base(r.URL.Path) == "pods" {
			w.Header().Set("Content-Type", mediaType)
			http.ServeFile(w, r, file)
			return
		}
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		_, _ = fmt.Fprintf(w, `{"items":[{"metadata":{"name":"a"},"timestamp":%q}]}`, time.Now().Format(time.RFC3339))
	}))
	t.Cleanup(server.Close)
	return func() *cluster.Usage {
		return Read(t.Context(), &rest.Config{Host: server.URL}, Config{Sources: []cluster.UsageSource{cluster.MetricsAPI}}, zap.NewNop())[0]
	}
}

func TestPodMetricsAreSummedAndStaleOnesLeftOut(t *testing.T) {
	for _, mediaType := range mediaTypes {
		got := serveMetrics(t, mediaType, podMetrics(t, mediaType, 4))()
		if len(got.Pods) != 3 || got.Pods[cluster.PodKeyOf("ns", "pod-3")] != (cluster.PodSample{CPU: 6, Memory: 2 << 20}) {
			t.Errorf("%s: got %v", mediaType, got.Pods)
		}
		if got := serveMetrics(t, mediaType, podMetrics(t, mediaType, 0))(); len(got.Nodes) != 1 {
			t.Errorf("%s: a list with no pod failed the poll", mediaType)
		}
	}
}

func TestPodMetricsThatAreCutShortFailThePoll(t *testing.T) {
	for _, mediaType := range mediaTypes {
		whole := podMetrics(t, mediaType, 3)
		// The last bytes of protobuf's envelope hold nothing, and JSON ends in a newline.
		for size := len(whole) - map[string]int{runtime.ContentTypeProtobuf: 5, runtime.ContentTypeJSON: 2}[mediaType]; size >= 0; size -= 13 {
			if got := serveMetrics(t, mediaType, whole[:size])(); len(got.Nodes)+len(got.Pods) > 0 {
				t.Errorf("%s: %d of %d bytes gave samples", mediaType, size, len(whole))
			}
		}
	}
}

// BenchmarkPoll reports how far a poll of 150,000 pods raises the heap, garbage included, with the last poll's samples still held.
func BenchmarkPoll(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	heap := func() float64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64()) / (1 << 20)
	}
	for _, mediaType := range mediaTypes {
		b.Run(path.Base(mediaType), func(b *testing.B) {
			poll := serveMetrics(b, mediaType, podMetrics(b, mediaType, 150_000))
			debug.FreeOSMemory()
			debug.FreeOSMemory() // the encoder's pooled buffer outlasts one collection
			before, peak, held := heap(), 0.0, poll()
			for b.Loop() {
				polled := make(chan *cluster.Usage, 1)
				go func() { polled <- poll() }()
				for ; len(polled) == 0; time.Sleep(time.Millisecond) {
					peak = max(peak, heap())
				}
				if next := <-polled; len(next.Pods) == len(held.Pods) {
					held = next
				} else {
					b.Fatalf("a poll gave %d pods", len(next.Pods))
				}
			}
			debug.FreeOSMemory()
			b.ReportMetric(heap()-before, "held-MiB")
			b.ReportMetric(peak-before, "peak-MiB")
			b.ReportMetric(float64(len(held.Pods)), "pods")
		})
	}
}
