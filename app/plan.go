package app

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/ui"
	"github.com/reseat/reseat/internal/whatif"
)

type planCommand struct {
	reportFlags
	namespace, groupBy string
	scenario           whatif.Scenario
}

func newPlanCommand(cluster *connection) *cobra.Command {
	c := &planCommand{reportFlags: reportFlags{cluster: cluster}}
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what would be evicted, where it would go, and what is held",
		Long: `Show what Reseat would evict until the cluster comes to rest, where each replacement would
land, what is held and why, and each node's load before and after. With --fail, --drain or --add-nodes
it first plays out what Kubernetes would do then, and says whether everything fits.

` + reportHelp,
		Example: `  # Try a policy on your cluster before installing anything
  reseat plan --policy-config-file policy.yaml

  # See what the installed policy would do now
  reseat plan

  # Work on a dump, with no cluster
  kubectl get nodes,pods,namespaces,services,pdb,pvc,pv,storageclasses,csinodes,priorityclasses,deployments,replicasets,statefulsets,replicationcontrollers,daemonsets,jobs,cronjobs -A -o json > dump.json
  reseat plan -f dump.json --policy-config-file policy.yaml

  # Ask whether the cluster survives the loss of a zone
  reseat plan --fail topology.kubernetes.io/zone=eu-1a

  # Write the plan as one page, for a change request
  reseat plan --drain pool=old --add-nodes 3:worker-7 -o html > plan.html

  # List the pods that would go, for a script
  reseat plan -o json | jq -r '.evictions[].pod'`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.namespace, "namespace", "n", "", "show only the pods of this `NAMESPACE` (default: all)")
	flags.StringArrayVar(&c.scenario.Fail, "fail", nil, "suppose that these `NODES` are lost: a name or a label selector; repeatable")
	flags.StringArrayVar(&c.scenario.Drain, "drain", nil, "suppose that these `NODES` are drained: a name or a label selector; repeatable")
	flags.StringArrayVar(&c.scenario.Add, "add-nodes", nil, "suppose more nodes like one that exists, as `COUNT:NODE`; repeatable")
	complete(cmd, "namespace", c.completeNamespaces)
	complete(cmd, "add-nodes", cobra.NoFileCompletions)
	for _, name := range []string{"fail", "drain"} {
		complete(cmd, name, c.completeNodes)
	}
	c.addFlags(cmd, "html")
	addGroupBy(cmd, &c.groupBy)
	return cmd
}

func (c *planCommand) run(cmd *cobra.Command, _ []string) error {
	html := c.output == "html"
	switch {
	case html && c.namespace != "":
		return errors.New("-o html shows every namespace, so it cannot be used with -n; the page has a search")
	case !html && c.groupBy != "":
		return errors.New("--group-by is for -o html and for reseat status")
	}
	c.orShipped = !c.scenario.Empty()
	return c.ask(cmd, func(ctx context.Context, in *report.Input) (answer, error) {
		if html {
			c.readHistory(ctx, in, metav1.NamespaceAll)
		}
		analysis, err := report.Suppose(ctx, in, c.scenario)
		if err != nil {
			return nil, err
		}
		if html {
			return ui.NewFile(ctx, analysis, c.groupBy)
		}
		plan, err := analysis.Plan(ctx)
		if err == nil && c.namespace != "" {
			plan.Narrow(c.namespace)
		}
		return plan, err
	})
}
