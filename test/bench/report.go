package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	idleTarget, noiseTarget = 0.005, 0.1
	// From largestCluster on, memory is held to largestMiB. Below it, to a fifth of the peer's.
	largestCluster, largestMiB = 5000, 256
)

func (b *bench) report(ctx context.Context, w io.Writer, reseat contender, own figures) {
	peer := b.peerFigures
	fmt.Fprintf(w, "\n%d nodes, %d pods in %d apps; kube-apiserver %s, %s\n", b.size, len(b.slots), len(b.apps), b.Version, b.streaming(ctx))
	fmt.Fprintf(w, "%s/%s, %d cores of %s, memory %s, shared by all programs\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), procField("/proc/cpuinfo", "model name"), procField("/proc/meminfo", "MemTotal"))
	fmt.Fprintf(w, "Reseat has %s, features: %s, %s\n\n", strings.Join(reseat.env, " "), b.features, strings.ReplaceAll(strings.TrimSpace(reseatSettings), "\n", ", "))

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(name, own, floor, peer, target, verdict string) {
		if own != "" || peer != "" {
			fmt.Fprintln(table, strings.Join([]string{name, own, floor, peer, target, verdict}, "\t"))
		}
	}
	latency := func(name string, q float64, own, floor, peer samples, factor time.Duration) {
		took, base := own.quantile(q), floor.quantile(q)
		row(name, own.show(q), floor.show(q), peer.show(q), fmt.Sprintf("%dx the floor's", int(factor)), verdict(took > 0 && base > 0, took <= factor*base))
	}
	row("", "Reseat", "floor", "peer", "target", "")
	row("start to first eviction, median", own.start.show(0.5), "", peer.start.show(0.5), "the peer's",
		verdict(len(own.start) > 0 && len(peer.start) > 0, own.start.quantile(0.5) <= peer.start.quantile(0.5)))
	latency("taint to eviction, median", 0.5, own.onePod, own.floor, peer.onePod, 2)
	latency("  99th percentile", 0.99, own.onePod, own.floor, peer.onePod, 5)
	latency("  first of a whole node's 30, median", 0.5, own.wholeNode, own.floor, nil, 2)
	latency("  during a policy change's pass, median", 0.5, own.inPolicyPass, own.floor, nil, 5)
	latency("  during a new node's pass, median", 0.5, own.inNodePass, own.floor, nil, 5)
	row("cores while nothing changes", showCores(own.idleCores, 0), "", showCores(peer.idleCores, 0),
		fmt.Sprint("under ", idleTarget), verdict(own.idleCores != nil, own.idleCores != nil && *own.idleCores < idleTarget))
	// A server that could not keep up the rate has made the figure too good.
	loaded := own.noiseCores != nil && own.noiseRate >= 0.95*podUpdatesPerSecond
	row("cores with heartbeats and pod updates", showCores(own.noiseCores, own.noiseRate), "", showCores(peer.noiseCores, peer.noiseRate),
		fmt.Sprintf("under %g at %d/s", noiseTarget, podUpdatesPerSecond), verdict(loaded, loaded && *own.noiseCores < noiseTarget))
	row("peak memory, no relist", showMiB(own.peakMiB), "", showMiB(peer.peakMiB), "", "")
	target, limit := "a fifth of the peer's", peer.overallPeak()/5
	if b.size >= largestCluster {
		target, limit = showMiB(largestMiB), largestMiB
	}
	row("peak memory, relist included", showMiB(own.overallPeak()), "", showMiB(peer.overallPeak()), target,
		verdict(own.overallPeak() > 0 && limit > 0, own.overallPeak() <= limit))
	peerStrays := ""
	if len(peer.start) > 0 {
		peerStrays = fmt.Sprint(peer.strays)
	}
	row("evictions that no taint asked for", fmt.Sprint(own.strays), "", peerStrays, "", "")
	if b.steering {
		row("replacements that were steered", fmt.Sprint(own.steered), "", "", "", "")
	}
	_ = table.Flush() // as for the lines above, a closed stdout has no one to tell
	fmt.Fprintln(w)
}

func (f figures) overallPeak() float64 {
	if f.relistMiB == 0 {
		return 0
	}
	return max(f.peakMiB, f.relistMiB)
}

func verdict(known, met bool) string {
	switch {
	case !known:
		return "not judged"
	case met:
		return "met"
	}
	return "MISSED"
}

func (s samples) show(q float64) string {
	if len(s) == 0 {
		return ""
	}
	return fmt.Sprintf("%s (n=%d)", showTime(s.quantile(q)), len(s))
}

func showTime(d time.Duration) string {
	switch {
	case d == 0:
		return ""
	case d < time.Second:
		return fmt.Sprintf("%.1f ms", 1000*d.Seconds())
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func showCores(cores *float64, rate float64) string {
	switch {
	case cores == nil:
		return ""
	case rate > 0:
		return fmt.Sprintf("%.4f at %.0f/s", *cores, rate)
	}
	return fmt.Sprintf("%.4f", *cores)
}

func showMiB(mib float64) string {
	if mib == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f MiB", mib)
}

// streaming tries a streaming list, which takes both the server's gate and a recent etcd.
func (b *bench) streaming(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	watcher, err := b.Client.CoreV1().Namespaces().Watch(ctx, metav1.ListOptions{
		SendInitialEvents: new(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, AllowWatchBookmarks: true,
	})
	if err == nil {
		defer watcher.Stop()
		if event := <-watcher.ResultChan(); event.Type == watch.Added {
			return "with streaming lists"
		}
	}
	return "without streaming lists"
}
