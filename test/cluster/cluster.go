// Package cluster runs a real Kubernetes control plane on loopback, with simulated kubelets, for the end-to-end tests,
// the demo, the benchmark and the soak. It needs neither root nor Docker and never reads the user's kubeconfig.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

// Options shape a cluster. The zero value is a whole cluster, tuned for tests.
type Options struct {
	NoScheduler         bool
	NoControllerManager bool
	// NoKubelets leaves nodes Ready without heartbeats, and pods as they were written.
	NoKubelets bool
	// AdoptNodes gives a kubelet to every node, and not only to those of AddNode.
	AdoptNodes bool

	// NodeGracePeriod is how long a node may be silent before it turns Unknown. Kubelets send five heartbeats in
	// that time. The default is 5s, or a day with NoKubelets.
	NodeGracePeriod time.Duration
	// PodStartDelay and PodStopDelay are how long a kubelet takes to start and to end a pod. The default is 100ms.
	PodStartDelay, PodStopDelay time.Duration

	// APIServerFlags and ControllerManagerFlags come after the defaults, so they override them. A second
	// --controllers adds to the first.
	APIServerFlags, ControllerManagerFlags []string
	// SchedulerConfig is the path of a KubeSchedulerConfiguration. Its connection and leader election are filled in.
	SchedulerConfig string
	// EtcdQuotaBytes replaces etcd's limit of 2 GiB.
	EtcdQuotaBytes int64
}

func (o Options) withDefaults() Options {
	if o.NoKubelets {
		o.NodeGracePeriod = cmp.Or(o.NodeGracePeriod, 24*time.Hour)
	}
	o.NodeGracePeriod = cmp.Or(o.NodeGracePeriod, 5*time.Second)
	o.PodStartDelay = cmp.Or(o.PodStartDelay, 100*time.Millisecond)
	o.PodStopDelay = cmp.Or(o.PodStopDelay, 100*time.Millisecond)
	return o
}

// Cluster is a running control plane. StopAPIServer, StartAPIServer, Reset and Stop must not run at the same time as
// each other; the other methods are safe for concurrent use.
type Cluster struct {
	// Access is the administrator's.
	Access
	// Dir holds the cluster's data and each program's log. Stop removes it.
	Dir string
	// Version is the API server's, such as v1.34.3. Nodes report it as their kubelet's.
	Version string
	// EtcdURL takes plain HTTP.
	EtcdURL string

	options     Options
	credentials credentials
	apiPort     int
	janitor     *janitor
	kubelets    *kubelets

	// apiProcesses are the API server and the components that live and die with it.
	apiProcesses []*process

	mu sync.Mutex
	// cleanups run in reverse order on Stop.
	cleanups []func()
}

// Start returns once the cluster can run pods. The context bounds only the start; the cluster runs until Stop, or
// until this process dies.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	dir, err := os.MkdirTemp("", "reseat-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{Dir: dir, options: options.withDefaults()}
	if c.janitor, err = startJanitor(dir); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err := c.start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the cluster: %w", err), c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) error {
	var err error
	if c.credentials, err = writeCredentials(c.Dir); err != nil {
		return err
	}
	if c.apiPort, err = FreePort(); err != nil {
		return err
	}
	if c.Access, err = c.newAccess(loopbackURL("https", c.apiPort), c.credentials.adminToken); err != nil {
		return err
	}
	c.kubelets = newKubelets(c.Client, c.options)
	if err := c.startEtcd(ctx); err != nil {
		return err
	}
	if err := c.StartAPIServer(ctx); err != nil {
		return err
	}
	version, err := c.Client.Discovery().ServerVersion()
	if err != nil {
		return err
	}
	c.Version = version.GitVersion
	c.kubelets.setVersion(c.Version)
	return c.awaitDefaultNamespace(ctx)
}

// Stop ends everything that the cluster started and removes its files. It may be called again.
func (c *Cluster) Stop() error {
	if c.kubelets != nil {
		c.kubelets.stopWatching()
		c.kubelets.reset()
	}
	c.mu.Lock()
	cleanups := c.cleanups
	c.cleanups = nil
	c.mu.Unlock()
	for i := len(cleanups) - 1; i >= 0; i-- {
		cleanups[i]()
	}
	return c.janitor.finish()
}

func (c *Cluster) onStop(cleanup func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanups = append(c.cleanups, cleanup)
}
