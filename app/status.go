package app

import (
	"context"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/report"
)

func newStatusCommand(cluster *connection) *cobra.Command {
	r := &reportFlags{cluster: cluster, orShipped: true}
	var groupBy string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show load and balance by pool and zone, what could be saved, and what is moving or held",
		Long: `Show on one screen what is requested of each pool and zone, how many nodes packing would free,
what is moving, and which checks hold pods. It needs no installed Reseat.

` + reportHelp,
		Example: `  reseat status
  reseat status --group-by node.kubernetes.io/instance-type
  reseat status -f dump.json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return r.ask(cmd, func(ctx context.Context, in *report.Input) (answer, error) {
				r.readHistory(ctx, in, metav1.NamespaceAll)
				return report.Analyse(in).Status(ctx, groupBy)
			})
		},
	}
	addGroupBy(cmd, &groupBy)
	r.addFlags(cmd)
	return cmd
}
