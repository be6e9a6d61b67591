// Command soak churns a small real cluster under Reseat. It checks the guard's promises all along, that the cluster
// comes to rest afterwards, and that nothing in the process grows.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const (
	// stepEvery spaces the changes to the cluster.
	stepEvery = 1500 * time.Millisecond
	// patience bounds the start, and each step or check.
	patience = 5 * time.Minute
)

type options struct {
	binary   string
	duration time.Duration
	seed     uint64
}

func main() {
	var o options
	flag.StringVar(&o.binary, "reseat", "bin/reseat", "the binary to run")
	flag.DurationVar(&o.duration, "duration", 20*time.Minute, "how long to churn; at least 1m")
	flag.Uint64Var(&o.seed, "seed", 0, "repeats a run's changes, though not their timing (default: random)")
	flag.Parse()
	if o.duration < time.Minute || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if o.seed == 0 {
		o.seed = 1 + rand.Uint64N(1e6)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintf(os.Stderr, "soak with seed %d: %v\n", o.seed, err)
		os.Exit(1)
	}
}

// soak is one run.
type soak struct {
	options
	env          scenario.Environment
	installation *scenario.Installation
	generator    *generator
	referee      *referee
	reseat       *cluster.Reseat
	samples      []sample
}

func run(ctx context.Context, o options) error {
	fmt.Printf("Churning for %s with seed %d\n", o.duration, o.seed)
	starting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c, err := cluster.Start(starting, cluster.Options{NodeGracePeriod: 15 * time.Second, PodStartDelay: 500 * time.Millisecond})
	if err != nil {
		return err
	}
	defer func() { _ = c.Stop() }() // the verdict stands
	s := &soak{options: o, env: scenario.Environment{Cluster: c}, referee: newReferee(c.Client)}
	following, stopFollowing := context.WithCancel(ctx)
	defer stopFollowing()
	go s.referee.follow(following)
	if err := s.start(starting); err != nil {
		return err
	}
	if err = s.churn(ctx); err == nil {
		err = report(os.Stdout, s.conclude(ctx))
	}
	if err != nil {
		return errors.Join(err, s.keepLog())
	}
	return nil
}

func (s *soak) start(ctx context.Context) (err error) {
	if s.installation, err = s.env.Install(ctx, scenario.Consolidation, scenario.Surge, scenario.Steer); err != nil {
		return err
	}
	s.generator = &generator{Environment: s.env, installation: s.installation, referee: s.referee, random: rand.New(rand.NewPCG(s.seed, 0))}
	if err := s.generator.populate(ctx); err != nil {
		return err
	}
	proxy, err := s.env.StartProxy(s.installation.Access)
	if err != nil {
		return err
	}
	webhookPort, err := s.env.RouteWebhook(ctx)
	if err != nil {
		return err
	}
	proxy.Intercept(cluster.Request.IsEviction, -1, s.referee.judge)
	s.reseat, err = s.installation.Start(cluster.ReseatOptions{
		Binary: s.binary, Kubeconfig: proxy.Kubeconfig, Args: []string{"--descheduling-interval=" + capWindow.String(), webhookPort},
		OnLine: s.referee.read,
	})
	if err != nil {
		return err
	}
	_, err = s.reseat.WaitFor(ctx, cluster.Message("Evaluated"))
	return err
}

// churn ends early at the first broken promise.
func (s *soak) churn(ctx context.Context) error {
	steps := int(s.duration / stepEvery)
	pace := time.NewTicker(stepEvery)
	defer pace.Stop()
	for i := range steps {
		select {
		case <-pace.C:
		case <-ctx.Done():
			return ctx.Err()
		}
		// A new policy empties the queue, which would hide its growth, so the second half has none.
		if err := s.step(ctx, i < steps/2); err != nil {
			return fmt.Errorf("step %d: %w", i, err)
		}
		if err := s.referee.verdict(); err != nil {
			return err
		}
		if (i+1)%int(time.Minute/stepEvery) == 0 {
			fmt.Printf("%d of %d changes, %d evictions\n", i+1, steps, s.referee.tally().evictions)
		}
	}
	return nil
}

func (s *soak) step(ctx context.Context, editPolicy bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := s.generator.change(ctx, editPolicy); err != nil {
		return err
	}
	taken, err := scrape(ctx, s.reseat.URL)
	s.samples = append(s.samples, taken.sample())
	return err
}

func (s *soak) keepLog() error {
	file, err := os.CreateTemp("", "reseat-soak-*.log")
	if err != nil {
		return err
	}
	fmt.Println("Reseat's log is in", file.Name())
	_, err = file.WriteString(s.reseat.String())
	return errors.Join(err, file.Close())
}

// result is a row of the report.
type result struct {
	check, seen string
	err         error
}

func report(out io.Writer, results []result) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\nCHECK\tRESULT\tSEEN")
	var failures []error
	for _, r := range results {
		verdict := "ok"
		if r.err != nil {
			verdict, failures = "FAILED", append(failures, fmt.Errorf("%s: %w", r.check, r.err))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", r.check, verdict, r.seen)
	}
	return errors.Join(append(failures, table.Flush())...)
}
