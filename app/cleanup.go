package app

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/evict"
)

func newCleanupCommand(cluster *connection) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Undo what Reseat has left on pods and nodes",
		Long: `Attach detached pods to their ReplicaSets again, and remove Reseat's taints, scheduling gates,
nominations and deletion costs, and the webhook configuration that --webhook-url made.
It evicts nothing. A ReplicaSet then removes the replacement that it had started.

Stop or pause the controller first, or it may begin again. Run this before you go back to an
older release, which would not know a detached pod. The exit code is 0, or 2 after an error.`,
		Example: `  # See what is left
  reseat cleanup --dry-run

  reseat cleanup`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, client, err := cluster.connect()
			if err != nil {
				return err
			}
			if err := cleanUp(cmd.Context(), client, dryRun, cmd.OutOrStdout()); err != nil {
				return printable(err)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list what would be undone")
	return cmd
}

// cleanUp goes on after a failure, so that one object does not keep the others as they are.
func cleanUp(ctx context.Context, client kubernetes.Interface, dryRun bool, out io.Writer) error {
	leftovers, err := evict.FindLeftovers(ctx, client)
	if err != nil {
		return err
	}
	if len(leftovers) == 0 {
		_, err = fmt.Fprintln(out, "Nothing to clean up.")
		return err
	}
	var failures []error
	for _, leftover := range leftovers {
		name, suffix := leftover.Object, ""
		if leftover.Namespace != "" {
			name += " in namespace " + leftover.Namespace
		}
		if dryRun {
			suffix = " (dry run)"
		} else if err := leftover.Undo(ctx); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", name, err))
			continue
		}
		_, err := fmt.Fprintf(out, "%s: %s%s\n", name, leftover.Undone, suffix)
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}
