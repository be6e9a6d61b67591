package release

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

var selfSigned = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}

func request(ctx context.Context, t *testing.T, method, url string) (int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	must(t, err)
	response, err := selfSigned.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return response.StatusCode, string(body)
}

// enumeratedLabels are those on whose values a query may select.
var enumeratedLabels = []string{"result", "event", "check", "outcome", "scope", "step"}

func describeMetrics(t *testing.T, got facts, text string) {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	must(t, err)
	for name, family := range families {
		// The rest of the runtime's and the process's vary with Go's version and the platform.
		if (strings.HasPrefix(name, "go_") || strings.HasPrefix(name, "process_")) && name != "go_goroutines" && name != "process_cpu_seconds_total" {
			continue
		}
		got.add("%s is a %s", name, strings.ToLower(family.GetType().String()))
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				if got.add("%s has %s", name, label.GetName()); slices.Contains(enumeratedLabels, label.GetName()) {
					got.add("%s has %s=%s", name, label.GetName(), label.GetValue())
				}
			}
			for _, bucket := range series.GetHistogram().GetBucket() {
				got.add("%s has le=%v", name, bucket.GetUpperBound())
			}
		}
	}
}

// A metric with labels shows only once it has a series, so the cluster has a consolidation, a futile move and a refusal.
func TestMetricsAndRoutes(t *testing.T) {
	ctx, c, installation := startCluster(t)
	for _, name := range []string{"a", "b", "c"} {
		must(t, c.AddNode(ctx, cluster.Node{Name: name}))
	}
	must(t, c.Place(ctx, "ballast", []string{"b"}, scenario.Requests("2", "1Gi")))
	must(t, c.Place(ctx, "small", []string{"c"}))
	must(t, c.Place(ctx, "returning", []string{"a"}, scenario.Requests("1", "1Gi"), func(pod *corev1.PodTemplateSpec) { pod.Spec.SchedulerName = "test" }))
	must(t, installation.SetPolicy(ctx, policy("triggers: [{event: NodeReady, after: 0s}]", taints)))
	must(t, c.Taint(ctx, "a", "maintenance"))
	r := startReseat(t, installation)
	await(ctx, t, r, "Evicted pod")
	must(t, cluster.Until(ctx, func(ctx context.Context) error {
		pods, err := c.Pods(ctx, "returning")
		if len(pods) != 1 || pods[0].Spec.NodeName != "" {
			return errors.Join(err, errors.New("no replacement is Pending"))
		}
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pods[0].Name}, Target: corev1.ObjectReference{Kind: "Node", Name: "a"}}
		return c.Client.CoreV1().Pods(scenario.Namespace).Bind(ctx, binding, metav1.CreateOptions{})
	}))
	await(ctx, t, r, "Pod not evicted", "check", "backoff")
	must(t, installation.SetPolicy(ctx, policy("triggers: [{event: NodeReady, after: 0s}, {event: UtilizationChanged, after: 0s}]", consolidation)))
	await(ctx, t, r, "Node emptied", "node", "c")
	await(ctx, t, r, "Pod replaced", "helped", "true")
	// A counter rises just after its line. The next policy's line comes after both.
	from := r.Len()
	must(t, installation.SetPolicy(ctx, policy("", failedPods)))
	_, err := r.WaitFrom(ctx, from, cluster.Message("Evaluated", "trigger", "PolicyChanged"))
	must(t, err)
	await(ctx, t, r, "Consolidation lifted")

	got := facts{}
	for _, route := range []string{"/healthz", "/healthz/Descheduler", "/readyz", "/metrics"} {
		for _, method := range []string{http.MethodGet, http.MethodHead} {
			status, _ := request(ctx, t, method, r.URL+route)
			got.add("%s %s answers %d", method, route, status)
		}
	}
	_, metrics := request(ctx, t, http.MethodGet, r.URL+"/metrics")
	describeMetrics(t, got, metrics)
	wantPinned(t, "metrics.txt", got)

	// The source gives each message's own fields, but not those that the encoder adds to every line.
	for _, line := range r.Lines(nil) {
		if _, err := time.Parse(time.RFC3339, line.Field("ts")); err != nil || line.Field("level") == "" || line.Field("msg") == "" {
			t.Errorf("a line lacks ts, level or msg: %s", line.Text)
		}
	}
}
