package app

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/controller"
	"github.com/reseat/reseat/internal/engine"
	"github.com/reseat/reseat/internal/lease"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/server"
	"github.com/reseat/reseat/internal/steer"
)

const intervalFlag = "descheduling-interval"

// Upstream's flags that Reseat accepts and has no use for.
var (
	ignoredFlags = []string{
		"tls-sni-cert-key", "tls-curve-preferences", "cert-dir", "http2-max-streams-per-connection",
		"vmodule", "log-flush-frequency", "log-text-info-buffer-size", "log-json-info-buffer-size",
		"leader-elect-resource-lock",
	}
	ignoredSwitches = []string{
		"disable-http2-serving", "permit-address-sharing", "permit-port-sharing",
		"log-text-split-stream", "log-json-split-stream",
	}
)

// runFlags is the controller's command line.
type runFlags struct {
	cluster  *connection
	calledAs string

	configMap, ledger objectName
	policyFile        string
	dryRun, once      bool
	interval          time.Duration
	featureGates      []string

	leaderElect bool
	lease       lease.Options

	server         server.Options
	webhook        steer.Options
	tracing        traceFlags
	disableMetrics bool
	loggingFormat  string
	verbosity      int
}

func (f *runFlags) add(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.Var(&f.configMap, "configmap", "ConfigMap whose key policy.yaml holds the policy")
	flags.StringVar(&f.policyFile, "policy-config-file", "", "file that holds the policy")
	flags.BoolVar(&f.dryRun, "dry-run", false, "log what would be evicted, and write nothing to the cluster")
	flags.BoolVar(&f.once, "once", false, "exit when the paced evictions are done or cannot go on")
	flags.DurationVar(&f.interval, intervalFlag, 0, "time over which the policy's maxNoOfPodsToEvict caps count (default 5m); 0 means --once")
	flags.Var(&f.ledger, "ledger", `ConfigMap that keeps caps and back-offs over a restart (default: beside the policy's; "" for none)`)
	flags.StringSliceVar(&f.featureGates, "feature-gates", nil, "EvictionsInBackground=true counts migrations that others began")

	flags.StringVar(&f.loggingFormat, "logging-format", "json", "json, or text for people")
	flags.IntVarP(&f.verbosity, "v", "v", 0, "log level; debug lines start at 4")

	flags.BoolVar(&f.leaderElect, "leader-elect", false, "evict only while holding a Lease, so that a second replica can stand by")
	flags.StringVar(&f.lease.Namespace, "leader-elect-resource-namespace", "kube-system", "namespace of the Lease")
	flags.StringVar(&f.lease.Name, "leader-elect-resource-name", "descheduler", "name of the Lease")
	flags.DurationVar(&f.lease.Duration, "leader-elect-lease-duration", 137*time.Second, "how long a standby waits for a silent leader")
	flags.DurationVar(&f.lease.RenewDeadline, "leader-elect-renew-deadline", 107*time.Second, "how long a leader tries to renew before it stands down")
	flags.DurationVar(&f.lease.RetryPeriod, "leader-elect-retry-period", 26*time.Second, "time between attempts to take or renew the Lease")

	flags.StringVar(&f.server.BindAddress, "bind-address", "0.0.0.0", "address of /healthz, /readyz, /metrics and the webhook")
	flags.IntVar(&f.server.Port, "secure-port", 10258, "their HTTPS port; 0 turns them off")
	flags.BoolVar(&f.disableMetrics, "disable-metrics", false, "do not serve /metrics")
	flags.BoolVar(&f.server.HTTP2, "enable-http2", false, "serve HTTP/2 too")
	flags.StringVar(&f.server.CertFile, "tls-cert-file", "", "serving certificate (default: self-signed, in memory)")
	flags.StringVar(&f.server.KeyFile, "tls-private-key-file", "", "its private key")
	flags.StringVar(&f.server.MinTLSVersion, "tls-min-version", "", "lowest TLS version, such as VersionTLS13")
	flags.StringSliceVar(&f.server.CipherSuites, "tls-cipher-suites", nil, "TLS cipher suites")

	flags.IntVar(&f.webhook.Port, "webhook-port", 0, "HTTPS port of the webhook that moves.steer needs (default: that of --webhook-url, else none)")
	flags.StringVar(&f.webhook.URL, "webhook-url", "", "outside a cluster: the https `URL` at which the API server reaches that port; Reseat creates the webhook's configuration")
	flags.StringVar(&f.webhook.Configuration, "webhook-configuration", "reseat", "in a cluster: the installed MutatingWebhookConfiguration, whose CA bundle Reseat keeps")

	f.tracing.add(flags)

	flags.StringVar(&f.cluster.kubeconfig, "client-connection-kubeconfig", "", "the same as --kubeconfig")
	flags.Float32Var(&f.cluster.qps, "client-connection-qps", 0, fmt.Sprintf("requests a second to the API server (default %d)", defaultQPS))
	flags.IntVar(&f.cluster.burst, "client-connection-burst", 0, fmt.Sprintf("their burst (default %d)", defaultBurst))

	for _, name := range ignoredFlags {
		flags.String(name, "", "")
		flags.Lookup(name).Hidden = true
	}
	for _, name := range ignoredSwitches {
		flags.Bool(name, false, "")
		flags.Lookup(name).Hidden = true
	}
}

