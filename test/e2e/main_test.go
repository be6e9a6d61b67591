// Package e2e tests the reseat binary on a real control plane, under the shipped ServiceAccount and with the policy in
// the shipped ConfigMap.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

var (
	binary string

	// steady never loses a node, however busy the machine is.
	steady = &venue{options: cluster.Options{NodeGracePeriod: 10 * time.Minute}}
	// fragile is for the tests that stop a kubelet or need frequent heartbeats.
	fragile = &venue{options: cluster.Options{NodeGracePeriod: 10 * time.Second}}
)

// venue is a cluster that starts when it is first needed, and serves one test at a time.
type venue struct {
	sync.Mutex
	options   cluster.Options
	stage     scenario.Stage
	installed *scenario.Installation
}

func (v *venue) prepare(ctx context.Context) error {
	var err error
	if v.stage.Cluster == nil {
		if v.stage.Cluster, err = cluster.Start(ctx, v.options); err != nil {
			return err
		}
	}
	if v.installed == nil {
		if v.installed, err = v.stage.Install(ctx); err != nil {
			return err
		}
	}
	return errors.Join(v.stage.Reset(ctx), v.installed.Forget(ctx))
}

func (v *venue) stop() error {
	if v.stage.Cluster == nil {
		return nil
	}
	return v.stage.Stop()
}

func TestMain(m *testing.M) {
	// The venues bound the work. A test that waits for one must not keep another from the other.
	err := flag.Set("test.parallel", "1000")
	remove := func() {}
	if err == nil {
		binary, remove, err = scenario.Build(context.Background())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	remove()
	if err := errors.Join(steady.stop(), fragile.stop()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}
