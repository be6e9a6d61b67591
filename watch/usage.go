package watch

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
	usageInterval = 15 * time.Second
	// usageTimeout leaves room for the metrics of a large cluster's pods.
	usageTimeout = time.Minute
	maxSampleAge = 5 * time.Minute
)

// UsageConfig says which usage the policy asks for, and where Prometheus is.
type UsageConfig struct {
	Sources       []cluster.UsageSource
	PrometheusURL string
	// TokenSecret holds the bearer token for Prometheus. Without it, the pod's own token is sent, if it has one.
	TokenSecret *types.NamespacedName
}

// PollUsage sends each source's samples at once and then every 15 seconds, until ctx ends.
// A poll that fails yields a Usage without samples.
func PollUsage(ctx context.Context, config *rest.Config, usage UsageConfig, log *zap.Logger, out chan<- Message) {
	var polls sync.WaitGroup
	for _, source := range usage.Sources {
		polls.Go(func() { newUsagePoller(config, usage, source, log).run(ctx, usageInterval, out) })
	}
	polls.Wait()
	<-ctx.Done()
}

// ReadUsage polls each source once.
func ReadUsage(ctx context.Context, config *rest.Config, usage UsageConfig, log *zap.Logger) []*cluster.Usage {
	read := make([]*cluster.Usage, len(usage.Sources))
	for i, source := range usage.Sources {
		read[i] = newUsagePoller(config, usage, source, log).poll(ctx)
	}
	return read
}

// usageReader adds one source's samples to a Usage, and describes those that it could not use.
type usageReader interface {
	read(ctx context.Context, into *cluster.Usage) (skipped []string, err error)
}

type usagePoller struct {
	source cluster.UsageSource
	reader usageReader
	log    *zap.Logger
	// failing and skipping hold whether the last poll did so, which has then been logged.
	failing, skipping bool
}

func newUsagePoller(config *rest.Config, usage UsageConfig, source cluster.UsageSource, log *zap.Logger) *usagePoller {
	poller := &usagePoller{source: source, log: log.With(zap.String("source", string(source)))}
	if source == cluster.MetricsAPI {
		poller.reader = metricsReader{config}
	} else {
		poller.reader = prometheusReader{config, usage, serviceAccountDir}
	}
	return poller
}

func (p *usagePoller) run(ctx context.Context, interval time.Duration, out chan<- Message) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		usage := p.poll(ctx)
		send(ctx, out, Message{Updates: []cluster.Update{usage}, At: time.Now()})
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (p *usagePoller) poll(ctx context.Context) *cluster.Usage {
	bounded, cancel := context.WithTimeout(ctx, usageTimeout)
	defer cancel()
	usage := newUsage(p.source)
	skipped, err := p.reader.read(bounded, usage)
	if err != nil {
		if !p.failing && ctx.Err() == nil {
			p.log.Warn("Cannot read usage", zap.String("consequence", "no node is judged by this source"), zap.Error(err))
		}
		p.failing = true
		return newUsage(p.source)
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

func newUsage(source cluster.UsageSource) *cluster.Usage {
	return &cluster.Usage{Source: source, Nodes: map[string]cluster.Sample{}, Pods: map[cluster.PodName]cluster.PodSample{}}
}

func staleSample(taken time.Time) bool { return time.Since(taken) > maxSampleAge }
