package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/report"
)

type approveCommand struct {
	*podMoveFlags
	everything bool
}

func newApproveCommand(cluster *connection) *cobra.Command {
	c := &approveCommand{podMoveFlags: newPodMoveFlags(cluster)}
	cmd := &cobra.Command{
		Use:   "approve (NAME... | --all | -l SELECTOR)",
		Short: "Approve moves that wait in Approve mode",
		Long: `Approve PodMoves that wait in Approve mode. One that is part of a plan is approved with the whole plan, in every
namespace. Reseat checks each move again before it runs. To decline one, delete it.

It needs the verbs patch and approve on podmoves. The exit code is 0, or 2 after an error.`,
		Example: `  # See what waits
  reseat approve --all -A --dry-run

  reseat approve web-7d4b9-x2k8p-5c1e09ab -n shop
  reseat approve -A -l reseat/node=worker-2`,
		ValidArgsFunction: c.completeWaiting,
		RunE:              c.run(c.approve),
	}
	cmd.Flags().BoolVar(&c.everything, "all", false, "approve all that wait in the namespace")
	c.addNamespaces(cmd)
	c.addCommon(cmd, "PodMoves")
	c.addDryRun(cmd, "only list what would be approved")
	return cmd
}

func (c *approveCommand) approve(cmd *cobra.Command, names []string) error {
	if (len(names) > 0) == (c.everything || c.selectorText != "") {
		return errors.New("name the PodMoves, or pass --all or -l\nSee 'reseat approve --help'")
	}
	moves, err := c.chosen(cmd.Context(), names)
	if err == nil {
		moves, err = c.withPlans(cmd, moves)
	}
	if err != nil {
		return err
	}
	if len(moves) == 0 {
		c.say(cmd, "No move in %s waits for approval.", c.describeScope())
	}
	// Each is tried first, so that a missing permission does not leave half of a plan approved.
	for _, m := range moves {
		if err := c.api.Approve(cmd.Context(), m, true); err != nil {
			return err
		}
	}
	for _, m := range moves {
		verb := "approved (dry run)"
		if !c.dryRun {
			if err := c.api.Approve(cmd.Context(), m, false); err != nil {
				return err
			}
			verb, m.Spec.Approved = "approved", true
		}
		s := &m.Status
		c.say(cmd, "%s/%s %s: pod %s, %s → %s; %s: %s", m.Namespace, m.Name, verb, m.Spec.Pod, s.From, cmp.Or(s.To, "any node"), s.Strategy, s.Reason)
	}
	return c.finish(cmd, moves, false, 0)
}

func (c *approveCommand) chosen(ctx context.Context, names []string) ([]*podmove.PodMove, error) {
	all, err := c.api.List(ctx, c.scope())
	if err != nil || len(names) == 0 {
		return podmove.Where(all, func(m *podmove.PodMove) bool { return m.AwaitsApproval() && m.Selected(c.selector) }), err
	}
	var moves []*podmove.PodMove
	for _, name := range names {
		subject := podmove.ParseSubject(name)
		found := podmove.Where(all, func(m *podmove.PodMove) bool {
			return (subject.Is("PodMove") && m.Name == subject.Name) || m.Key().String() == name
		})
		switch {
		case len(found) == 0:
			return nil, fmt.Errorf("there is no PodMove %s in %s", name, c.describeScope())
		case len(found) > 1:
			return nil, fmt.Errorf("several namespaces have a PodMove %s; pass -n", name)
		case !found[0].Status.Phase.Waiting():
			return nil, fmt.Errorf("PodMove %s no longer waits: %s", name, report.Standing(found[0]))
		}
		moves = append(moves, found[0])
	}
	return moves, nil
}

// withPlans adds the other moves of their plans.
func (c *approveCommand) withPlans(cmd *cobra.Command, moves []*podmove.PodMove) ([]*podmove.PodMove, error) {
	plans := map[string]bool{}
	for _, m := range moves {
		if m.Status.Plan != "" {
			plans[m.Status.Plan] = true
		}
	}
	if len(plans) == 0 {
		return moves, nil
	}
	all, err := c.api.List(cmd.Context(), "")
	if apierrors.IsForbidden(err) {
		note(cmd.ErrOrStderr(), "warning: you may not list PodMoves in all namespaces; a plan runs only once its moves there are approved too")
		all, err = c.api.List(cmd.Context(), c.scope())
	}
	return append(moves, podmove.Where(all, func(m *podmove.PodMove) bool {
		return plans[m.Status.Plan] && m.Status.Phase.Waiting() && !m.Spec.Approved && !slices.ContainsFunc(moves, func(known *podmove.PodMove) bool { return known.UID == m.UID })
	})...), err
}

func (c *approveCommand) completeWaiting(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	var names []string
	if api, err := c.cluster.podMoves(); err == nil {
		all, _ := api.List(ctx, c.scope()) // a completion has nowhere to report an error
		for _, m := range podmove.Where(all, (*podmove.PodMove).AwaitsApproval) {
			names = append(names, m.Name)
		}
	}
	return completions(names, typed)
}
