package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/evict"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/report"
)

type drainCommand struct {
	*podMoveFlags
	cancel bool
}

func newDrainCommand(connection *connection) *cobra.Command {
	c := &drainCommand{podMoveFlags: newPodMoveFlags(connection)}
	cmd := &cobra.Command{
		Use:   "drain (NODE... | -l SELECTOR)",
		Short: "Cordon nodes and move their pods, listing what blocks",
		Long: `Cordon each node, annotate it reseat/drain, and follow the moves until only DaemonSet, static and finished pods are left.
With moves.surge, a lone replica leaves with no downtime, even behind a PodDisruptionBudget.

` + requestHelp,
		Example: `  reseat drain worker-2 --dry-run
  reseat drain worker-2
  reseat drain -l pool=old --timeout 1h

  # Stop, and uncordon the node
  reseat drain worker-2 --cancel`,
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			return c.completeNodes(cmd, nil, typed)
		},
		RunE: c.run(c.drain),
	}
	cmd.Flags().BoolVar(&c.cancel, "cancel", false, "stop the drain, and uncordon the nodes that it has cordoned")
	c.addCommon(cmd, "nodes")
	c.addRequest(cmd)
	// kubectl drain needs it, so fingers and scripts have it.
	cmd.Flags().Bool("ignore-daemonsets", true, "has no effect: DaemonSet pods always stay")
	return cmd
}

func (c *drainCommand) drain(cmd *cobra.Command, args []string) error {
	nodes, err := c.nodes(cmd.Context(), args)
	if err != nil {
		return err
	}
	var names []string
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	switch {
	case c.cancel:
		return c.cancelDrains(cmd, nodes)
	case c.dryRun:
		return c.foresee(cmd, report.Requests{Nodes: names, Drain: cluster.DrainRequest{Active: true, LosesLocalData: c.losesLocalData}}, false)
	}
	w, stop, err := c.follow(cmd, metav1.NamespaceAll)
	if err != nil {
		return err
	}
	defer stop()
	d, err := w.watchDrain(names)
	if err != nil {
		return err
	}
	if left := d.left(); len(left) > 0 {
		if err := w.probe(left[0].name); err != nil {
			return err
		}
	}
	for i, name := range names {
		request := cluster.DrainRequest{Active: true, LosesLocalData: c.losesLocalData, Since: cluster.StampOf(time.Now().Add(w.clockAhead))}
		if err := evict.StartDrain(w.ctx, c.client, name, request); err != nil {
			if i > 0 {
				c.sayHowToCancel(cmd, names[:i])
			}
			return err
		}
		c.say(cmd, "node/%s: cordoned", name)
	}
	return c.conclude(cmd, d, d.await())
}

func (c *drainCommand) nodes(ctx context.Context, args []string) (nodes []corev1.Node, _ error) {
	if (len(args) == 0) == (c.selectorText == "") || slices.Contains(args, "") {
		return nil, errors.New("name the nodes, or select them with -l\nSee 'reseat drain --help'")
	}
	if len(args) == 0 {
		list, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: c.selectorText})
		if err == nil && len(list.Items) == 0 {
			err = fmt.Errorf("no node matches %q", c.selectorText)
		}
		if err != nil {
			return nil, err
		}
		return list.Items, nil
	}
	for _, name := range args {
		if subject := podmove.ParseSubject(name); subject.Is("Node") {
			name = subject.Name
		}
		node, err := c.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(nodes, func(known corev1.Node) bool { return known.Name == name }) {
			nodes = append(nodes, *node)
		}
	}
	return nodes, nil
}

// conclude says how each node stands, and what is left on it.
func (c *drainCommand) conclude(cmd *cobra.Command, d *drainWatch, code int) error {
	ctx, cancel := lasting(cmd.Context())
	defer cancel()
	var unfinished []string
	left := d.left()
	for _, node := range d.nodes {
		pods := slices.DeleteFunc(slices.Clone(left), func(pod podLeft) bool { return pod.node != node })
		switch {
		case len(pods) == 0:
			if err := evict.FinishDrain(ctx, c.client, node); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
			if d.tellUnreplaced(node) {
				code = cmp.Or(code, exitNotMoved)
			}
			continue
		case d.draining(node):
			unfinished = append(unfinished, node)
			c.say(cmd, "node/%s: not drained, with %s left:", node, decision.Count(len(pods), "pod"))
		default:
			c.say(cmd, "node/%s: its drain was cancelled, with %s left:", node, decision.Count(len(pods), "pod"))
		}
		for _, pod := range pods {
			c.say(cmd, "  %s: %s", pod.name, pod.standing(d.draining(node)))
		}
		code = cmp.Or(code, exitNotMoved)
	}
	if len(unfinished) > 0 {
		c.sayHowToCancel(cmd, unfinished)
	}
	return c.finish(cmd, d.podMoves(), false, code)
}

func (c *drainCommand) sayHowToCancel(cmd *cobra.Command, nodes []string) {
	note(cmd.ErrOrStderr(), "Stopped waiting. Reseat moves each pod that is left once it can; to cancel that and uncordon:")
	note(cmd.ErrOrStderr(), "  reseat drain --cancel %s%s", strings.Join(nodes, " "), c.cluster.flags())
}

func (c *drainCommand) cancelDrains(cmd *cobra.Command, nodes []corev1.Node) error {
	for _, node := range nodes {
		if !metav1.HasAnnotation(node.ObjectMeta, cluster.AnnotationDrain) {
			c.say(cmd, "node/%s: has no drain to cancel", node.Name)
			continue
		}
		outcome := "drain cancelled, and uncordoned"
		if evict.CordonedByOthers(&node) {
			outcome = "drain cancelled; the cordon is someone else's, and stays"
		}
		if c.dryRun {
			outcome += " (dry run)"
		} else if err := evict.CancelDrain(cmd.Context(), c.client, node.Name); err != nil {
			return err
		}
		c.say(cmd, "node/%s: %s", node.Name, outcome)
	}
	return c.finish(cmd, nil, false, 0)
}
