// Package faults breaks things around the real binary on a real control plane. Each test ends with the right
// placement, and with no eviction beyond those that it needed.
package faults

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// patience bounds one whole test on a busy machine.
const patience = 4 * time.Minute

var binary string

func TestMain(m *testing.M) {
	var remove func()
	var err error
	if binary, remove, err = scenario.Build(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer remove()
	m.Run()
	for _, s := range sites.idle {
		_ = s.Stop() // the tests' results stand
	}
}

// site is a cluster with the shipped manifests installed.
type site struct {
	scenario.Stage
	installation *scenario.Installation
}

// sites holds at most two clusters, which start when they are first needed.
var sites = struct {
	inUse chan struct{}
	sync.Mutex
	idle []site
}{inUse: make(chan struct{}, 2)}

func startSite(ctx context.Context, options cluster.Options) (site, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	options.NodeGracePeriod = time.Hour // no test here loses a node, however slow the machine
	c, err := cluster.Start(ctx, options)
	if err != nil {
		return site{}, err
	}
	s := site{Stage: scenario.Stage{Cluster: c}}
	if s.installation, err = s.Install(ctx, scenario.Consolidation); err != nil {
		_ = c.Stop()
	}
	return s, err
}

// borrowSite lends an empty cluster. One whose test fails is not used again, since its fault may still be in place.
func borrowSite(t *testing.T) site {
	sites.inUse <- struct{}{}
	t.Cleanup(func() { <-sites.inUse })
	s, ok := takeIdle()
	if !ok {
		var err error
		if s, err = startSite(t.Context(), cluster.Options{}); err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if t.Failed() || s.Reset(ctx) != nil || s.installation.Forget(ctx) != nil {
			_ = s.Stop()
			return
		}
		sites.Lock()
		defer sites.Unlock()
		sites.idle = append(sites.idle, s)
	})
	return s
}

func takeIdle() (s site, ok bool) {
	sites.Lock()
	defer sites.Unlock()
	if ok = len(sites.idle) > 0; ok {
		s, sites.idle = sites.idle[0], sites.idle[1:]
	}
	return s, ok
}
