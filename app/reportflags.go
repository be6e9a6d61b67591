package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/survey"
)

// exitWouldEvict is the code that --exit-code asks for.
const exitWouldEvict = 1

const reportHelp = `It reads the cluster with your own credentials, or dumps with -f, and changes nothing.
With no policy flag it uses the installed ConfigMap. The exit code is 0, or 2 after an error;
with --exit-code it is 1 when there is something to evict.`

// reportFlags is the command line that plan and explain share.
type reportFlags struct {
	cluster *connection

	dumps             []string
	policyFile        string
	configMap, ledger objectName
	at                string
	interval          time.Duration
	featureGates      []string

	output        string
	all, exitCode bool
}

// answer is a document of package report.
type answer interface {
	WriteText(io.Writer, report.Style) error
	Evicts() bool
	Caveats() []string
}

func (r *reportFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&r.dumps, "filename", "f", nil, "read this `FILE` from 'kubectl get -o yaml' or '-o json' and no cluster; repeatable; - is standard input")
	flags.StringVar(&r.policyFile, "policy-config-file", "", "`FILE` that holds the policy")
	flags.Var(&r.configMap, "configmap", "ConfigMap whose key policy.yaml holds the policy (default: the installed one)")
	flags.StringVarP(&r.output, "output", "o", "text", "`FORMAT`: text or json")
	flags.BoolVar(&r.all, "all", false, "do not shorten long lists in text")
	flags.BoolVar(&r.exitCode, "exit-code", false, "exit with 1 when there is something to evict")
	flags.StringVar(&r.at, "at", "", "the `TIME` to take for now, such as 2026-03-01T22:00:00Z")
	flags.Var(&r.ledger, "ledger", `ConfigMap with the controller's caps and back-offs (default: beside the policy's; "" for none)`)
	flags.DurationVar(&r.interval, intervalFlag, 0, "as the controller has it: the time over which caps count (default 5m)")
	flags.StringSliceVar(&r.featureGates, "feature-gates", nil, "as the controller has them, such as EvictionsInBackground=true")

	complete(cmd, "output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	complete(cmd, "feature-gates", cobra.FixedCompletions([]string{"EvictionsInBackground=true", "EvictionsInBackground=false"}, cobra.ShellCompDirectiveNoFileComp))
	for _, name := range []string{"filename", "policy-config-file"} {
		complete(cmd, name, cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt))
	}
	for _, name := range []string{"configmap", "ledger", "at", intervalFlag} {
		complete(cmd, name, cobra.NoFileCompletions)
	}
}

func (r *reportFlags) check() error {
	stdin := slices.Index(r.dumps, "-")
	switch {
	case r.output != "text" && r.output != "json":
		return fmt.Errorf("--output must be text or json, not %q", r.output)
	case r.policyFile != "" && r.configMap.Name != "":
		return errors.New("name the policy with only one of --configmap and --policy-config-file")
	case r.interval < 0:
		return fmt.Errorf("--%s must not be negative", intervalFlag)
	case stdin >= 0 && slices.Contains(r.dumps[stdin+1:], "-"):
		return errors.New("standard input can be read only once")
	}
	return nil
}

func (r *reportFlags) read(cmd *cobra.Command, progress func(objects int)) (*report.Input, error) {
	background, err := backgroundGate(r.featureGates)
	if err != nil {
		return nil, err
	}
	at, err := time.Parse(time.RFC3339, r.at)
	if err != nil && r.at != "" {
		return nil, fmt.Errorf("--at must be a time such as 2026-03-01T22:00:00Z, not %q", r.at)
	}
	request := survey.Request{PolicyFile: r.policyFile, ConfigMap: r.configMap.NamespacedName, Progress: progress}
	if cmd.Flags().Changed("ledger") {
		request.Ledger = &r.ledger.NamespacedName
	}
	in, err := r.survey(cmd, request)
	if err != nil {
		return nil, err
	}
	if in.Now = at; r.at == "" {
		in.Now = time.Now()
	}
	in.Settings.Window, in.Settings.Background = r.interval, background
	return in, nil
}

func (r *reportFlags) survey(cmd *cobra.Command, request survey.Request) (*report.Input, error) {
	if len(r.dumps) > 0 {
		return survey.Dumps(cmd.Context(), r.dumps, cmd.InOrStdin(), request)
	}
	config, client, err := r.cluster.connect()
	if err != nil {
		return nil, fmt.Errorf("%w\nWith no cluster, read a dump: -f FILE", err)
	}
	return survey.Cluster(cmd.Context(), survey.Connection{Config: config, Client: client, Namespace: r.namespace()}, request)
}

// namespace is the kubeconfig context's. A dump needs no kubeconfig, so a fault in that is no error here.
func (r *reportFlags) namespace() string {
	if namespace, _, err := r.cluster.loader().Namespace(); err == nil && namespace != "" {
		return namespace
	}
	return "default"
}

// ask reads the input, has decide answer, and prints that.
func (r *reportFlags) ask(cmd *cobra.Command, decide func(context.Context, *report.Input) (answer, error)) error {
	if err := r.check(); err != nil {
		return err
	}
	status := showStatus(cmd.ErrOrStderr(), "Reading")
	defer status.stop()
	in, err := r.read(cmd, func(objects int) { status.set(fmt.Sprintf("Reading: %d objects", objects)) })
	if err != nil {
		return printable(err)
	}
	status.set(fmt.Sprintf("Simulating on %d nodes and %d pods", len(in.Cluster.Nodes()), in.Cluster.PodCount()))
	document, err := decide(cmd.Context(), in)
	if status.stop(); err != nil {
		return printable(err)
	}
	if r.output == "json" {
		err = report.WriteJSON(cmd.OutOrStdout(), document)
	} else {
		err = document.WriteText(cmd.OutOrStdout(), styleFor(cmd.OutOrStdout(), r.all))
	}
	for _, warning := range document.Caveats() { // last, where they are seen
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", policy.Printable(warning))
	}
	if err == nil && r.exitCode && document.Evicts() {
		return exitError{code: exitWouldEvict}
	}
	return err
}

// printable keeps an error's lines, and escapes what the cluster's data may have put in them.
func printable(err error) error {
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = policy.Printable(line)
	}
	return errors.New(strings.Join(lines, "\n"))
}
