package app

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/report"
)

type historyCommand struct {
	*podMoveFlags
	since time.Duration
}

func newHistoryCommand(cluster *connection) *cobra.Command {
	c := &historyCommand{podMoveFlags: newPodMoveFlags(cluster)}
	cmd := &cobra.Command{
		Use:   "history [WORKLOAD]",
		Short: "Show what moved, why, with how much downtime, and whether it helped",
		Long: `List the PodMoves, the oldest first: those that have ended, are under way, or wait. It needs no running controller.
In place of a workload, it takes pod/NAME or node/NAME. The exit code is 0, or 2 after an error.`,
		Example: `  # What moved last night?
  reseat history -A --since 12h

  reseat history deployment/web -n shop
  reseat history -A -l reseat/strategy=RemoveDuplicates -o json`,
		Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			return c.completeWorkloads(cmd, args, c.namespace, typed)
		},
		RunE: c.run(c.history),
	}
	cmd.Flags().DurationVar(&c.since, "since", 0, "leave out the moves that ended longer ago than this")
	cmd.Flags().BoolVar(&c.all, "all", false, "also list the proposals that were withdrawn")
	complete(cmd, "since", cobra.NoFileCompletions)
	c.addNamespaces(cmd)
	c.addCommon(cmd, "PodMoves")
	return cmd
}

func (c *historyCommand) history(cmd *cobra.Command, args []string) error {
	if c.since < 0 {
		return errors.New("--since must not be negative")
	}
	all, err := c.api.List(cmd.Context(), c.scope())
	if err != nil {
		return err
	}
	moves := podmove.Where(all, func(m *podmove.PodMove) bool {
		s := &m.Status
		return (c.all || s.Phase != decision.PhaseWithdrawn) && m.Selected(c.selector) && (len(args) == 0 || m.Concerns(podmove.ParseSubject(args[0]))) &&
			(c.since == 0 || !s.Phase.Ended() || time.Since(s.FinishedAt.Time) <= c.since)
	})
	switch {
	case c.output == "json":
		return c.finish(cmd, moves, false, 0)
	case len(moves) == 0:
		note(cmd.ErrOrStderr(), "No moves found in %s.", c.describeScope())
		return nil
	}
	return report.WriteHistory(cmd.OutOrStdout(), styleFor(cmd.OutOrStdout(), true), moves)
}
