// Package controller runs Reseat against a live cluster: it connects the
// watches, the policy, the lease and the ledger to the one goroutine that decides.
package controller

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/engine"
	"github.com/reseat/reseat/internal/evict"
	"github.com/reseat/reseat/internal/expression"
	"github.com/reseat/reseat/internal/lease"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/policysource"
	"github.com/reseat/reseat/internal/steer"
	"github.com/reseat/reseat/internal/telemetry"
	"github.com/reseat/reseat/watch"
)

// Options configure a Controller.
type Options struct {
	engine.Settings
	Config  *rest.Config
	Client  kubernetes.Interface
	Log     *zap.Logger
	Metrics *telemetry.Metrics
	// Traces is nil without a collector.
	Traces trace.TracerProvider

	// The policy comes from PolicyFile if that is set, else from ConfigMap.
	ConfigMap  types.NamespacedName
	PolicyFile string
	// Ledger has no name when there is none.
	Ledger types.NamespacedName
	// Lease is nil without leader election.
	Lease   *lease.Options
	Webhook steer.Options
	// DryRun writes nothing at all to the cluster.
	DryRun bool
	// Once ends the run when its paced evictions are done or cannot go on.
	Once bool
}

// Controller is one running Reseat. Only Healthy, Ready and MetricsHandler may be called from other goroutines.
type Controller struct {
	Options
	events   *evict.Recorder
	reporter *telemetry.Reporter
	podMoves podmove.Client
	// janitor is nil in a dry run, and webhook also without a port.
	janitor *steer.Janitor
	webhook *steer.Webhook

	messages chan watch.Message
	samples  chan watch.Message
	texts    chan policysource.PolicyText
	terms    chan *term
	failures chan error
	// scrapes carries a channel to close when the gauges are fresh.
	scrapes chan chan struct{}
	// expressions holds the newest set that the watch has not taken yet.
	expressions chan expression.Set
	// helpers counts the goroutines that Run waits for.
	helpers sync.WaitGroup

	model  *cluster.Cluster
	loaded bool
	policy *policy.Policy
	paused bool
	// pauseReason is the one that was last logged.
	pauseReason string
	// rejected is set while the source holds something other than the policy in force.
	rejected bool
	usage    usagePoll
	// term is nil on a standby.
	term *term

	synced atomic.Bool
	// turnBegan is when the loop last took up work, in Unix nanoseconds; zero while it sleeps.
	turnBegan atomic.Int64
}

// New returns a Controller that does nothing until Run.
func New(options Options) *Controller {
	c := &Controller{
		Options: options,
		model:   cluster.New(),
		// A message may hold a batch of objects, so a long buffer would cost memory.
		messages: make(chan watch.Message, 16),
		samples:  make(chan watch.Message),
		texts:    make(chan policysource.PolicyText),
		terms:    make(chan *term),
		failures: make(chan error, 3),
		scrapes:  make(chan chan struct{}),

		expressions: make(chan expression.Set, 1),
	}
	if !options.DryRun {
		c.events = evict.NewRecorder(options.Client, options.Log, options.Self.Name)
	}
	c.reporter = telemetry.NewReporter(options.Log, options.Metrics, c.events)
	return c
}

// stuckAfter is far beyond any one turn of the loop.
const stuckAfter = 30 * time.Second

// Healthy fails when the loop is stuck.
func (c *Controller) Healthy() error { return c.healthyAt(time.Now()) }

func (c *Controller) healthyAt(now time.Time) error {
	if began := c.turnBegan.Load(); began != 0 {
		if busy := now.Sub(time.Unix(0, began)); busy > stuckAfter {
			return fmt.Errorf("the loop has been on one piece of work for %s", busy.Truncate(time.Second))
		}
	}
	return nil
}

// Ready fails while the model does not follow the cluster. A warm standby is ready.
func (c *Controller) Ready() error {
	if !c.synced.Load() {
		return errors.New("the caches are not synced")
	}
	return nil
}

// Run works until ctx ends or, with Once, until it is done.
func (c *Controller) Run(ctx context.Context) error {
	// The helpers outlive ctx: the lease must be held until the last reply is in and the ledger written.
	helping, dismiss := context.WithCancel(context.WithoutCancel(ctx))
	defer c.helpers.Wait()
	defer dismiss()

	c.helpers.Go(func() { c.watchPolicy(helping) })
	if c.events != nil {
		c.helpers.Go(func() { c.events.Run(helping) })
	}
	if err := c.firstPolicy(ctx); err != nil || ctx.Err() != nil {
		return err
	}
	var err error
	if c.podMoves, err = newPodMoveClient(c.Config); err != nil {
		return err
	}
	stopSteering, err := c.startSteering(helping)
	if err != nil {
		return err
	}
	c.helpers.Go(func() { c.fail(watch.ClusterWith(helping, c.Client, c.Log, c.expressions, c.messages)) })
	c.helpers.Go(func() { c.fail(c.campaign(helping)) })
	c.pollUsage(helping)

	err = c.loop(ctx, helping)
	c.resign()
	stopSteering()
	return err
}

func (c *Controller) fail(err error) {
	if err != nil {
		c.failures <- err
	}
}
