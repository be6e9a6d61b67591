// Command demo shows Reseat's three triggers moving pods in a local cluster, and then a surge and steering.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// gracePeriod is how long a node may be silent before Kubernetes calls it Unknown. Real clusters take 50s.
const gracePeriod = 10 * time.Second

func main() {
	binary := flag.String("reseat", "bin/reseat", "the binary to run")
	stay := flag.Bool("stay", false, "keep the cluster up afterwards, until Ctrl-C")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, *binary, *stay)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err == nil:
	case interrupted:
		fmt.Println("Interrupted.")
		os.Exit(130)
	default:
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, binary string, stay bool) (err error) {
	if _, err := os.Stat(binary); err != nil {
		return fmt.Errorf("%w; `make build` makes it", err)
	}
	heading("Setting up")
	say("Starting etcd, kube-apiserver, kube-scheduler and kube-controller-manager on loopback. Kubelets are simulated.")
	starting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	c, err := cluster.Start(starting, cluster.Options{NodeGracePeriod: gracePeriod, PodStartDelay: time.Second, AdoptNodes: true})
	if err != nil {
		return err
	}
	defer func() {
		stopErr := c.Stop()
		if err = errors.Join(err, stopErr); stopErr == nil {
			fmt.Println("\nThe cluster is stopped, and its files are removed.")
		}
	}()

	d := &demo{Environment: scenario.Environment{Cluster: c}, binary: binary}
	if err := d.setUp(ctx); err != nil {
		return err
	}
	if err := d.play(ctx); err != nil {
		return err
	}
	if stay {
		return d.stay(ctx)
	}
	return nil
}
