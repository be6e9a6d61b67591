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
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/trim"
)

type moveCommand struct {
	*podMoveFlags
	to string
}

func newMoveCommand(cluster *connection) *cobra.Command {
	c := &moveCommand{podMoveFlags: newPodMoveFlags(cluster)}
	cmd := &cobra.Command{
		Use:   "move (POD | -l SELECTOR) [--to NODE]",
		Short: "Ask for a pod to be moved, and follow the move",
		Long: `Create a PodMove for the pod, and follow it until the replacement is Ready. To cancel it, delete the PodMove.

` + requestHelp,
		Example: `  reseat move web-7d4b9-x2k8p -n shop

  # Choose the node. This needs moves.steer, unless the scheduler would choose it anyway
  reseat move web-7d4b9-x2k8p -n shop --to worker-3 --timeout 5m`,
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			return c.completePods(cmd, args, c.namespace, typed)
		},
		RunE: c.run(c.move),
	}
	cmd.Flags().StringVar(&c.to, "to", "", "the `NODE` for the replacement (default: any other)")
	complete(cmd, "to", func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return c.completeNodes(cmd, nil, typed)
	})
	c.addNamespaces(cmd)
	c.addCommon(cmd, "pods")
	c.addRequest(cmd)
	return cmd
}

func (c *moveCommand) move(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("to") && c.to == "" {
		return errors.New("--to is empty; to take any node, leave it out")
	}
	if subject := podmove.ParseSubject(c.to); subject.Is("Node") {
		c.to = subject.Name
	}
	pods, err := c.pods(cmd.Context(), args)
	if err != nil {
		return err
	}
	var requests []*podmove.PodMove
	for _, pod := range pods {
		requests = append(requests, &podmove.PodMove{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: strings.TrimRight(pod.Name[:min(len(pod.Name), 200)], ".-") + "-"},
			Spec:       podmove.Spec{Pod: pod.Name, UID: pod.UID, To: c.to, DeleteEmptyDirData: c.losesLocalData, Origin: podmove.Request},
		})
	}
	if c.dryRun {
		return c.foresee(cmd, report.Requests{Moves: requests}, len(args) == 1)
	}
	w, stop, err := c.follow(cmd, c.scope())
	if err != nil {
		return err
	}
	defer stop()
	if err := w.probe(types.NamespacedName{Namespace: pods[0].Namespace, Name: pods[0].Name}); err != nil {
		return err
	}
	for i, request := range requests {
		if requests[i], err = c.api.In(request.Namespace).Create(w.ctx, request, metav1.CreateOptions{}); err != nil {
			c.sayHowToCancel(cmd, requests[:i])
			return err
		}
		c.say(cmd, "%s/%s: requested as PodMove %s", request.Namespace, request.Spec.Pod, requests[i].Name)
	}
	code := w.awaitMoves(requests)
	if code != 0 {
		c.sayHowToCancel(cmd, requests)
	} else if slices.ContainsFunc(requests, func(m *podmove.PodMove) bool { return m.Status.Phase != decision.PhaseSucceeded }) {
		code = exitNotMoved
	}
	return c.finish(cmd, requests, len(args) == 1, code)
}

func (c *moveCommand) pods(ctx context.Context, args []string) ([]corev1.Pod, error) {
	switch {
	case len(args) == 0 && c.selectorText != "":
		list, err := c.client.CoreV1().Pods(c.scope()).List(ctx, metav1.ListOptions{LabelSelector: c.selectorText})
		if err != nil {
			return nil, err
		}
		if pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil || trim.Pod(&pod).Finished() }); len(pods) > 0 {
			return pods, nil
		}
		return nil, fmt.Errorf("no pod in %s matches %q", c.describeScope(), c.selectorText)
	case len(args) != 1 || args[0] == "" || c.selectorText != "" || c.allNamespaces:
		return nil, errors.New("name one pod, or select pods with -l\nSee 'reseat move --help'")
	}
	text := args[0]
	if subject := podmove.ParseSubject(text); subject.Is("Pod") {
		text = subject.Name
	} else if subject.Is("Deployment") || subject.Is("StatefulSet") {
		return nil, fmt.Errorf("%s is a workload; name one of its pods, or select them with -l", text)
	}
	name, err := podName(text, c.namespace)
	if err != nil {
		return nil, err
	}
	c.namespace = cmp.Or(name.Namespace, c.scope())
	pod, err := c.client.CoreV1().Pods(c.namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("there is no pod %s in namespace %s", name.Name, c.namespace)
	} else if err != nil {
		return nil, err
	}
	return []corev1.Pod{*pod}, nil
}

// awaitMoves keeps the requests up to date until each has ended.
func (w *follower) awaitMoves(requests []*podmove.PodMove) int {
	seen := map[types.UID]bool{}
	return w.await(func() (bool, time.Duration) {
		open := 0
		for i, m := range requests {
			item, _, _ := w.moves.GetByKey(m.Key().String())
			switch current, _ := item.(*podmove.PodMove); {
			case current != nil && current.UID == m.UID:
				requests[i], seen[m.UID] = current, true
			case seen[m.UID] && !m.Status.Phase.Ended():
				requests[i] = m.Typed()
				requests[i].Status.Phase, requests[i].Status.Message, requests[i].Status.Setting = decision.PhaseWithdrawn, "its PodMove was deleted", ""
			}
			if !requests[i].Status.Phase.Ended() {
				open++
			}
		}
		w.tell(requests)
		w.status.set("Waiting for " + decision.Count(open, "move"))
		return open == 0, 0
	})
}

func (c *moveCommand) sayHowToCancel(cmd *cobra.Command, requests []*podmove.PodMove) {
	lead := "Stopped waiting. Reseat goes on; to cancel what has not been evicted yet:\n"
	for _, m := range requests {
		if !m.Status.Phase.Ended() {
			fmt.Fprint(cmd.ErrOrStderr(), lead)
			note(cmd.ErrOrStderr(), "  kubectl delete podmove %s -n %s%s", m.Name, m.Namespace, c.cluster.flags())
			lead = ""
		}
	}
}
