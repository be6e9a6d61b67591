package main

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const (
	spotApp   = "worker"
	spotNode  = "spot-a"
	spotTaint = "example.com/spot"

	spotProfile = `
  - name: spot
    pluginConfig: [{name: ReturnPodsToToleratedNodes, args: {includedTaints: [` + spotTaint + `]}}]
    plugins: {deschedule: {enabled: [ReturnPodsToToleratedNodes]}}
priorities: [ReturnPodsToToleratedNodes]
`
)

func withSpot(policy string) string {
	return strings.Replace(policy, "moves: {", "moves: {steer: true, ", 1) + spotProfile
}

// steer brings back replicas that only tolerate a spot node, which the scheduler would not send there.
func (d *demo) steer(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	say("Adding %s, whose 3 replicas tolerate the taint %s.", spotApp, spotTaint)
	if err := d.Create(ctx, scenario.Deployment(spotApp, 3, fixture.Tolerates(spotTaint))); err != nil {
		return err
	}
	if _, err := d.AwaitReady(ctx, spotApp, 3); err != nil {
		return err
	}
	say("Editing the policy: moves.steer, and ReturnPodsToToleratedNodes first in priorities.\n")
	if err := d.installed.SetPolicy(ctx, withSpot(d.policy)); err != nil {
		return err
	}
	if _, err := d.reseat.WaitFor(ctx, cluster.Message("Evaluated", "trigger", "PolicyChanged")); err != nil {
		return err
	}
	say("\nAdding %s. A toleration does not attract, so Reseat sends each replacement there.\n", spotNode)
	if err := d.AddNode(ctx, cluster.Node{Name: spotNode, Taints: []corev1.Taint{{Key: spotTaint, Effect: corev1.TaintEffectNoSchedule}}}); err != nil {
		return err
	}
	for from, returned := 0, 0; returned < 3; returned++ {
		line, err := d.reseat.WaitFrom(ctx, from, cluster.Message("Pod replaced", "node", spotNode))
		if err != nil {
			return err
		}
		from = line.Index + 1
	}
	if err := d.AwaitLayout(ctx, spotApp, scenario.Layout{spotNode: 3}); err != nil {
		return err
	}
	say("")
	return d.showNodes(ctx, "After", spotApp)
}
