package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
)

// spanCollector is an OTLP collector that keeps all.
type spanCollector struct {
	collector.UnimplementedTraceServiceServer
	mu       sync.Mutex
	resource []*common.KeyValue
	spans    []*otlp.Span
}

func (c *spanCollector) Export(_ context.Context, request *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, batch := range request.ResourceSpans {
		c.resource = batch.Resource.Attributes
		for _, scope := range batch.ScopeSpans {
			c.spans = append(c.spans, scope.Spans...)
		}
	}
	return &collector.ExportTraceServiceResponse{}, nil
}

func valuesOf(attributes []*common.KeyValue, keys ...string) (values []string) {
	for _, key := range keys {
		if i := slices.IndexFunc(attributes, func(a *common.KeyValue) bool { return a.Key == key }); i >= 0 {
			values = append(values, attributes[i].Value.GetStringValue())
		}
	}
	return values
}

func TestAMoveIsOneTrace(t *testing.T) {
	s := beginLone(t, surging)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Must(err)
	server, got := grpc.NewServer(), &spanCollector{}
	collector.RegisterTraceServiceServer(server, got)
	go func() { _ = server.Serve(listener) }() // it returns once it is stopped
	defer server.Stop()

	r := s.start(surges, fmt.Sprint("--otel-collector-endpoint=", listener.Addr()), "--otel-service-name=reseat", "--otel-trace-namespace=ops")
	s.Taint("a")
	r.Await("Pod replaced")
	s.Must(r.Stop(s.Ctx))

	got.mu.Lock()
	defer got.mu.Unlock()
	if len(got.spans) == 0 {
		t.Fatal("no span has arrived")
	}
	root := got.spans[len(got.spans)-1]
	var phases []string
	at := root.StartTimeUnixNano
	for _, span := range got.spans[:len(got.spans)-1] {
		if !bytes.Equal(span.TraceId, root.TraceId) || !bytes.Equal(span.ParentSpanId, root.SpanId) {
			t.Errorf("span %s is not below the move's", span.Name)
		}
		if span.StartTimeUnixNano != at {
			t.Errorf("span %s starts at %d, and the one before it ends at %d", span.Name, span.StartTimeUnixNano, at)
		}
		phases, at = append(phases, span.Name), span.EndTimeUnixNano
	}
	want := [][]string{{"Evaluating", "Detaching", "Surging", "Evicting", "Confirming", "AwaitingReady"}, {"reseat", "ops"}, {"a", taints, "TaintChanged", "b"}}
	if diff := cmp.Diff(want, [][]string{
		phases, valuesOf(got.resource, "service.name", "service.namespace"),
		valuesOf(root.Attributes, "k8s.node.name", "reseat.strategy", "reseat.trigger", "reseat.replacement.node"),
	}); diff != "" || root.Name != "Move" || root.EndTimeUnixNano != at {
		t.Errorf("the trace %s ends at %d, its last phase at %d (-want +got):\n%s", root.Name, root.EndTimeUnixNano, at, diff)
	}
}
