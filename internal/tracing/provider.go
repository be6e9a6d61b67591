// Package tracing sends one OpenTelemetry trace for each move.
package tracing

import (
	"context"
	"fmt"
	"sync/atomic"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.uber.org/zap"
	"google.golang.org/grpc/credentials"
)

// Options are upstream's --otel-* flags.
type Options struct {
	// Endpoint is the collector's host:port, for OTLP over gRPC. Without CACert the connection has no TLS.
	Endpoint, CACert   string
	Service, Namespace string
	SampleRate         float64
}

// NewProvider does not wait for the collector. Spans are sent in batches, and dropped when too many wait.
func NewProvider(ctx context.Context, options Options, log *zap.Logger) (*sdktrace.TracerProvider, error) {
	transport := otlptracegrpc.WithInsecure()
	if options.CACert != "" {
		trusted, err := credentials.NewClientTLSFromFile(options.CACert, "")
		if err != nil {
			return nil, fmt.Errorf("--otel-transport-ca-cert: %w", err)
		}
		transport = otlptracegrpc.WithTLSCredentials(trusted)
	}
	exporter, err := otlptracegrpc.New(ctx, otlptracegrpc.WithEndpoint(options.Endpoint), transport)
	if err != nil {
		return nil, fmt.Errorf("--otel-collector-endpoint: %w", err)
	}
	service := []attribute.KeyValue{attribute.String("service.name", options.Service)}
	if options.Namespace != "" {
		service = append(service, attribute.String("service.namespace", options.Namespace))
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Debug("OpenTelemetry", zap.Error(err)) }))
	return sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(&loggingExporter{SpanExporter: exporter, log: log}),
		sdktrace.WithSampler(sdktrace.ParentBased(sdktrace.TraceIDRatioBased(options.SampleRate))),
		sdktrace.WithResource(resource.NewSchemaless(service...)),
	), nil
}

// loggingExporter logs a lasting fault once.
type loggingExporter struct {
	sdktrace.SpanExporter
	log     *zap.Logger
	failing atomic.Bool
}

func (e *loggingExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	err := e.SpanExporter.ExportSpans(ctx, spans)
	if failed := e.failing.Swap(err != nil); err != nil && !failed {
		e.log.Warn("Cannot send traces", zap.Error(err))
	}
	return err
}
