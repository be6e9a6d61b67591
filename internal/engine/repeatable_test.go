package engine_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/report"
)

// unlikeReplicas is a Deployment of one revision, each of whose pods has a trait of its own.
func unlikeReplicas(t *rapid.T, name string, nodes []string) f.Objects {
	on, options := rapid.SliceOfN(rapid.SampledFrom(nodes), 2, 6).Draw(t, name+" is on"), some(t, name, podTraits, 2)
	for i := range on {
		for _, trait := range some(t, fmt.Sprint(name, "-", i), podTraits, 1) {
			options = append(options, onlyReplicas(fmt.Sprint(i), trait))
		}
	}
	return f.App(name, strings.Join(on, " "), options...)
}

func TestTheSameInputGivesTheSamePlan(t *testing.T) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		entries := []string{rapid.SampledFrom([]string{"", "maxNoOfPodsToEvictTotal: 3", noFit}).Draw(t, "limits")}
		for _, choices := range strategyChoices {
			if entry := rapid.SampledFrom(choices).Draw(t, "args"); rapid.Bool().Draw(t, entry) {
				entries = append(entries, entry)
			}
		}
		nodes := nodeNames[:rapid.IntRange(2, len(nodeNames)).Draw(t, "nodes")]
		objects := slices.Concat(unlikeReplicas(t, "api", nodes), unlikeReplicas(t, "web", nodes), randomApp(t, "cache", nodes), randomApp(t, "db", nodes))
		for _, name := range nodes {
			objects = append(objects, randomNode(t, name)...)
		}
		order := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "order"), 0))
		var first string
		for i := range 3 {
			order.Shuffle(len(objects), func(i, j int) { objects[i], objects[j] = objects[j], objects[i] })
			plan, err := report.NewPlan(t.Context(), &report.Input{Cluster: f.Cluster(objects), Policy: f.Policy(entries...), Now: f.Now()})
			if err != nil {
				t.Fatal(err)
			}
			text, err := json.MarshalIndent(plan, "", " ")
			if err != nil {
				t.Fatal(err)
			}
			// On a clock that runs, moves overlap and events queue up, which a plan's instant cluster hides.
			r := newEnv(t, f.Policy(entries...), objects)
			r.run(time.Hour)
			got := string(text) + "\n" + r.story()
			if i == 0 {
				first = got
				for _, e := range plan.Evictions {
					seen[e.Name]++
				}
			}
			if got != first {
				t.Fatalf("another order gives another plan:\n%s", cmp.Diff(first, got))
			}
		}
	})
	t.Log(seen)
	for _, name := range []string{taints, duplicates, spread, antiAffinity, podAffinity, "RemovePodsViolatingNodeAffinity", "LowNodeUtilization", "HighNodeUtilization"} {
		if seen[name] < 5 {
			t.Errorf("the plans had only %d evictions by %s", seen[name], name)
		}
	}
}

func TestTheTargetsOfOneEventAreTakenInOrder(t *testing.T) {
	parts := []f.Objects{zones("a1", "a2", "a3", "a4", "b")}
	for _, node := range []string{"a1", "a2", "a3", "a4"} {
		parts = append(parts, f.App("on-"+node, node, f.Avoids("db", zone)))
	}
	// The model finds them in a map's order, so one run could pass by chance.
	for range 8 {
		r := newEnv(t, f.Policy(antiAffinity), parts...)
		r.run(time.Minute)
		r.apply(f.App("db", "a3")...)
		r.run(time.Minute)
		r.expectEvicted("on-a3-0 on-a1-0 on-a2-0 on-a4-0")
	}
}
