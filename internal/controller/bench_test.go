package controller

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"
	"sync"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/telemetry"
)

// BenchmarkMemory runs a whole controller with the shipped memory settings through a start, its first pass and a relist.
// live-MiB is the heap at rest. peak-MiB is the most that GOMEMLIMIT counts; the binary's own pages come on top.
// GOMEMLIMIT overrides the shipped one, and HEAP_PROFILE names a file for a profile of the heap at rest.
func BenchmarkMemory(b *testing.B) {
	if os.Getenv("GOMEMLIMIT") == "" {
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(200 << 20))
	}
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	policy, err := os.ReadFile("../../test/bench/policy.yaml")
	if err != nil {
		b.Fatal(err)
	}
	for _, shape := range []shape{
		{name: "tens", nodes: 5000, replicas: func(int) int { return 10 }, detailed: true},
		{name: "singles", nodes: 5000, replicas: mostlyOne},
		{name: "detailed-singles", nodes: 5000, replicas: mostlyOne, detailed: true},
	} {
		b.Run(shape.name, func(b *testing.B) {
			api := &listedCluster{lists: shape.writeLists(b)}
			api.objects, api.policy = map[string][]byte{}, policyMap(string(policy), false)
			for b.Loop() {
				measureMemory(b, api)
			}
		})
	}
}

func measureMemory(b *testing.B, api *listedCluster) {
	watches, expire := context.WithCancel(b.Context())
	api.firstWatches = watches
	server := httptest.NewServer(api)
	defer server.Close()
	defer expire()
	config := &rest.Config{Host: server.URL, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
	core, logs := observer.New(zap.InfoLevel)
	debug.FreeOSMemory()
	before := memoryClass("heap/objects")

	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() {
		if err := New(Options{
			Config: config, Client: kubernetes.NewForConfigOrDie(config), Log: zap.New(core), Metrics: telemetry.NewMetrics("bench"),
			ConfigMap: types.NamespacedName{Namespace: "reseat", Name: "reseat-policy"},
		}).Run(ctx); err != nil {
			b.Error(err)
		}
	})
	var peak float64
	await := func(message string, count int, unit string) {
		began := time.Now()
		for ; logs.FilterMessage(message).Len() < count; time.Sleep(5 * time.Millisecond) {
			if peak = max(peak, memoryClass("total")-memoryClass("heap/released")); b.Failed() || time.Since(began) > 5*time.Minute {
				b.Fatalf("never saw %q; the log has %v", message, logs.All())
			}
		}
		b.ReportMetric(time.Since(began).Seconds(), unit)
	}
	await("Caches synced", 1, "sync-s")
	await("Evaluated", 1, "pass-s")
	runtime.GC()
	b.ReportMetric(memoryClass("heap/objects")-before, "live-MiB")
	writeHeapProfile(b)
	expire()
	await("Caches synced", 2, "relist-s")
	b.ReportMetric(peak, "peak-MiB")
}

// memoryClass reads one of the runtime's classes of memory, in MiB.
func memoryClass(name string) float64 {
	sample := []metrics.Sample{{Name: "/memory/classes/" + name + ":bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64()) / (1 << 20)
}

func writeHeapProfile(b *testing.B) {
	name := os.Getenv("HEAP_PROFILE")
	if name == "" {
		return
	}
	file, err := os.Create(name)
	if err != nil {
		b.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if err := pprof.WriteHeapProfile(file); err != nil {
		b.Fatal(err)
	}
}

// listedCluster serves lists from files, so that they are not on the heap that is measured.
type listedCluster struct {
	emptyCluster
	// lists maps a resource to its file.
	lists map[string]string
	// firstWatches ends the watches that are open, with an error that forces a relist.
	firstWatches context.Context
}

func (l *listedCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	file, query := l.lists[path.Base(r.URL.Path)], r.URL.Query()
	switch {
	case path.Base(r.URL.Path) == "podmoves":
		http.NotFound(w, r)
	case file == "" || query.Has("sendInitialEvents") || (query.Has("watch") && l.firstWatches.Err() != nil):
		l.emptyCluster.ServeHTTP(w, r)
	case query.Has("watch"):
		_ = http.NewResponseController(w).Flush()
		<-l.firstWatches.Done()
		_, _ = w.Write([]byte(`{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","code":410,"reason":"Expired"}}`))
	default:
		http.ServeFile(w, r, file)
	}
}
