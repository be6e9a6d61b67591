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

// reportFlags is the command line that plan, explain, status and ui share.
type reportFlags struct {
	cluster *connection

	dumps             []string
	policyFile        string
	configMap, ledger objectName
	at                string
	interval          time.Duration
	featureGates      []string

	// orShipped takes the chart's policy where none is installed.
	orShipped bool

	output        string
	formats       []string
	all, exitCode bool
}

// answer is a document of package report.
type answer interface {
	WriteText(io.Writer, report.Style) error
	Evicts() bool
	Caveats() []string
}

// addFlags is for a command that writes text, JSON and any further formats.
func (r *reportFlags) addFlags(cmd *cobra.Command, formats ...string) {
	r.addInputFlags(cmd)
	r.formats = append([]string{"text", "json"}, formats...)
	flags := cmd.Flags()
	flags.StringVarP(&r.output, "output", "o", "text", "`FORMAT`: "+r.formatNames())
	flags.BoolVar(&r.all, "all", false, "do not shorten long lists in text")
	flags.BoolVar(&r.exitCode, "exit-code", false, "exit with 1 when there is something to evict")
	complete(cmd, "output", cobra.FixedCompletions(r.formats, cobra.ShellCompDirectiveNoFileComp))
}

func (r *reportFlags) formatNames() string {
	last := len(r.formats) - 1
	return strings.Join(r.formats[:last], ", ") + " or " + r.formats[last]
}

func (r *reportFlags) addInputFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVarP(&r.dumps, "filename", "f", nil, "read this `FILE` from 'kubectl get -o yaml' or '-o json' and no cluster; repeatable; - is standard input")
	flags.StringVar(&r.policyFile, "policy-config-file", "", "`FILE` that holds the policy")
	flags.Var(&r.configMap, "configmap", "ConfigMap whose key policy.yaml holds the policy (default: the installed one)")
	flags.StringVar(&r.at, "at", "", "the `TIME` to take for now, such as 2026-03-01T22:00:00Z")
	flags.Var(&r.ledger, "ledger", `ConfigMap with the controller's caps and back-offs (default: beside the policy's; "" for none)`)
	flags.DurationVar(&r.interval, intervalFlag, 0, "as the controller has it: the time over which caps count (default 5m)")
	flags.StringSliceVar(&r.featureGates, "feature-gates", nil, "as the controller has them, such as EvictionsInBackground=true")

	complete(cmd, "feature-gates", cobra.FixedCompletions([]string{"EvictionsInBackground=true", "EvictionsInBackground=false"}, cobra.ShellCompDirectiveNoFileComp))
	for _, name := range []string{"filename", "policy-config-file"} {
		complete(cmd, name, cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt))
	}
	for _, name := range []string{"configmap", "ledger", "at", intervalFlag} {
		complete(cmd, name, cobra.NoFileCompletions)
	}
}

func addGroupBy(cmd *cobra.Command, label *string) {
	cmd.Flags().StringVar(label, "group-by", "", "the node `LABEL` that names a pool (default: Karpenter's, EKS's, GKE's or AKS's)")
	complete(cmd, "group-by", cobra.NoFileCompletions)
}

func (r *reportFlags) check() error {
	stdin := slices.Index(r.dumps, "-")
	switch {
	case r.formats != nil && !slices.Contains(r.formats, r.output):
		return fmt.Errorf("--output must be %s, not %q", r.formatNames(), r.output)
	case r.policyFile != "" && r.configMap.Name != "":
		return errors.New("name the policy with only one of --configmap and --policy-config-file")
	case r.interval < 0:
		return fmt.Errorf("--%s must not be negative", intervalFlag)
	case stdin >= 0 && slices.Contains(r.dumps[stdin+1:], "-"):
		return errors.New("standard input can be read only once")
	}
	return nil
}

// request also returns what gives an Input its time and the controller's settings.
func (r *reportFlags) request(cmd *cobra.Command) (request survey.Request, finish func(*report.Input) *report.Input, _ error) {
	background, err := backgroundGate(r.featureGates)
	if err != nil {
		return request, nil, err
	}
	at, err := time.Parse(time.RFC3339, r.at)
	if err != nil && r.at != "" {
		return request, nil, fmt.Errorf("--at must be a time such as 2026-03-01T22:00:00Z, not %q", r.at)
	}
	request = survey.Request{PolicyFile: r.policyFile, ConfigMap: r.configMap.NamespacedName, OrShipped: r.orShipped}
	if cmd.Flags().Changed("ledger") {
		request.Ledger = &r.ledger.NamespacedName
	}
	return request, func(in *report.Input) *report.Input {
		if in.Now = at; r.at == "" {
			in.Now = time.Now()
		}
		in.Settings.Window, in.Settings.Background = r.interval, background
		return in
	}, nil
}

func (r *reportFlags) read(cmd *cobra.Command, progress func(objects int)) (*report.Input, error) {
	request, finish, err := r.request(cmd)
	if err != nil {
		return nil, err
	}
	request.Progress = progress
	in, err := r.survey(cmd, request)
	if err != nil {
		return nil, err
	}
	return finish(in), nil
}

func (r *reportFlags) survey(cmd *cobra.Command, request survey.Request) (*report.Input, error) {
	if len(r.dumps) > 0 {
		return survey.Dumps(cmd.Context(), r.dumps, cmd.InOrStdin(), request)
	}
	connection, err := r.connect()
	if err != nil {
		return nil, err
	}
	return survey.Cluster(cmd.Context(), connection, request)
}

func (r *reportFlags) connect() (survey.Connection, error) {
	config, client, err := r.cluster.connect()
	if err != nil {
		return survey.Connection{}, fmt.Errorf("%w\nWith no cluster, read a dump: -f FILE", err)
	}
	return survey.Connection{Config: config, Client: client, Namespace: r.namespace()}, nil
}

// readHistory takes no namespace for all.
func (r *reportFlags) readHistory(ctx context.Context, in *report.Input, namespace string) {
	if len(r.dumps) > 0 {
		return
	}
	if api, err := r.cluster.podMoves(); err == nil { // the same connection has just been read
		survey.ReadHistory(ctx, api, namespace, in)
	}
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
	in, err := r.read(cmd, status.reading)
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
