package app

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/survey"
	"github.com/reseat/reseat/internal/ui"
)

// defaultListen has a fixed port, so that a bookmark of a view goes on working.
const defaultListen = "127.0.0.1:7328"

type uiCommand struct {
	reportFlags
	listen, groupBy string
}

func newUICommand(cluster *connection) *cobra.Command {
	c := &uiCommand{reportFlags: reportFlags{cluster: cluster, orShipped: true}}
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Serve a page with the cluster and the plan drawn on it",
		Long: `Serve a page on this machine: a map of the nodes with each planned move, explanations, what is held,
the history, and what-ifs. It follows the cluster with your own credentials, or shows dumps with -f,
and changes nothing. It needs no installed Reseat, and runs until you stop it.`,
		Example: `  reseat ui
  reseat ui -f dump.json --policy-config-file policy.yaml`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := c.serve(cmd); err != nil && cmd.Context().Err() == nil {
				return printable(err)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&c.listen, "listen", defaultListen, "the loopback `ADDRESS` of the page; port 0 takes a free one")
	complete(cmd, "listen", cobra.NoFileCompletions)
	addGroupBy(cmd, &c.groupBy)
	c.addInputFlags(cmd)
	return cmd
}

func (c *uiCommand) serve(cmd *cobra.Command) error {
	if err := c.check(); err != nil {
		return err
	}
	listener, err := ui.Listen(c.listen)
	if errors.Is(err, syscall.EADDRINUSE) && !cmd.Flags().Changed("listen") {
		listener, err = ui.Listen("127.0.0.1:0")
	}
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer listener.Close()
	status := showStatus(cmd.ErrOrStderr(), "Reading")
	defer status.stop()
	source, err := c.source(cmd, status)
	if err != nil {
		return err
	}
	status.set("Making the plan")
	server, err := ui.NewServer(cmd.Context(), source, c.groupBy)
	if status.stop(); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "The page is at http://%s/\n", listener.Addr())
	return server.Serve(cmd.Context(), listener)
}

func (c *uiCommand) source(cmd *cobra.Command, status *status) (ui.Source, error) {
	if len(c.dumps) > 0 {
		in, err := c.read(cmd, status.reading)
		return ui.Source{Snapshot: func(context.Context) *report.Input {
			snapshot := *in
			snapshot.Cluster = in.Cluster.Clone()
			return &snapshot
		}}, err
	}
	request, finish, err := c.request(cmd)
	if err != nil {
		return ui.Source{}, err
	}
	connection, err := c.connect()
	if err != nil {
		return ui.Source{}, err
	}
	// The page tells of a lost connection, so client-go need not.
	follower, err := survey.Follow(klog.NewContext(cmd.Context(), logr.Discard()), connection, request)
	if err != nil {
		return ui.Source{}, err
	}
	return ui.Source{Snapshot: func(ctx context.Context) *report.Input { return finish(follower.Snapshot(ctx)) }, State: follower.State}, nil
}
