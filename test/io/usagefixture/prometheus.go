package usagefixture

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheusv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/model"

	"github.com/reseat/reseat/test/cluster"
)

// Query gives each node's load, as set by SetLoad.
const Query = "node_load_ratio"

const prometheusConfig = `
scrape_configs:
- job_name: nodes
  scrape_interval: 200ms
  honor_labels: true
  static_configs: [{targets: [%q]}]
`

// Prometheus is a real Prometheus on loopback that scrapes the loads a test sets.
type Prometheus struct {
	URL   string
	loads *prometheus.GaugeVec
	api   prometheusv1.API
}

// StartPrometheus runs one until the test ends. The first SetLoad waits for its first scrape, which takes some five seconds.
func StartPrometheus(t testing.TB) *Prometheus {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	binary, err := cluster.Binary("prometheus")
	must(err)
	port, err := cluster.FreePort()
	must(err)
	address := fmt.Sprintf("127.0.0.1:%d", port)
	client, err := api.NewClient(api.Config{Address: "http://" + address})
	must(err)

	p := &Prometheus{URL: "http://" + address, api: prometheusv1.NewAPI(client)}
	p.loads = prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: Query}, []string{"instance"})
	registry := prometheus.NewRegistry()
	must(registry.Register(p.loads))
	exporter := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	t.Cleanup(exporter.Close)

	dir := t.TempDir()
	config := filepath.Join(dir, "prometheus.yaml")
	must(os.WriteFile(config, fmt.Appendf(nil, prometheusConfig, exporter.Listener.Addr()), 0o600))
	command := exec.CommandContext(t.Context(), binary, "--config.file="+config, "--storage.tsdb.path="+filepath.Join(dir, "data"),
		"--web.listen-address="+address, "--log.level=error")
	command.Stderr = t.Output()
	must(command.Start())
	t.Cleanup(func() { _ = command.Wait() }) // the end of the test's context has killed it
	return p
}

// SetLoad sets a node's load, from 0 to 1, and returns once Query gives it.
func (p *Prometheus) SetLoad(t testing.TB, node string, ratio float64) {
	t.Helper()
	p.loads.WithLabelValues(node).Set(ratio)
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	err := cluster.Until(ctx, func(ctx context.Context) error {
		value, _, _, err := p.api.Query(ctx, fmt.Sprintf("%s{instance=%q} == %v", Query, node, ratio), time.Time{})
		if vector, _ := value.(model.Vector); err == nil && len(vector) == 0 {
			return fmt.Errorf("the load of %s has not been scraped", node)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// RequireToken returns a second URL that takes only this bearer token, as an authenticating proxy in front would.
func (p *Prometheus) RequireToken(t testing.TB, token string) string {
	t.Helper()
	target, err := url.Parse(p.URL)
	if err != nil {
		t.Fatal(err)
	}
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			http.Error(w, "wrong token", http.StatusUnauthorized)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}
