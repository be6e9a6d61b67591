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

// world makes the changes. What it chooses depends only on the seed, never on what the cluster does.
type world struct {
	scenario.Stage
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

func (w *world) freshName(prefix string) string {
	w.names++
	return fmt.Sprint(prefix, "-", w.names)
}

func (w *world) populate(ctx context.Context) error {
	for range nodeCount {
		if err := w.addNode(ctx); err != nil {
			return err
		}
	}
	for range workloadCount {
		if err := w.addWorkload(ctx); err != nil {
			return err
		}
	}
	if err := w.Create(ctx, scenario.DaemonSet(protectedPrefix+"agent")); err != nil {
		return err
	}
	return w.installation.SetPolicy(ctx, policyWithout())
}

// change makes one change at random.
func (w *world) change(ctx context.Context, editPolicy bool) error {
	changes := []func(context.Context) error{
		w.taint, w.taint, w.untaint, w.cordon, w.relabel, w.addOrRemoveNode, w.addOrRemoveNode, w.loseOrRecoverNode,
		w.scale, w.scale, w.rollOut, w.toggleBudget, w.failPod, w.replaceWorkload,
	}
	if editPolicy {
		changes = append(changes, w.editPolicy)
	} else if w.edited {
		w.edited = false
		return w.installation.SetPolicy(ctx, policyWithout())
	}
	return pick(w.random, changes)(ctx)
}

func (w *world) editPolicy(ctx context.Context) error {
	w.edited = true
	return w.installation.SetPolicy(ctx, pick(w.random, []string{
		policyWithout(), policyWithout(consolidation), policyWithout(pick(w.random, strategies).name), "profiles: [",
	}))
}

func (w *world) disk() string { return pick(w.random, []string{"ssd", "ssd", "hdd"}) }

func (w *world) addNode(ctx context.Context) error {
	name := w.freshName("node")
	w.nodes = append(w.nodes, name)
	labels := map[string]string{corev1.LabelTopologyZone: fmt.Sprint("zone-", w.names%3), diskLabel: w.disk()}
	return w.AddNode(ctx, cluster.Node{Name: name, Labels: labels})
}

func (w *world) addOrRemoveNode(ctx context.Context) error {
	if len(w.nodes) <= nodeCount {
		return w.addNode(ctx)
	}
	name := pick(w.random, w.nodes)
	is := func(node string) bool { return node == name }
	w.nodes, w.tainted = slices.DeleteFunc(w.nodes, is), slices.DeleteFunc(w.tainted, is)
	if is(w.cordoned) {
		w.cordoned = ""
	}
	if is(w.lost) {
		w.lost = ""
	}
	// Its pods stay until the pod garbage collector finds them, as in any cluster.
	return w.Client.CoreV1().Nodes().Delete(ctx, name, metav1.DeleteOptions{})
}

func (w *world) taint(ctx context.Context) error {
	name := pick(w.random, w.nodes)
	if len(w.tainted) == mostTainted || slices.Contains(w.tainted, name) {
		return w.untaint(ctx)
	}
	w.tainted = append(w.tainted, name)
	return w.Taint(ctx, name, maintenance)
}

func (w *world) untaint(ctx context.Context) error {
	if len(w.tainted) == 0 {
		return w.taint(ctx)
	}
	name := w.tainted[0]
	w.tainted = w.tainted[1:]
	return w.Untaint(ctx, name, maintenance)
}

func (w *world) cordon(ctx context.Context) error {
	name := w.cordoned
	if w.cordoned = ""; name == "" {
		name = pick(w.random, w.nodes)
		w.cordoned = name
	}
	return w.UpdateNode(ctx, name, func(node *corev1.Node) { node.Spec.Unschedulable = w.cordoned != "" })
}

func (w *world) relabel(ctx context.Context) error {
	disk := w.disk()
	return w.UpdateNode(ctx, pick(w.random, w.nodes), func(node *corev1.Node) { node.Labels[diskLabel] = disk })
}

func (w *world) loseOrRecoverNode(ctx context.Context) error {
	if w.lost != "" {
		return w.recoverNode(ctx)
	}
	w.lost = pick(w.random, w.nodes)
	return w.StopKubelet(w.lost)
}

func (w *world) recoverNode(ctx context.Context) error {
	name := w.lost
	if w.lost = ""; name == "" {
		return nil
	}
	return w.SetNodeReady(ctx, name, true)
}
