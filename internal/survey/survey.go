// Package survey gathers what a report needs, from a cluster or from dumps: the
// objects, the policy and the ledger. It only ever reads.
package survey

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/controller"
	"github.com/reseat/reseat/internal/dump"
	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/usage"
	"github.com/reseat/reseat/watch"
)

// Request says where the policy and the ledger are.
type Request struct {
	// With neither PolicyFile nor ConfigMap, the installed ConfigMap is looked for.
	PolicyFile string
	ConfigMap  types.NamespacedName
	// OrShipped takes the chart's policy where none is installed.
	OrShipped bool
	// Ledger is nil for the one beside the policy's ConfigMap, and empty for none.
	Ledger *types.NamespacedName
	// Progress, if not nil, hears the number of objects so far.
	Progress func(objects int)
}

// Connection is the user's own way to a cluster.
type Connection struct {
	Config *rest.Config
	Client kubernetes.Interface
	// Namespace is the context's.
	Namespace string
}

// survey is an Input in the making.
type survey struct {
	Request
	report.Input
	configMaps configMaps
	// installed is the policy's ConfigMap; it is nil for a file.
	installed *corev1.ConfigMap
	// file returns PolicyFile's text once that has been read.
	file func() ([]byte, error)
}

func (s *survey) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(s.Warnings, warning) {
		s.Warnings = append(s.Warnings, warning)
	}
}

// Dumps reads files, where "-" is stdin, and reaches no server.
func Dumps(ctx context.Context, paths []string, stdin io.Reader, request Request) (*report.Input, error) {
	s := &survey{Request: request}
	// A policy that is in the dump is known only afterwards. If it has expressions, the dump is read again.
	source := &dump.Source{Paths: paths, Stdin: stdin, Progress: request.Progress, Again: request.PolicyFile == ""}
	defer source.Close()
	contents, err := source.Read(ctx, s.expressionsInFile())
	if err != nil {
		return nil, err
	}
	names := slices.Clone(paths)
	if i := slices.Index(names, "-"); i >= 0 {
		names[i] = "standard input"
	}
	s.NoHistory = "A dump has no history."
	s.configMaps, s.ClusterFrom = dumped(contents.ConfigMaps), strings.Join(names, ", ")
	if err := s.readPolicyAndLedger(ctx); err != nil {
		return nil, err
	}
	if source.Again && len(s.Policy.Expressions) > 0 {
		if contents, err = source.Read(ctx, s.Policy.Expressions); err != nil {
			return nil, err
		}
	}
	s.Cluster, s.Warnings = contents.Cluster, append(contents.Warnings, s.Warnings...)
	for _, source := range s.Policy.UsageSources() {
		if source != cluster.MetricsAPI {
			s.warn("a dump has no Prometheus samples, so no node is judged by the query %q", source)
		} else if cluster.Find[*cluster.Usage](s.Cluster, cluster.KindUsage, "", string(source)) == nil {
			s.warn("the dump has no usage metrics, so no node is judged by them; add nodes.metrics.k8s.io and pods.metrics.k8s.io")
		}
	}
	s.findSelf()
	return &s.Input, nil
}

func onCluster(connection Connection, request Request) *survey {
	s := &survey{Request: request, configMaps: live{connection.Client, connection.Namespace}}
	s.ClusterFrom = connection.Config.Host
	return s
}

// Cluster reads a live cluster. The policy comes first, so that its faults cost no long load.
func Cluster(ctx context.Context, connection Connection, request Request) (*report.Input, error) {
	s := onCluster(connection, request)
	err := s.readPolicyAndLedger(ctx)
	if err != nil {
		return nil, err
	}
	log := zap.New(warningCore{warn: func(warning string) { s.warn("%s", warning) }})
	if s.Cluster, err = watch.SnapshotWith(ctx, connection.Client, log, s.Policy.Expressions, request.Progress); err != nil {
		return nil, err
	}
	for _, samples := range usage.Read(ctx, connection.Config, s.usageConfig(), log) {
		s.Cluster.Apply(samples, time.Time{})
	}
	s.findSelf()
	return &s.Input, nil
}

// usageConfig keeps Prometheus for a policy that the user has named. Whoever may make a ConfigMap can make
// one that is found, and it must not have a Secret read with the user's permissions and sent to its address.
func (s *survey) usageConfig() usage.Config {
	config := controller.UsageOf(s.Policy)
	prometheus := func(source cluster.UsageSource) bool { return source != cluster.MetricsAPI }
	if s.installed != nil && s.ConfigMap.Name == "" && slices.ContainsFunc(config.Sources, prometheus) {
		config.Sources = slices.DeleteFunc(config.Sources, prometheus)
		s.warn("Prometheus is not queried for a policy that you did not name, so no node is judged by it; to allow that, pass --configmap %s", nameOf(s.installed))
	}
	return config
}

// findSelf spares the controller's pod, as the controller does. Of several replicas, the leader is not known.
func (s *survey) findSelf() {
	if s.installed == nil {
		return
	}
	var found []types.NamespacedName
	for pod := range s.Cluster.Pods() {
		if pod.Namespace == s.installed.Namespace && pod.Labels.Get(nameLabel) == "reseat" && pod.Live() {
			found = append(found, types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name})
		}
	}
	if len(found) == 1 {
		s.Settings.Self = found[0]
	}
}
