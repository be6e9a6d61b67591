package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const (
	app      = "web"
	replicas = 6
	// patience bounds each step, so that a trigger that moves nothing fails the demo.
	patience = 2 * time.Minute

	nodeReadyAfter  = 5 * time.Second
	podUnknownAfter = 10 * time.Second
)

type demo struct {
	scenario.Environment
	binary    string
	installed *scenario.Installation
	policy    string
	reseat    *cluster.Reseat
}

func (d *demo) setUp(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	say("Applying deploy/base and its components, in namespace %s.", scenario.PlaygroundNamespace)
	installed, err := d.InstallPlayground(ctx)
	if err != nil {
		return err
	}
	policy, err := shortenedPolicy()
	if err != nil {
		return err
	}
	d.installed, d.policy = installed, policy
	if err := installed.SetPolicy(ctx, policy); err != nil {
		return err
	}

	say("Adding three nodes, a DaemonSet (agent) and a Deployment (%s) of %d replicas.", app, replicas)
	nodes := []string{"node-a", "node-b", "node-c"}
	for _, name := range nodes {
		if err := d.AddNode(ctx, cluster.Node{Name: name}); err != nil {
			return err
		}
	}
	// Reseat moves no pod to a node that has only just joined, which would slow the first act.
	proven := time.After(nodeReadyAfter)
	if err := d.Create(ctx, scenario.DaemonSet("agent")); err != nil {
		return err
	}
	if err := d.Place(ctx, app, append(nodes, nodes...)); err != nil {
		return err
	}
	select {
	case <-proven:
	case <-ctx.Done():
		return context.Cause(ctx)
	}

	say("Running %s under the shipped ServiceAccount. Its log is the lines that start with |.", d.binary)
	if d.reseat, err = installed.Start(cluster.ReseatOptions{Binary: d.binary, OnLine: showLine}); err != nil {
		return err
	}
	_, err = d.reseat.WaitFor(ctx, cluster.Message("Evaluated"))
	return err
}

func shortenedPolicy() (string, error) {
	policy, err := scenario.ShippedPolicy()
	if err != nil {
		return "", err
	}
	say("The policy is the shipped one, with moves.surge: WhenNeeded and two waits shortened:")
	for _, wait := range []struct {
		event string
		to    time.Duration
	}{{"NodeReady", nodeReadyAfter}, {"PodUnknown", podUnknownAfter}} {
		entry := "event: " + wait.event + "\n    after: "
		head, tail, found := strings.Cut(policy, entry)
		if !found {
			return "", fmt.Errorf("the shipped policy has no `after` for %s", wait.event)
		}
		shipped, rest, _ := strings.Cut(tail, "\n")
		policy = head + entry + wait.to.String() + "\n" + rest
		say("  %s after %s, not %s", wait.event, wait.to, shipped)
	}
	// The shipped entry names one strategy. The others would keep the default before they move pods to a new node.
	more := fmt.Sprintf("  - {event: NodeReady, after: %s}\n\nmoves: {surge: WhenNeeded}\n\nsafety:", nodeReadyAfter)
	return strings.Replace(policy, "\nsafety:", more, 1), nil
}
