package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// controllers are those that decide where pods exist, and which serve. Each further one costs informers at every start.
var controllers = []string{
	"deployment-controller", "replicaset-controller", "statefulset-controller", "daemonset-controller", "job-controller",
	"disruption-controller", "node-lifecycle-controller", "taint-eviction-controller",
	"garbage-collector-controller", "pod-garbage-collector-controller", "namespace-controller", "serviceaccount-controller",
	"endpointslice-controller", "resourcequota-controller", "resourceclaim-controller",
	"persistentvolume-binder-controller", "persistentvolume-protection-controller", "persistentvolumeclaim-protection-controller",
}

// StopAPIServer kills the API server and keeps its data. The scheduler and the controller manager end with it, as they
// do in a real cluster when they lose their leases; otherwise their stale caches would declare every node lost.
func (c *Cluster) StopAPIServer() {
	c.kubelets.stopWatching()
	for _, p := range c.apiProcesses {
		p.kill()
	}
	c.apiProcesses = nil
}

// StartAPIServer undoes StopAPIServer, on the same port and with the same credentials.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	if len(c.apiProcesses) > 0 {
		return errors.New("the API server is already running")
	}
	err := c.startAPIComponent(ctx, "kube-apiserver", c.apiServerFlags(), func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
	})
	if err != nil {
		return err
	}
	if !c.options.NoScheduler {
		if err := c.startScheduler(ctx); err != nil {
			return err
		}
	}
	if !c.options.NoControllerManager {
		if err := c.startControllerManager(ctx); err != nil {
			return err
		}
	}
	if c.options.NoKubelets {
		return nil
	}
	return c.kubelets.startWatching(ctx)
}

func (c *Cluster) startEtcd(ctx context.Context) error {
	clientPort, err := FreePort()
	if err != nil {
		return err
	}
	peerPort, err := FreePort()
	if err != nil {
		return err
	}
	c.EtcdURL = loopbackURL("http", clientPort)
	peerURL := loopbackURL("http", peerPort)
	flags := []string{
		"--data-dir=" + filepath.Join(c.Dir, "etcd"),
		"--listen-client-urls=" + c.EtcdURL, "--advertise-client-urls=" + c.EtcdURL,
		"--listen-peer-urls=" + peerURL, "--initial-advertise-peer-urls=" + peerURL, "--initial-cluster=default=" + peerURL,
		"--unsafe-no-fsync",
		// A lone member waits up to one timeout before it elects itself.
		"--heartbeat-interval=50", "--election-timeout=250",
		fmt.Sprintf("--quota-backend-bytes=%d", c.options.EtcdQuotaBytes),
	}
	_, err = c.startComponent(ctx, "etcd", flags, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(c.EtcdURL, "http://"))
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return err
}

func (c *Cluster) apiServerFlags() []string {
	flags := []string{
		"--etcd-servers=" + c.EtcdURL,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", fmt.Sprintf("--secure-port=%d", c.apiPort),
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.96.0.0/16",
		"--cert-dir=" + c.Dir,
		"--tls-cert-file=" + c.credentials.certFile, "--tls-private-key-file=" + c.credentials.keyFile,
		"--token-auth-file=" + c.credentials.tokenFile,
		"--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + c.credentials.keyFile, "--service-account-signing-key-file=" + c.credentials.keyFile,
		"--delete-collection-workers=8",
	}
	if c.options.NoControllerManager {
		// Each of these leaves work for a controller.
		flags = append(flags, "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection")
	}
	return append(flags, c.options.APIServerFlags...)
}

func (c *Cluster) startScheduler(ctx context.Context) error {
	config := map[string]any{"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
	if path := c.options.SchedulerConfig; path != "" {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := yaml.Unmarshal(text, &config); err != nil {
			return fmt.Errorf("reading %s: %w", path, err)
		}
	}
	// The scheduler ignores --kubeconfig once it has a configuration file.
	config["clientConnection"] = map[string]any{"kubeconfig": c.Kubeconfig, "qps": 2000, "burst": 4000}
	text, err := yaml.Marshal(config)
	if err != nil {
		return err
	}
	path := filepath.Join(c.Dir, "scheduler.yaml")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return err
	}
	flags := []string{"--config=" + path, "--leader-elect=false", "--secure-port=0"}
	return c.startAPIComponent(ctx, "kube-scheduler", flags, c.logged("kube-scheduler", "Starting Kubernetes Scheduler"))
}

func (c *Cluster) startControllerManager(ctx context.Context) error {
	flags := append([]string{
		"--kubeconfig=" + c.Kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=" + strings.Join(controllers, ","),
		"--kube-api-qps=2000", "--kube-api-burst=4000",
		"--node-monitor-grace-period=" + c.options.NodeGracePeriod.String(),
		"--node-monitor-period=" + (c.options.NodeGracePeriod / 10).String(),
		// By default only one lost node in ten seconds gets its NoExecute taint.
		"--node-eviction-rate=100",
		"--pvclaimbinder-sync-period=2s",
	}, c.options.ControllerManagerFlags...)
	return c.startAPIComponent(ctx, "kube-controller-manager", flags, c.logged("kube-controller-manager", `"Starting"`))
}

// awaitDefaultNamespace waits until pods are admitted, which also shows that the controllers have begun to work.
func (c *Cluster) awaitDefaultNamespace(ctx context.Context) error {
	err := Until(ctx, func(ctx context.Context) error {
		if c.options.NoControllerManager {
			_, err := c.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
			return err
		}
		_, err := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
	if err != nil {
		return fmt.Errorf("%w\n%s", err, c.logTail("kube-controller-manager"))
	}
	return nil
}

func (c *Cluster) startAPIComponent(ctx context.Context, name string, flags []string, ready func(context.Context) error) error {
	p, err := c.startComponent(ctx, name, flags, ready)
	if err != nil {
		c.StopAPIServer()
		return err
	}
	c.apiProcesses = append(c.apiProcesses, p)
	return nil
}

func (c *Cluster) startComponent(ctx context.Context, name string, flags []string, ready func(context.Context) error) (*process, error) {
	path, err := Binary(name)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(c.logPath(name))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(path, flags...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = c.Environ(), c.Dir, log, log
	p, err := c.startProcess(cmd)
	if err != nil {
		return nil, err
	}
	ctx, cancel := p.whileRunning(ctx)
	defer cancel()
	if err := Until(ctx, ready); err != nil {
		p.kill()
		return nil, fmt.Errorf("%s did not start: %w\n%s", name, err, c.logTail(name))
	}
	return p, nil
}

// logged is the readiness check of a component that serves no port. It is past its flags and its configuration by then.
func (c *Cluster) logged(name, text string) func(context.Context) error {
	return func(context.Context) error {
		log, err := os.ReadFile(c.logPath(name))
		if err == nil && !strings.Contains(string(log), text) {
			return fmt.Errorf("it has not logged %s", text)
		}
		return err
	}
}

func (c *Cluster) logPath(name string) string {
	return filepath.Join(c.Dir, name+".log")
}

func (c *Cluster) logTail(name string) string {
	log, err := os.ReadFile(c.logPath(name))
	if err != nil {
		return ""
	}
	return string(log[max(0, len(log)-2000):])
}
