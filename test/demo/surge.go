package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const (
	loneApp  = "billing"
	oldNode  = "node-e"
	retiring = "example.com/retiring"
)

// surge moves a lone replica that its budget would never let go, and watches its Service meanwhile.
func (d *demo) surge(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	say("Adding %s, and on it the one replica of %s, with a Service and a PodDisruptionBudget of minAvailable: 1.", oldNode, loneApp)
	// web does not tolerate the taint, and so stays where it is.
	if err := d.AddNode(ctx, cluster.Node{Name: oldNode, Taints: []corev1.Taint{{Key: loneApp, Effect: corev1.TaintEffectNoSchedule}}}); err != nil {
		return err
	}
	if err := d.Place(ctx, loneApp, []string{oldNode}, fixture.Tolerates(loneApp)); err != nil {
		return err
	}
	if err := d.Create(ctx, scenario.PDB(loneApp, loneApp, 1)); err != nil {
		return err
	}
	endpoints, err := d.Serve(ctx, loneApp)
	if err != nil {
		return err
	}

	say("Tainting %s with %s:NoSchedule. The budget allows no eviction, so Reseat starts the new pod first.\n", oldNode, retiring)
	from := d.reseat.Len()
	if err := d.Taint(ctx, oldNode, retiring); err != nil {
		return err
	}
	replaced, err := d.reseat.WaitFrom(ctx, from, cluster.Message("Pod replaced", "surge", "true"))
	if err != nil {
		return fmt.Errorf("nothing was moved: %w", err)
	}
	var counts []int
	err = cluster.Until(ctx, func(context.Context) error {
		// The EndpointSlice controller may show the new pod and the old one's end in one step.
		serving, err := d.Kubectl(ctx, "get", "endpointslices", "-o", "jsonpath={.items[*].endpoints[?(@.conditions.ready==true)].nodeName}")
		if counts = endpoints.Counts(); err == nil && (serving != replaced.Field("node") || counts[len(counts)-1] != 1) {
			err = fmt.Errorf("the Service's ready endpoints are on %q", serving)
		}
		return err
	})
	if err != nil {
		return err
	}
	history := strings.ReplaceAll(strings.Trim(fmt.Sprint(counts), "[]"), " ", " → ")
	say("\n%s is now on %s. Its Service's ready endpoints, at every change: %s. The fewest: %d.", loneApp, replaced.Field("node"), history, slices.Min(counts))
	if slices.Min(counts) == 0 {
		return errors.New("the Service had no ready endpoint")
	}
	return nil
}
