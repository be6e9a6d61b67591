// Command consumer uses what another module can use of Reseat, and prints one finding a line.
// Its arguments are a dump and an empty folder.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/strategies"
	"github.com/reseat/reseat/triggers"
	"github.com/reseat/reseat/watch"
)

// These need a cluster, so they are only compiled.
var (
	_ func(context.Context, kubernetes.Interface, *zap.Logger, chan<- watch.Message) error      = watch.Cluster
	_ func(context.Context, kubernetes.Interface, string, string, chan<- watch.PolicyText)      = watch.PolicyConfigMap
	_ func(context.Context, *rest.Config, watch.UsageConfig, *zap.Logger, chan<- watch.Message) = watch.PollUsage
	_ func(triggers.Options) *triggers.Dispatcher                                               = triggers.New
	_ interface {
		Next() (triggers.Work, bool)
		Done(triggers.Work, triggers.Report)
		Deadline() time.Time
		Load() triggers.Load
	} = (*triggers.Dispatcher)(nil)

	_ = func(ctx context.Context, client kubernetes.Interface) error {
		_, err := watch.Snapshot(ctx, client, zap.NewNop(), func(int) {})
		return err
	}
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	readDump(os.Args[1])
	followPolicy(ctx, filepath.Join(os.Args[2], "policy.yaml"))
	buildStrategies()
	useValues(ctx)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func readDump(path string) {
	const configMap = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "reseat-policy"}, "data": {"policy.yaml": "text"}}`
	dump, err := watch.Dump([]string{path, "-"}, strings.NewReader(configMap), func(int) {})
	check(err)
	fmt.Println("Dump has a model:", dump.Cluster != nil)
	fmt.Println("Dump has warnings:", len(dump.Warnings) > 0)
	for _, found := range dump.ConfigMaps {
		fmt.Println("Dump has the ConfigMap", found.Name, found.Data)
	}
	_, err = watch.Dump([]string{"-"}, strings.NewReader(configMap), nil)
	fmt.Println("Dump refuses input without nodes:", err != nil)
}

func followPolicy(ctx context.Context, path string) {
	texts := make(chan watch.PolicyText)
	go watch.PolicyFile(ctx, path, texts)
	for i, next := range []string{"first", "second", "third"} {
		select {
		case got := <-texts:
			fmt.Printf("PolicyFile %d: text %q, missing %t, paused %t, error %v, object %t\n", i, got.Text, got.Missing, got.Paused, got.Err, got.Object != nil)
		case <-ctx.Done():
			check(ctx.Err())
		}
		check(os.WriteFile(path+".new", []byte(next), 0o600))
		check(os.Rename(path+".new", path))
	}
}

var validArgs = map[string]string{
	"PodLifeTime":                     `{"maxPodLifeTimeSeconds": 60}`,
	"RemovePodsHavingTooManyRestarts": `{"podRestartThreshold": 3}`,
	"RemovePodsViolatingNodeAffinity": `{"nodeAffinityType": ["requiredDuringSchedulingIgnoredDuringExecution"]}`,
	"LowNodeUtilization":              `{"thresholds": {"cpu": 20}, "targetThresholds": {"cpu": 60}}`,
	"HighNodeUtilization":             `{"thresholds": {"cpu": 20}}`,
}

func build(definition strategies.Definition, text string) (strategies.Strategy, strategies.Problems) {
	var problems strategies.Problems
	args := definition.NewArgs()
	if text != "" {
		check(json.Unmarshal([]byte(text), args))
	}
	return args.Build(&problems), problems
}

func buildStrategies() {
	for _, definition := range strategies.All() {
		name := definition.Name
		fmt.Println(name, "is under", definition.Point)
		_, problems := build(definition, "")
		for _, problem := range problems.Errors {
			fmt.Println(name, "needs", problem.Field)
		}
		strategy, problems := build(definition, validArgs[name])
		if fmt.Println(name, "has", len(problems.Errors), "errors and", len(problems.Warnings), "warnings"); len(problems.Errors) > 0 {
			continue
		}
		for _, event := range strategy.Events() {
			fmt.Println(name, "hears", event)
		}
		if measured, ok := strategy.(strategies.Measured); ok {
			fmt.Println(name, "measures", measured.Measure())
		}
		if gauge, ok := strategy.(strategies.Gauge); ok {
			fmt.Println(name, "is a Gauge; relative:", gauge.Relative())
		}
		if _, ok := strategy.(strategies.Consolidator); ok {
			fmt.Println(name, "is a Consolidator")
		}
	}
}

func useValues(ctx context.Context) {
	noon := time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	message := watch.Message{Sync: watch.SyncGained, At: noon}
	fmt.Printf("Message: %d updates, sync %d of %d %d %d\n", len(message.Updates), message.Sync, watch.SyncUnchanged, watch.SyncGained, watch.SyncLost)

	usage := watch.UsageConfig{PrometheusURL: "http://127.0.0.1", TokenSecret: &types.NamespacedName{Name: "token"}}
	fmt.Println("ReadUsage without sources:", len(watch.ReadUsage(ctx, &rest.Config{}, usage, zap.NewNop())))

	scene := strategies.Scene{Now: noon, Levels: strategies.Levels{strategies.Under: {"a": noon}}}
	fmt.Println("Scene:", len(scene.Levels[strategies.Under]), "under,", len(scene.Levels[strategies.Over]), "over")
	result, reach := strategies.Result{Examined: 2, Next: noon}, strategies.Reach{All: true}
	fmt.Println("Result:", len(result.Proposals), "proposals of", result.Examined, "and all targets:", reach.All)

	work := triggers.Work{Key: triggers.Key{}, Trigger: "TaintChanged", Due: noon, Continues: true}
	reports := map[triggers.Key]triggers.Report{work.Key: {Examined: 3, Evicted: 1, Held: 2, Effort: 4, Unfinished: true}}
	load, options := triggers.Load{Queued: 1, Waiting: 2, Timers: 3}, triggers.Options{UndatedIsOld: true, Unpaced: true}
	fmt.Println("Work:", work.Trigger, reports[triggers.Key{}].Held, load.Waiting, options.Unpaced)
}