func (f *runFlags) options(flags *pflag.FlagSet, self types.NamespacedName) (controller.Options, error) {
	if (f.configMap.Name == "") == (f.policyFile == "") {
		return controller.Options{}, errors.New("name the policy with one of --configmap NAMESPACE/NAME and --policy-config-file FILE\nSee 'reseat --help'")
	}
	if f.interval < 0 {
		return controller.Options{}, fmt.Errorf("--%s must not be negative", intervalFlag)
	}
	webhook, err := f.webhookOptions(self)
	if err != nil {
		return controller.Options{}, err
	}
	background, err := backgroundGate(f.featureGates)
	// Upstream runs once when it has no interval, and its CronJob counts on that.
	once := f.once || (f.interval == 0 && (flags.Changed(intervalFlag) || f.calledAs == "descheduler"))
	options := controller.Options{
		Settings:  engine.Settings{Window: f.interval, Self: self, Background: background, UndatedIsOld: once},
		ConfigMap: f.configMap.NamespacedName, PolicyFile: f.policyFile, Ledger: f.ledger.NamespacedName,
		DryRun: f.dryRun, Once: once, Webhook: webhook,
	}
	switch {
	case flags.Changed("ledger"):
	case f.configMap.Name != "":
		options.Ledger = ledger.NameFor(f.configMap.NamespacedName)
	case self.Namespace != "":
		options.Ledger = ledger.NameFor(types.NamespacedName{Namespace: self.Namespace, Name: "reseat"})
	}
	if f.leaderElect && !f.dryRun { // a dry run must not keep the real one from leading
		options.Lease = &f.lease
	}
	return options, err
}

func (f *runFlags) webhookOptions(self types.NamespacedName) (steer.Options, error) {
	options := f.webhook
	options.BindAddress, options.Self = f.server.BindAddress, self
	if options.URL != "" {
		address, err := url.Parse(options.URL)
		if err != nil || address.Scheme != "https" || address.Hostname() == "" || address.User != nil || address.RawQuery+address.Fragment != "" {
			return options, fmt.Errorf("--webhook-url must be like https://HOST:PORT, not %q", options.URL)
		}
		port, _ := strconv.Atoi(cmp.Or(address.Port(), "443")) // Parse has checked that it is digits
		options.Port = cmp.Or(options.Port, port)
	}
	if options.Port < 0 || options.Port > math.MaxUint16 {
		return options, fmt.Errorf("the webhook's port must be from 1 to %d, not %d", math.MaxUint16, options.Port)
	}
	return options, nil
}

// backgroundGate reads upstream's feature gates, of which one does something.
func backgroundGate(gates []string) (bool, error) {
	const gate = "EvictionsInBackground"
	values := map[string]*bool{}
	for _, entry := range gates {
		name, text, _ := strings.Cut(strings.ReplaceAll(entry, " ", ""), "=")
		if !slices.Contains([]string{gate, "AllAlpha", "AllBeta"}, name) {
			return false, fmt.Errorf("--feature-gates: unknown gate %q; the only one is %s", name, gate)
		}
		value, err := strconv.ParseBool(text)
		if err != nil {
			return false, fmt.Errorf("--feature-gates: want %s=true or %s=false, not %q", name, name, entry)
		}
		values[name] = &value
	}
	return *cmp.Or(values[gate], values["AllAlpha"], new(false)), nil
}

func (f *runFlags) reportIgnored(flags *pflag.FlagSet, log *zap.Logger) {
	for _, name := range slices.Concat(ignoredFlags, ignoredSwitches) {
		if flags.Changed(name) {
			log.Warn("Flag has no effect", zap.String("flag", "--"+name))
		}
	}
	if f.leaderElect && f.dryRun {
		log.Warn("Flag has no effect", zap.String("flag", "--leader-elect"), zap.String("reason", "a dry run takes no Lease"))
	}
	if f.interval > 0 {
		log.Info("Reseat has no interval", zap.String("effect", fmt.Sprintf("--%s only sets the time over which caps count, %s", intervalFlag, f.interval)))
	}
}
