package app

import (
	"context"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/controller"
	"github.com/reseat/reseat/internal/server"
	"github.com/reseat/reseat/internal/telemetry"
)

func newRunCommand(cluster *connection, calledAs string) *cobra.Command {
	flags := &runFlags{cluster: cluster, calledAs: calledAs}
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the controller until it is stopped",
		Long: `Run the controller until it is stopped. An edit to the policy takes effect at once.

The flags of kubernetes-sigs/descheduler are all accepted; one that has no effect says so in the log.`,
		Example: `  # In a cluster, with the policy in a ConfigMap
  reseat run --configmap reseat/reseat-policy

  # From a workstation, to watch what it would do
  reseat run --policy-config-file policy.yaml --dry-run --logging-format text --secure-port 0

  # One pass, as a Job
  reseat run --policy-config-file policy.yaml --once`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := flags.options(cmd.Flags(), ownPod())
			if err != nil {
				return err
			}
			log, err := telemetry.NewLogger(flags.loggingFormat, flags.verbosity, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			options.Log = log
			log.Info("Starting", zap.Bool("dryRun", options.DryRun), zap.String("version", currentVersion()), zap.Bool("once", options.Once))
			flags.reportIgnored(cmd.Flags(), log)
			if err := run(cmd.Context(), flags, options); err != nil {
				log.Error("Cannot run", zap.Error(err))
				return exitError{code: 1}
			}
			log.Info("Stopped")
			return nil
		},
	}
	flags.add(cmd.Flags())
	return cmd
}

// gcPercent is half of Go's default. Most of the heap is the model, which lives on, so the default would keep as much again for garbage.
const gcPercent = 50

func run(ctx context.Context, flags *runFlags, options controller.Options) error {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	var err error
	if options.Config, options.Client, err = flags.cluster.connect(); err != nil {
		return err
	}
	options.Metrics = telemetry.NewMetrics(currentVersion())
	stopTracing, err := flags.tracing.start(ctx, &options)
	if err != nil {
		return err
	}
	defer stopTracing()
	c := controller.New(options)

	group, ctx := errgroup.WithContext(ctx)
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	if flags.server.Port != 0 {
		probes := server.Probes{Healthy: c.Healthy, Ready: c.Ready}
		if !flags.disableMetrics {
			probes.Metrics = c.MetricsHandler()
		}
		s, err := server.Listen(flags.server, probes, options.Log)
		if err != nil {
			return err
		}
		group.Go(func() error { return s.Run(serving) })
	}
	group.Go(func() error {
		defer stopServing()
		return c.Run(ctx)
	})
	return group.Wait()
}

// ownPod names Reseat's pod. Outside one, the namespace is empty.
func ownPod() types.NamespacedName {
	self := types.NamespacedName{Namespace: os.Getenv("POD_NAMESPACE"), Name: os.Getenv("POD_NAME")}
	// Upstream's manifests set neither variable.
	if self.Name == "" {
		self.Name, _ = os.Hostname()
	}
	if self.Namespace == "" && os.Getenv("KUBERNETES_SERVICE_HOST") != "" {
		namespace, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
		self.Namespace = strings.TrimSpace(string(namespace))
	}
	return self
}
