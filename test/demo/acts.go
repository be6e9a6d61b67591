package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const (
	taintedNode = "node-c"
	lostNode    = "node-b"
	taintKey    = "example.com/maintenance"
)

// act is one change to the cluster, and what Reseat should make of it.
type act struct {
	title, story string
	do           func(context.Context) error
	trigger      string
	want         scenario.Layout
}

// result is what an act measured.
type result struct {
	trigger string
	evicted int
	// reaction runs from when the evaluation was due to the first accepted eviction; sinceChange, from the change itself.
	reaction, sinceChange time.Duration
}

func (d *demo) acts() []act {
	return []act{{
		title:   "A node is tainted",
		story:   fmt.Sprintf("Tainting %s with %s:NoSchedule. Kubernetes would leave its pods there.", taintedNode, taintKey),
		do:      func(ctx context.Context) error { return d.Taint(ctx, taintedNode, taintKey) },
		trigger: "TaintChanged",
		want:    scenario.Layout{"node-a": 3, "node-b": 3},
	}, {
		title:   "A node joins",
		story:   fmt.Sprintf("Adding node-d. Kubernetes would leave it empty. Reseat lets it prove itself for %s first.", nodeReadyAfter),
		do:      func(ctx context.Context) error { return d.AddNode(ctx, cluster.Node{Name: "node-d"}) },
		trigger: "NodeReady",
		want:    scenario.Layout{"node-a": 2, "node-b": 2, "node-d": 2},
	}, {
		title: "A node goes silent",
		story: fmt.Sprintf("Stopping the kubelet of %s. It turns Unknown in about %s, and Kubernetes would then wait 5m. Reseat waits %s.",
			lostNode, gracePeriod, podUnknownAfter),
		do:      func(context.Context) error { return d.StopKubelet(lostNode) },
		trigger: "PodUnknown",
		want:    scenario.Layout{"node-a": 3, "node-d": 3},
	}}
}

func (d *demo) play(ctx context.Context) error {
	var results []result
	acts := d.acts()
	moves := []struct {
		title string
		show  func(context.Context) error
	}{{"A lone replica moves with no downtime", d.surge}, {"Pods return to a spot node", d.steer}}
	for i, a := range acts {
		heading(fmt.Sprintf("%d of %d: %s", i+1, len(acts)+len(moves), a.title))
		r, err := d.perform(ctx, a)
		if err != nil {
			return fmt.Errorf("%s: %w", a.trigger, err)
		}
		results = append(results, r)
	}
	for i, move := range moves {
		heading(fmt.Sprintf("%d of %d: %s", len(acts)+i+1, len(acts)+len(moves), move.title))
		if err := move.show(ctx); err != nil {
			return fmt.Errorf("%s: %w", move.title, err)
		}
	}
	showResults(results)
	return nil
}

func (d *demo) perform(ctx context.Context, a act) (result, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := d.showNodes(ctx, "Before", app); err != nil {
		return result{}, err
	}
	say("%s\n", a.story)
	from, began := d.reseat.Len(), time.Now()
	if err := a.do(ctx); err != nil {
		return result{}, err
	}
	first, err := d.reseat.WaitFrom(ctx, from, cluster.Message("Evicted pod", "trigger", a.trigger))
	if err != nil {
		return result{}, fmt.Errorf("nothing was moved: %w", err)
	}
	if err := d.AwaitLayout(ctx, app, a.want); err != nil {
		return result{}, err
	}
	count := func(msg string) int {
		return len(d.reseat.Lines(func(line cluster.LogLine) bool { return line.Index >= from && line.Field("msg") == msg }))
	}
	err = cluster.Until(ctx, func(context.Context) error {
		if open := count("Evicted pod") - count("Pod replaced"); open > 0 {
			return fmt.Errorf("%d evictions have no outcome", open)
		}
		return nil
	})
	if err != nil {
		return result{}, err
	}
	latency, err := strconv.ParseFloat(first.Field("latency"), 64)
	if err != nil {
		return result{}, fmt.Errorf("reading the latency in %s: %w", first.Text, err)
	}
	r := result{trigger: a.trigger, evicted: count("Evicted pod"), reaction: seconds(latency), sinceChange: first.Time.Sub(began)}
	fmt.Println()
	if err := d.showNodes(ctx, "After", app); err != nil {
		return result{}, err
	}
	say("Reaction time: %s. The first eviction came %s after the change.", rounded(r.reaction), rounded(r.sinceChange))
	return r, nil
}
