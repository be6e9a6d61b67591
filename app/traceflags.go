package app

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.uber.org/zap"

	"github.com/reseat/reseat/internal/controller"
	"github.com/reseat/reseat/internal/tracing"
)

// traceFlags is upstream's --otel-* flags.
type traceFlags struct {
	tracing.Options
	// sampleRate is read only with an endpoint, since any text did without one.
	sampleRate string
	fallback   bool
}

func (f *traceFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.Endpoint, "otel-collector-endpoint", "", "`HOST:PORT` of an OpenTelemetry collector, to send a trace of each move to over gRPC")
	flags.StringVar(&f.CACert, "otel-transport-ca-cert", "", "`FILE` with the collector's CA certificate (default: no TLS)")
	flags.StringVar(&f.Service, "otel-service-name", "descheduler", "service.name of the traces")
	flags.StringVar(&f.Namespace, "otel-trace-namespace", "", "their service.namespace")
	flags.StringVar(&f.sampleRate, "otel-sample-rate", "1", "`SHARE` of the moves to trace, from 0 to 1")
	flags.BoolVar(&f.fallback, "otel-fallback-no-op-on-error", false, "run without traces if these flags cannot be used")
}

// start gives the controller its traces, if there is a collector. stop sends the last of them.
func (f *traceFlags) start(ctx context.Context, options *controller.Options) (stop func(), err error) {
	stop = func() {}
	if f.Endpoint == "" {
		return stop, nil
	}
	provider, err := f.provider(ctx, options.Log)
	switch {
	case err != nil && f.fallback:
		options.Log.Warn("Cannot send traces", zap.Error(err))
		return stop, nil
	case err != nil:
		return nil, err
	}
	options.Traces = provider
	return func() {
		parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = provider.Shutdown(parting) // the exporter has logged its fault
	}, nil
}

func (f *traceFlags) provider(ctx context.Context, log *zap.Logger) (*sdktrace.TracerProvider, error) {
	rate, err := strconv.ParseFloat(cmp.Or(f.sampleRate, "1"), 64)
	if err != nil || !(rate >= 0) {
		return nil, fmt.Errorf("--otel-sample-rate must be a number from 0 to 1, not %q", f.sampleRate)
	}
	if strings.HasPrefix(f.Endpoint, "http://") || strings.HasPrefix(f.Endpoint, "https://") {
		return nil, fmt.Errorf("--otel-collector-endpoint must be HOST:PORT, not the URL %q", f.Endpoint)
	}
	f.SampleRate = rate
	return tracing.NewProvider(ctx, f.Options, log)
}
