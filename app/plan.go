package app

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/reseat/reseat/internal/report"
)

func newPlanCommand(cluster *connection) *cobra.Command {
	r := &reportFlags{cluster: cluster}
	var namespace string
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what would be evicted, where it would go, and what is held",
		Long: `Show what Reseat would evict until the cluster comes to rest, where each replacement would
land, what is held and why, and each node's load before and after.

` + reportHelp,
		Example: `  # Try a policy on your cluster before installing anything
  reseat plan --policy-config-file policy.yaml

  # See what the installed policy would do now
  reseat plan

  # Work on a dump, with no cluster
  kubectl get nodes,pods,namespaces,services,pdb,pvc,pv,storageclasses,csinodes,priorityclasses,deployments,replicasets,statefulsets,replicationcontrollers,daemonsets,jobs,cronjobs -A -o json > dump.json
  reseat plan -f dump.json --policy-config-file policy.yaml

  # List the pods that would go, for a script
  reseat plan -o json | jq -r '.evictions[].pod'`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return r.ask(cmd, func(ctx context.Context, in *report.Input) (answer, error) {
				plan, err := report.NewPlan(ctx, in)
				if err == nil && namespace != "" {
					plan.Narrow(namespace)
				}
				return plan, err
			})
		},
	}
	cmd.Flags().StringVarP(&namespace, "namespace", "n", "", "show only the pods of this `NAMESPACE` (default: all)")
	complete(cmd, "namespace", r.completeNamespaces)
	r.addFlags(cmd)
	return cmd
}
