package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/report"
)

// The exit codes of move and drain, beside 0 and the 2 of an error.
const (
	exitNotMoved    = 1
	exitTimedOut    = 3
	exitInterrupted = 130
)

const requestHelp = `It needs a running controller, whose checks all apply. Ctrl-C and --timeout stop the waiting, not the work.
The exit code is 0 when all is done, 1 when a pod is refused, 2 after an error, 3 after --timeout and 130 after Ctrl-C.`

// podMoveFlags is the command line that move, drain, approve and history share. Each adds the flags that it has.
type podMoveFlags struct {
	// reportFlags has the cluster and the output, and serves --dry-run and the completions.
	reportFlags
	namespace      string
	allNamespaces  bool
	selectorText   string
	dryRun         bool
	timeout        time.Duration
	losesLocalData bool

	selector labels.Selector
	client   kubernetes.Interface
	api      podmove.Client
}

func newPodMoveFlags(cluster *connection) *podMoveFlags {
	return &podMoveFlags{reportFlags: reportFlags{cluster: cluster, formats: []string{"text", "json"}}}
}

// addCommon adds -o, and -l for these objects.
func (f *podMoveFlags) addCommon(cmd *cobra.Command, selected string) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&f.selectorText, "selector", "l", "", "label `SELECTOR` of the "+selected)
	flags.StringVarP(&f.output, "output", "o", "text", "`FORMAT`: text, or json for the PodMoves")
	complete(cmd, "selector", cobra.NoFileCompletions)
	complete(cmd, "output", cobra.FixedCompletions(f.formats, cobra.ShellCompDirectiveNoFileComp))
}

func (f *podMoveFlags) addNamespaces(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", "the `NAMESPACE` (default: the kubeconfig context's)")
	cmd.Flags().BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "look in all namespaces")
	complete(cmd, "namespace", f.completeNamespaces)
}

func (f *podMoveFlags) addRequest(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.losesLocalData, "delete-emptydir-data", false, "also move pods with local storage, whose data is then lost")
	flags.DurationVar(&f.timeout, "timeout", 0, "how long to wait (default: until it is done)")
	f.addDryRun(cmd, "say what would happen, and change nothing; it reads the cluster as plan does")
	flags.Var(&f.configMap, "configmap", "for --dry-run: the ConfigMap that holds the policy (default: the installed one)")
	flags.StringVar(&f.policyFile, "policy-config-file", "", "for --dry-run: the `FILE` that holds the policy")
	complete(cmd, "timeout", cobra.NoFileCompletions)
}

// addDryRun also takes kubectl's values.
func (f *podMoveFlags) addDryRun(cmd *cobra.Command, usage string) {
	cmd.Flags().BoolFunc("dry-run", usage, func(value string) error {
		if f.dryRun = slices.Contains([]string{"true", "client", "server"}, value); !f.dryRun && value != "false" && value != "none" {
			return errors.New("want true, client or server, or false or none")
		}
		return nil
	})
}

// run checks the flags and connects before it calls the command's own work.
func (f *podMoveFlags) run(work func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if err = f.check(); err != nil {
			return err
		}
		switch {
		case f.timeout < 0:
			return errors.New("--timeout must not be negative")
		case !f.dryRun && f.policyFile+f.configMap.Name != "":
			return errors.New("a policy can be named only with --dry-run; the controller goes by its own")
		case cmd.Flags().Changed("selector") && f.selectorText == "": // as from a variable that is unset
			return errors.New("--selector is empty, which would match everything")
		}
		if f.selector, err = labels.Parse(f.selectorText); err != nil {
			return fmt.Errorf("--selector: %w", err)
		}
		var config *rest.Config
		if config, f.client, err = f.cluster.connect(); err != nil {
			return err
		}
		if f.api, err = podmove.NewClient(config); err != nil {
			return err
		}
		if err = work(cmd, args); err == nil || errors.As(err, new(exitError)) {
			return err
		}
		return printable(err)
	}
}

// scope is the namespace to look in; empty for all.
func (f *podMoveFlags) scope() string {
	if f.allNamespaces {
		return ""
	}
	return cmp.Or(f.namespace, f.reportFlags.namespace())
}

func (f *podMoveFlags) describeScope() string {
	if f.allNamespaces {
		return "any namespace"
	}
	return "namespace " + f.scope()
}

// say writes a line for people. With -o json those go to standard error.
func (f *podMoveFlags) say(cmd *cobra.Command, format string, args ...any) {
	out := cmd.OutOrStdout()
	if f.output == "json" {
		out = cmd.ErrOrStderr()
	}
	note(out, format, args...)
}

func note(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, policy.Printable(fmt.Sprintf(format, args...)))
}

// finish writes the JSON, if that was asked for, and returns the exit code as an error.
func (f *podMoveFlags) finish(cmd *cobra.Command, moves []*podmove.PodMove, single bool, code int) (err error) {
	switch {
	case f.output != "json":
	case single && len(moves) == 1:
		err = report.WriteJSON(cmd.OutOrStdout(), moves[0].Typed())
	default:
		err = report.WriteJSON(cmd.OutOrStdout(), podmove.ListOf(moves))
	}
	if err == nil && code != 0 {
		return exitError{code}
	}
	return err
}

// foresee is --dry-run.
func (f *podMoveFlags) foresee(cmd *cobra.Command, requests report.Requests, single bool) error {
	in, err := f.read(cmd, nil)
	if err != nil {
		return err
	}
	moves, err := report.Foresee(cmd.Context(), in, requests)
	if err != nil {
		return err
	}
	code := 0
	for _, m := range moves {
		if f.say(cmd, "%s/%s: %s (dry run)", m.Namespace, m.Spec.Pod, report.Foreseen(m)); m.Status.Phase == decision.PhaseHeld || m.Status.Phase == decision.PhaseFailed {
			code = exitNotMoved
		}
	}
	if len(moves) == 0 {
		f.say(cmd, "No pod would move (dry run).")
	}
	for _, warning := range in.Warnings {
		note(cmd.ErrOrStderr(), "warning: %s", warning)
	}
	return f.finish(cmd, moves, single, code)
}

// lasting is for what has to be undone even after Ctrl-C.
func lasting(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
}
