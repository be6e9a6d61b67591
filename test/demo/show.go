package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// mainFields are shown on a log line's first row, and sentences on a row each. The rest would crowd a terminal.
var (
	mainFields = []string{"trigger", "target", "pod", "node", "destination", "strategy", "strategies", "check", "examined", "evicted", "held", "helped", "surge", "steered", "mode"}
	sentences  = []string{"reason", "note", "problem", "error"}
)

func heading(text string) { fmt.Printf("\n%s\n%s\n", text, strings.Repeat("=", len(text))) }

func say(format string, args ...any) { fmt.Printf(format+"\n", args...) }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func rounded(d time.Duration) time.Duration {
	if d > time.Second {
		return d.Round(100 * time.Millisecond)
	}
	return d.Round(100 * time.Microsecond)
}

func showLine(line cluster.LogLine) {
	if line.Fields == nil {
		say("| %s", line.Text)
		return
	}
	var text strings.Builder
	fmt.Fprintf(&text, "| %s %-15s", line.Time.Format("15:04:05.000"), line.Field("msg"))
	for _, name := range mainFields {
		if value := line.Field(name); value != "" {
			fmt.Fprintf(&text, " %s=%s", name, value)
		}
	}
	for _, name := range sentences {
		if value := line.Field(name); value != "" {
			fmt.Fprintf(&text, "\n|%14s%s: %s", "", name, value)
		}
	}
	say("%s", strings.TrimSpace(text.String()))
}

// showNodes prints the pods on each node.
func (d *demo) showNodes(ctx context.Context, title, app string) error {
	nodes, err := d.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	pods, err := d.Pods(ctx, app)
	if err != nil {
		return err
	}
	layout := scenario.LayoutOf(pods)
	var text strings.Builder
	fmt.Fprintf(&text, "%s, pods of %s:\n", title, app)
	for i := range nodes.Items {
		node := &nodes.Items[i]
		n := layout[node.Name]
		fmt.Fprintf(&text, "  %s  %-8s %d  %s\n", node.Name, stateOf(node), n, strings.Repeat("■ ", n))
	}
	say("%s", text.String())
	return nil
}

func stateOf(node *corev1.Node) string {
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	switch {
	case !ready:
		return "silent"
	case len(node.Spec.Taints) > 0:
		return "tainted"
	}
	return "Ready"
}

func showResults(results []result) {
	heading("Summary")
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "Trigger\tPods moved\tReaction time\tChange to first eviction")
	for _, r := range results {
		_, _ = fmt.Fprintf(table, "%s\t%d\t%s\t%s\n", r.trigger, r.evicted, rounded(r.reaction), rounded(r.sinceChange))
	}
	_ = table.Flush()
	say("\nReaction time is the log's `latency`: from the end of the policy's wait to the accepted eviction.")
}
