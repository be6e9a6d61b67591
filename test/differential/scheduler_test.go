package differential

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	model "github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/test/cluster"
)

// profile is a scheduler profile and the Config that mirrors it.
type profile struct {
	name   string
	config placement.Config
}

var profiles = []profile{
	{name: corev1.DefaultSchedulerName},
	{name: "packing", config: placement.Config{MostAllocated: true, DefaultConstraints: []model.Spread{
		model.NewSpread(&corev1.TopologySpreadConstraint{TopologyKey: zoneKey, MaxSkew: 2, WhenUnsatisfiable: corev1.DoNotSchedule}),
		model.NewSpread(&corev1.TopologySpreadConstraint{TopologyKey: rackKey, MaxSkew: 1, WhenUnsatisfiable: corev1.ScheduleAnyway}),
	}}},
}

const schedulerConfig = `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 2000, burst: 4000}
leaderElection: {leaderElect: false}
profiles:
- schedulerName: default-scheduler
- schedulerName: packing
  pluginConfig:
  - name: NodeResourcesFit
    args: {scoringStrategy: {type: MostAllocated}}
  - name: PodTopologySpread
    args:
      defaultingType: List
      defaultConstraints:
      - {topologyKey: topology.kubernetes.io/zone, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}
      - {topologyKey: example.com/rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
`

// scheduler is a kube-scheduler that logs each plugin's score for each feasible node.
type scheduler struct{ *cluster.Reseat }

// startScheduler is called once the cluster is built. A scheduler fills its caches before it places a pod, and afterwards
// only its own bindings change them, so it and the model see the same cluster.
func startScheduler(t *testing.T, c *cluster.Cluster, flags ...string) scheduler {
	binary, err := cluster.Binary("kube-scheduler")
	must(t, err)
	config := filepath.Join(t.TempDir(), "scheduler.yaml")
	must(t, os.WriteFile(config, fmt.Appendf(nil, schedulerConfig, c.Kubeconfig), 0o600))
	process, err := c.StartReseat(cluster.ReseatOptions{Binary: binary, Args: append(flags, "--config="+config, "--secure-port=0", "--vmodule=schedule_one=10")})
	must(t, err)
	return scheduler{process}
}

// answer is what the scheduler made of a pod.
type answer struct {
	// node is empty for an unschedulable pod.
	node string
	// plugins holds the weighted scores by feasible node and plugin. A lone feasible node has none.
	plugins map[string]map[string]int64
	line    string
}

var (
	scoreLine = regexp.MustCompile(`"Plugin scored node for pod".* plugin="(\w+)" node="(\w+)" score=(\d+)`)
	boundLine = regexp.MustCompile(`"Successfully bound pod to node".* node="(\w+)"`)
)

// await reads the log from an index on, until the pod is bound or refused.
func (s scheduler) await(t *testing.T, from int, pod *corev1.Pod) answer {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	subject := fmt.Sprintf(`pod="%s/%s"`, pod.Namespace, pod.Name)
	a := answer{plugins: map[string]map[string]int64{}}
	for {
		line, err := s.WaitFrom(ctx, from, func(line cluster.LogLine) bool { return strings.Contains(line.Text, subject) })
		must(t, err)
		from, a.line = line.Index+1, line.Text
		if match := scoreLine.FindStringSubmatch(line.Text); match != nil {
			plugin, node := match[1], match[2]
			if a.plugins[node] == nil {
				a.plugins[node] = map[string]int64{}
			}
			a.plugins[node][plugin], err = strconv.ParseInt(match[3], 10, 64)
			must(t, err)
		} else if match := boundLine.FindStringSubmatch(line.Text); match != nil {
			if a.node = match[1]; len(a.plugins) == 0 {
				a.plugins[a.node] = nil
			}
			return a
		} else if strings.Contains(line.Text, `"Unable to schedule pod`) {
			return a
		}
	}
}

// scores sums the plugins' scores, but for one.
func (a answer) scores(except string) scores {
	totals := scores{}
	for node, plugins := range a.plugins {
		totals[node] = 0
		for plugin, score := range plugins {
			if plugin != except {
				totals[node] += score
			}
		}
	}
	return totals.belowBest()
}
