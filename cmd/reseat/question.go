package main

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

const questionHelp = `It reads the cluster with your own credentials, or dumps with -f, and changes nothing.
With no policy flag it uses the installed ConfigMap. The exit code is 0, or 2 after an error;
with --exit-code it is 1 when there is something to evict.`

// question is the command line that plan and explain share.
type question struct {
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

func (q *question) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&q.dumps, "filename", "f", nil, "read this `FILE` from 'kubectl get -o yaml' or '-o json' and no cluster; repeatable; - is standard input")
	flags.StringVar(&q.policyFile, "policy-config-file", "", "`FILE` that holds the policy")
	flags.Var(&q.configMap, "configmap", "ConfigMap whose key policy.yaml holds the policy (default: the installed one)")
	flags.StringVarP(&q.output, "output", "o", "text", "`FORMAT`: text or json")
	flags.BoolVar(&q.all, "all", false, "do not shorten long lists in text")
	flags.BoolVar(&q.exitCode, "exit-code", false, "exit with 1 when there is something to evict")
	flags.StringVar(&q.at, "at", "", "the `TIME` to take for now, such as 2026-03-01T22:00:00Z")
	flags.Var(&q.ledger, "ledger", `ConfigMap with the controller's caps and back-offs (default: beside the policy's; "" for none)`)
	flags.DurationVar(&q.interval, intervalFlag, 0, "as the controller has it: the time over which caps count (default 5m)")
	flags.StringSliceVar(&q.featureGates, "feature-gates", nil, "as the controller has them, such as EvictionsInBackground=true")

	complete(cmd, "output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp))
	complete(cmd, "feature-gates", cobra.FixedCompletions([]string{"EvictionsInBackground=true", "EvictionsInBackground=false"}, cobra.ShellCompDirectiveNoFileComp))
	for _, name := range []string{"filename", "policy-config-file"} {
		complete(cmd, name, cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt))
	}
	for _, name := range []string{"configmap", "ledger", "at", intervalFlag} {
		complete(cmd, name, cobra.NoFileCompletions)
	}
}

func (q *question) check() error {
	stdin := slices.Index(q.dumps, "-")
	switch {
	case q.output != "text" && q.output != "json":
		return fmt.Errorf("--output must be text or json, not %q", q.output)
	case q.policyFile != "" && q.configMap.Name != "":
		return errors.New("name the policy with only one of --configmap and --policy-config-file")
	case q.interval < 0:
		return fmt.Errorf("--%s must not be negative", intervalFlag)
	case stdin >= 0 && slices.Contains(q.dumps[stdin+1:], "-"):
		return errors.New("standard input can be read only once")
	}
	return nil
}

func (q *question) read(cmd *cobra.Command, progress func(objects int)) (*report.Input, error) {
	background, err := backgroundGate(q.featureGates)
	if err != nil {
		return nil, err
	}
	at, err := time.Parse(time.RFC3339, q.at)
	if err != nil && q.at != "" {
		return nil, fmt.Errorf("--at must be a time such as 2026-03-01T22:00:00Z, not %q", q.at)
	}
	request := survey.Request{PolicyFile: q.policyFile, ConfigMap: q.configMap.NamespacedName, Progress: progress}
	if cmd.Flags().Changed("ledger") {
		request.Ledger = &q.ledger.NamespacedName
	}
	in, err := q.survey(cmd, request)
	if err != nil {
		return nil, err
	}
	if in.Now = at; q.at == "" {
		in.Now = time.Now()
	}
	in.Settings.Window, in.Settings.Background = q.interval, background
	return in, nil
}

func (q *question) survey(cmd *cobra.Command, request survey.Request) (*report.Input, error) {
	if len(q.dumps) > 0 {
		return survey.Dumps(cmd.Context(), q.dumps, cmd.InOrStdin(), request)
	}
	config, client, err := q.cluster.connect()
	if err != nil {
		return nil, fmt.Errorf("%w\nWith no cluster, read a dump: -f FILE", err)
	}
	return survey.Cluster(cmd.Context(), survey.Connection{Config: config, Client: client, Namespace: q.namespace()}, request)
}

// namespace is the kubeconfig context's. A dump needs no kubeconfig, so a fault in that is no error here.
func (q *question) namespace() string {
	if namespace, _, err := q.cluster.loader().Namespace(); err == nil && namespace != "" {
		return namespace
	}
	return "default"
}

// ask reads the input, has decide answer, and prints that.
func (q *question) ask(cmd *cobra.Command, decide func(context.Context, *report.Input) (answer, error)) error {
	if err := q.check(); err != nil {
		return err
	}
	status := showStatus(cmd.ErrOrStderr(), "Reading")
	defer status.stop()
	in, err := q.read(cmd, func(objects int) { status.set(fmt.Sprintf("Reading: %d objects", objects)) })
	if err != nil {
		return printable(err)
	}
	status.set(fmt.Sprintf("Rehearsing on %d nodes and %d pods", len(in.Cluster.Nodes()), in.Cluster.PodCount()))
	document, err := decide(cmd.Context(), in)
	if status.stop(); err != nil {
		return printable(err)
	}
	if q.output == "json" {
		err = report.WriteJSON(cmd.OutOrStdout(), document)
	} else {
		err = document.WriteText(cmd.OutOrStdout(), styleFor(cmd.OutOrStdout(), q.all))
	}
	for _, warning := range document.Caveats() { // last, where they are seen
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", policy.Printable(warning))
	}
	if err == nil && q.exitCode && document.Evicts() {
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
