package io_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/test/io/usagefixture"
	"github.com/reseat/reseat/watch"
)

func wantFailedPoll(t *testing.T, config *rest.Config, usage watch.UsageConfig, says string) {
	t.Helper()
	core, logs := observer.New(zap.InfoLevel)
	got := watch.ReadUsage(t.Context(), config, usage, zap.New(core))
	if len(got[0].Nodes) != 0 || logs.Len() != 1 || !strings.Contains(fmt.Sprint(logs.All()[0].ContextMap()["error"]), says) {
		t.Errorf("got %v and the log %v, want nothing and %q", got[0].Nodes, logs.All(), says)
	}
}

func TestUsageFromTheMetricsAPI(t *testing.T) {
	usage := watch.UsageConfig{Sources: []cluster.UsageSource{cluster.MetricsAPI}}
	wantFailedPoll(t, shared.Config, usage, "install metrics-server")

	api, now := usagefixture.StartMetricsAPI(t, shared), time.Now().Truncate(time.Second)
	api.SetNode("fresh", usagefixture.Sample{CPU: "1500m", Memory: "1Ki", At: now, Window: 20 * time.Second})
	api.SetNode("stale", usagefixture.Sample{CPU: "1", At: now.Add(-6 * time.Minute)})
	for i := range 1100 {
		api.SetPod("ns", fmt.Sprint("pod-", i), usagefixture.Sample{CPU: "5m", Memory: "7"})
	}
	wantFailedPoll(t, account(t).Config, usage, `apiGroups: ["metrics.k8s.io"]`)

	config, messages := account(t, allow("metrics.k8s.io", "nodes pods", "list")).Config, make(chan watch.Message)
	background(t, func(ctx context.Context) { watch.PollUsage(ctx, config, usage, zaptest.NewLogger(t), messages) })
	got := receive(t, messages).Updates[0].(*cluster.Usage)
	if diff := cmp.Diff(map[string]cluster.Sample{"fresh": {At: now.Add(-20 * time.Second), CPU: 1500, Memory: 1024}}, got.Nodes); diff != "" {
		t.Error(diff)
	}
	if last := got.Pods[cluster.PodKeyOf("ns", "pod-999")]; len(got.Pods) != 1100 || last != (cluster.PodSample{CPU: 5, Memory: 7}) {
		t.Errorf("%d pods, the last at %+v", len(got.Pods), last)
	}
}

func TestUsageFromPrometheus(t *testing.T) {
	t.Parallel()
	prometheus, ns := usagefixture.StartPrometheus(t), namespace(t)
	prometheus.SetLoad(t, "n1", 0.75)
	prometheus.SetLoad(t, "percent", 75)
	usage := watch.UsageConfig{
		Sources:       []cluster.UsageSource{usagefixture.Query},
		PrometheusURL: prometheus.RequireToken(t, "rotated"),
		TokenSecret:   &types.NamespacedName{Namespace: ns, Name: "token"},
	}
	secrets := shared.Client.CoreV1().Secrets(ns)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "token"}, StringData: map[string]string{"prometheusAuthToken": "expired"}}
	_, err := secrets.Create(t.Context(), secret, metav1.CreateOptions{})
	must(t, err)
	config := account(t, allow("", "secrets", "get")).Config
	wantFailedPoll(t, account(t).Config, usage, "resources: [secrets], verbs: [get]")
	wantFailedPoll(t, config, usage, "401")

	secret.StringData["prometheusAuthToken"] = "rotated"
	_, err = secrets.Update(t.Context(), secret, metav1.UpdateOptions{})
	must(t, err)
	got := watch.ReadUsage(t.Context(), config, usage, zaptest.NewLogger(t))[0].Nodes
	if len(got) != 1 || got["n1"].Ratio != 0.75 || time.Since(got["n1"].At).Round(time.Minute) != 5*time.Minute {
		t.Errorf("got %+v", got)
	}
	usage.Sources = []cluster.UsageSource{"sum("}
	wantFailedPoll(t, config, usage, "parse error")
}
