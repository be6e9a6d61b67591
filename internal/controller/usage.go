package controller

import (
	"context"
	"reflect"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/usage"
	"github.com/reseat/reseat/watch"
)

// usagePoll is the poll of usage metrics, which runs only while the policy asks for them.
type usagePoll struct {
	config usage.Config
	stop   context.CancelFunc
	// polled is set once there is nothing more to wait for before a first look.
	polled bool
}

// UsageOf says which usage metrics a policy needs.
func UsageOf(p *policy.Policy) usage.Config {
	config := usage.Config{Sources: p.UsageSources()}
	if p.Prometheus != nil {
		config.PrometheusURL, config.TokenSecret = p.Prometheus.URL, p.Prometheus.TokenSecret
	}
	return config
}

func (c *Controller) pollUsage(ctx context.Context) {
	config := UsageOf(c.policy)
	if c.usage.stop != nil {
		if reflect.DeepEqual(config, c.usage.config) {
			return
		}
		c.usage.stop()
		c.apply(watch.Message{Updates: []cluster.Update{cluster.Listed{Kind: cluster.KindUsage, Has: func(cluster.Ref) bool { return false }}}})
	}
	c.usage = usagePoll{config: config, polled: len(config.Sources) == 0}
	if len(config.Sources) > 0 {
		ctx, c.usage.stop = context.WithCancel(ctx)
		c.helpers.Go(func() {
			usage.Poll(ctx, c.Config, config, c.Log, func(samples *cluster.Usage) {
				select {
				case c.samples <- watch.Message{Updates: []cluster.Update{samples}, At: time.Now()}:
				case <-ctx.Done():
				}
			})
		})
	}
}
