package scenario

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/reseat/reseat/test/cluster"
)

// timeout bounds the start of a cluster, and one whole test on a busy machine.
const timeout = 4 * time.Minute

var binary string

// Binary is the path of the binary that Main has built.
func Binary() string { return binary }

// Main is a package's TestMain. It builds the binary, runs the tests and stops the pools.
func Main(m *testing.M, pools ...*Pool) {
	code, err := runTests(m, pools)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func runTests(m *testing.M, pools []*Pool) (code int, err error) {
	// The pools bound the work. A test that waits for one must not keep another test from another pool.
	if err := flag.Set("test.parallel", "1000"); err != nil {
		return 0, err
	}
	var remove func()
	if binary, remove, err = Build(context.Background()); err != nil {
		return 0, err
	}
	defer remove()
	code = m.Run()
	for _, pool := range pools {
		err = errors.Join(err, pool.Stop())
	}
	return code, err
}

// Pool lends clusters that have the shipped manifests installed, each to one test at a time.
// They start when they are first needed.
type Pool struct {
	options    cluster.Options
	components []string
	lent       chan struct{}
	idle       chan *installed
}

type installed struct {
	Environment
	// installation is nil when the manifests have to be applied.
	installation *Installation
}

// NewPool returns a pool of at most size clusters, with these folders of deploy/components.
func NewPool(size int, options cluster.Options, components ...string) *Pool {
	return &Pool{options: options, components: components, lent: make(chan struct{}, size), idle: make(chan *installed, size)}
}

// Borrow waits for an empty cluster. One whose test fails is not used again, since a fault may still be in place.
func (p *Pool) Borrow(t *testing.T) *Test {
	t.Helper()
	p.lent <- struct{}{}
	t.Cleanup(func() { <-p.lent })
	began := time.Now()
	c, err := p.take(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		t.Logf("held the cluster for %s", time.Since(began).Round(100*time.Millisecond))
		if t.Failed() {
			_ = c.Stop() // the test's failure says more
			return
		}
		p.idle <- c
	})
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	return &Test{Environment: c.Environment, T: t, Ctx: ctx, Installation: c.installation, borrowed: c}
}

func (p *Pool) take(ctx context.Context) (*installed, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var c *installed
	var err error
	select {
	case c = <-p.idle:
		err = c.Reset(ctx)
	default:
		c = &installed{}
		if c.Cluster, err = cluster.Start(ctx, p.options); err != nil {
			return nil, err
		}
	}
	if err == nil && c.installation == nil {
		c.installation, err = c.Install(ctx, p.components...)
	}
	if err == nil {
		err = c.installation.Forget(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Stop stops the clusters, once no test holds one.
func (p *Pool) Stop() error {
	var err error
	for len(p.idle) > 0 {
		err = errors.Join(err, (<-p.idle).Stop())
	}
	return err
}
