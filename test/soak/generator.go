package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// The cluster keeps about this size, so that early and late figures compare.
const (
	nodeCount, workloadCount = 9, 8
	mostTainted              = 3

	maintenance = "example.com/maintenance"
	diskLabel   = "example.com/disk"
)

// generator makes the changes. What it chooses depends only on the seed, never on what the cluster does.
type generator struct {
	scenario.Environment
	installation *scenario.Installation
	referee      *referee
	random       *rand.Rand

	// names counts the names given out. None is used twice, so whatever Reseat keeps by name has to be dropped.
	names     int
	nodes     []string
	workloads []*workload
	// tainted is oldest first. cordoned and lost are each a node or empty.
	tainted        []string
	cordoned, lost string
	// edited is set while the policy is not the full one.
	edited bool
}

func pick[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }

func (g *generator) freshName(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, "-", g.names)
}

func (g *generator) populate(ctx context.Context) error {
	for range nodeCount {
		if err := g.addNode(ctx); err != nil {
			return err
		}
	}
	for range workloadCount {
		if err := g.addWorkload(ctx); err != nil {
			return err
		}
	}
	if err := g.Create(ctx, scenario.DaemonSet(protectedPrefix+"agent")); err != nil {
		return err
	}
	return g.installation.SetPolicy(ctx, policyWithout())
}

// change makes one change at random.
func (g *generator) change(ctx context.Context, editPolicy bool) error {
	changes := []func(context.Context) error{
		g.taint, g.taint, g.untaint, g.cordon, g.relabel, g.addOrRemoveNode, g.addOrRemoveNode, g.loseOrRecoverNode,
		g.scale, g.scale, g.rollOut, g.toggleBudget, g.failPod, g.replaceWorkload,
	}
	if editPolicy {
		changes = append(changes, g.editPolicy)
	} else if g.edited {
		g.edited = false
		return g.installation.SetPolicy(ctx, policyWithout())
	}
	return pick(g.random, changes)(ctx)
}

func (g *generator) editPolicy(ctx context.Context) error {
	g.edited = true
	return g.installation.SetPolicy(ctx, pick(g.random, []string{
		policyWithout(), policyWithout(consolidation), policyWithout(pick(g.random, strategies).name), "profiles: [",
	}))
}

func (g *generator) disk() string { return pick(g.random, []string{"ssd", "ssd", "hdd"}) }

func (g *generator) addNode(ctx context.Context) error {
	name := g.freshName("node")
	g.nodes = append(g.nodes, name)
	labels := map[string]string{corev1.LabelTopologyZone: fmt.Sprint("zone-", g.names%3), diskLabel: g.disk()}
	return g.AddNode(ctx, cluster.Node{Name: name, Labels: labels})
}

func (g *generator) addOrRemoveNode(ctx context.Context) error {
	if len(g.nodes) <= nodeCount {
		return g.addNode(ctx)
	}
	name := pick(g.random, g.nodes)
	is := func(node string) bool { return node == name }
	g.nodes, g.tainted = slices.DeleteFunc(g.nodes, is), slices.DeleteFunc(g.tainted, is)
	if is(g.cordoned) {
		g.cordoned = ""
	}
	if is(g.lost) {
		g.lost = ""
	}
	// Its pods stay until the pod garbage collector finds them, as in any cluster.
	return g.Client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{})
}

func (g *generator) taint(ctx context.Context) error {
	name := pick(g.random, g.nodes)
	if len(g.tainted) == mostTainted || slices.Contains(g.tainted, name) {
		return g.untaint(ctx)
	}
	g.tainted = append(g.tainted, name)
	return g.Taint(ctx, name, maintenance)
}

func (g *generator) untaint(ctx context.Context) error {
	if len(g.tainted) == 0 {
		return g.taint(ctx)
	}
	name := g.tainted[0]
	g.tainted = g.tainted[1:]
	return g.Untaint(ctx, name, maintenance)
}

func (g *generator) cordon(ctx context.Context) error {
	name := g.cordoned
	if g.cordoned = ""; name == "" {
		name = pick(g.random, g.nodes)
		g.cordoned = name
	}
	return g.UpdateNode(ctx, name, func(node *corev1.Node) { node.Spec.Unschedulable = g.cordoned != "" })
}

func (g *generator) relabel(ctx context.Context) error {
	disk := g.disk()
	return g.UpdateNode(ctx, pick(g.random, g.nodes), func(node *corev1.Node) { node.Labels[diskLabel] = disk })
}

func (g *generator) loseOrRecoverNode(ctx context.Context) error {
	if g.lost != "" {
		return g.recoverNode(ctx)
	}
	g.lost = pick(g.random, g.nodes)
	return g.StopKubelet(g.lost)
}

func (g *generator) recoverNode(ctx context.Context) error {
	name := g.lost
	if g.lost = ""; name == "" {
		return nil
	}
	return g.SetNodeReady(ctx, name, true)
}
