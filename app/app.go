// Package app is the reseat command. A program that registers strategies with package framework calls Main to get all of it.
package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Options is what a program may set.
type Options struct {
	// Version is what "reseat version" and the first log line show. Empty means the main module's.
	Version string
}

// Main runs the command line in os.Args. After an error it exits with that error's code.
func Main(options Options) {
	version = options.Version
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	root := newRootCommand(filepath.Base(os.Args[0]))
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		if onlyReads(cmd) {
			// No context ends a read of standard input, the opening of a named pipe, or a library's decoder.
			context.AfterFunc(ctx, func() { time.AfterFunc(interruptGrace, func() { os.Exit(exitInterrupted) }) })
		}
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && ctx.Err() != nil && onlyReads(cmd) {
		os.Exit(exitInterrupted)
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		os.Exit(exit.code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "reseat:", err)
		os.Exit(2)
	}
}

// interruptGrace is how long a command that only reads has to end by itself after a signal.
const interruptGrace = 500 * time.Millisecond

// onlyReads reports whether a command can be ended at any moment, with nothing left half done.
func onlyReads(cmd *cobra.Command) bool {
	for cmd.HasParent() && cmd.Parent().HasParent() {
		cmd = cmd.Parent()
	}
	return slices.Contains([]string{"plan", "explain", "status", "history", "ui", "validate", cobra.ShellCompRequestCmd}, cmd.Name())
}

// The names under which kubectl looks for a plugin, and for its completions.
const (
	kubectlPlugin     = "kubectl-reseat"
	kubectlCompletion = "kubectl_complete-reseat"
)

// newRootCommand returns the command line. calledAs is the binary's name.
func newRootCommand(calledAs string) *cobra.Command {
	cluster := &connection{}
	root := newRunCommand(cluster, calledAs)
	root.Use = "reseat"
	root.Short = "An event-driven Kubernetes descheduler"
	root.Long = `Reseat evicts pods when the cluster changes, only where that helps, and says why.
With no command it runs the controller, as "reseat run" does.`
	root.Example = `  # See what Reseat would do, without changing anything
  reseat plan --policy-config-file policy.yaml

  # Ask why a pod stays where it is
  reseat explain pod web-7d4b9-x2k8p -n shop

  # Run the controller
  reseat --configmap reseat/reseat-policy`
	// "reseat run --help" lists these; here they would bury the commands.
	root.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
	})
	root.SetGlobalNormalizationFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	cluster.addFlags(root.PersistentFlags())
	root.Args = nil // lets cobra suggest the nearest command
	root.AddCommand(
		newRunCommand(cluster, calledAs), newPlanCommand(cluster), newExplainCommand(cluster), newValidateCommand(), newCleanupCommand(cluster), newVersionCommand(),
		newMoveCommand(cluster), newDrainCommand(cluster), newApproveCommand(cluster), newHistoryCommand(cluster), newStatusCommand(cluster), newUICommand(cluster),
	)
	if calledAs == kubectlPlugin || calledAs == kubectlCompletion {
		// Nobody who types a bare "kubectl reseat" means to start a controller.
		root.Annotations, root.RunE = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl reseat"}, nil
		root.Long, _, _ = strings.Cut(root.Long, "\n")
		root.Example, _, _ = strings.Cut(root.Example, "\n\n  # Run the controller")
	}
	if calledAs == kubectlCompletion {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	return root
}
