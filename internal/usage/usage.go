// Package usage reads what nodes and pods use, from the metrics API or from Prometheus.
package usage

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
)

const (
	pollInterval = 15 * time.Second
	// pollTimeout leaves room for the metrics of a large cluster's pods.
	pollTimeout  = time.Minute
	maxSampleAge = 5 * time.Minute
)

// Config says which usage the policy asks for, and where Prometheus is.
type Config struct {
	Sources       []cluster.UsageSource
	PrometheusURL string
	// TokenSecret holds the bearer token for Prometheus. Without it, the pod's own token is sent, if it has one.
	TokenSecret *types.NamespacedName
}

// Poll delivers each source's samples at once and then every 15 seconds, until ctx ends.
// A poll that fails yields a Usage without samples. Each source calls deliver from a goroutine of its own.
func Poll(ctx context.Context, server *rest.Config, config Config, log *zap.Logger, deliver func(*cluster.Usage)) {
	var polls sync.WaitGroup
	for _, source := range config.Sources {
		polls.Go(func() { newPoller(server, config, source, log).run(ctx, pollInterval, deliver) })
	}
	polls.Wait()
	<-ctx.Done()
}

// Read polls each source once.
func Read(ctx context.Context, server *rest.Config, config Config, log *zap.Logger) []*cluster.Usage {
	read := make([]*cluster.Usage, len(config.Sources))
	for i, source := range config.Sources {
		read[i] = newPoller(server, config, source, log).poll(ctx)
	}
	return read
}

// reader adds one source's samples to a Usage, and describes those that it could not use.
type reader interface {
	read(ctx context.Context, into *cluster.Usage) (skipped []string, err error)
}

type poller struct {
	source cluster.UsageSource
	reader reader
	log    *zap.Logger
	// failing and skipping hold whether the last poll did so, which has then been logged.
	failing, skipping bool
}

func newPoller(server *rest.Config, config Config, source cluster.UsageSource, log *zap.Logger) *poller {
	p := &poller{source: source, log: log.With(zap.String("source", string(source)))}
	if source == cluster.MetricsAPI {
		p.reader = metricsReader{server}
	} else {
		p.reader = prometheusReader{server, config, serviceAccountDir}
	}
	return p
}

func (p *poller) run(ctx context.Context, interval time.Duration, deliver func(*cluster.Usage)) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		usage := p.poll(ctx)
		if ctx.Err() != nil {
			return // the poll was cut short, which says nothing about the source
		}
		deliver(usage)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (p *poller) poll(ctx context.Context) *cluster.Usage {
	bounded, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	usage := New(p.source)
	skipped, err := p.reader.read(bounded, usage)
	if err != nil {
		if !p.failing && ctx.Err() == nil {
			p.log.Warn("Cannot read usage", zap.String("consequence", "no node is judged by this source"), zap.Error(err))
		}
		p.failing = true
		return New(p.source)
	}
	if p.failing {
		p.log.Info("Usage readable again")
	}
	if len(skipped) > 0 && !p.skipping {
		p.log.Warn("Usage samples skipped", zap.Int("count", len(skipped)), zap.String("first", skipped[0]))
	}
	p.failing, p.skipping = false, len(skipped) > 0
	return usage
}

// New returns a Usage without samples.
func New(source cluster.UsageSource) *cluster.Usage {
	return &cluster.Usage{Source: source, Nodes: map[string]cluster.Sample{}, Pods: map[cluster.PodKey]cluster.PodSample{}}
}

func staleSample(taken time.Time) bool { return time.Since(taken) > maxSampleAge }
