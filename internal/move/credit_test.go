package move

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
	"github.com/reseat/reseat/internal/workload"
)

func TestCredit(t *testing.T) {
	for name, test := range map[string]struct {
		kind string
		// replicas is what the owner wants, beside one pod that stays; 0 is an owner that cannot be read.
		replicas int32
		// moves has each move's destination, and created each new pod's node, where ? is none.
		moves, created string
		shortfall      int
		want           string
	}{
		"one for one":                     {"Deployment", 2, "b", "b", 0, "b"},
		"Pending":                         {"Deployment", 2, "b", "?", 0, "?"},
		"a scale-up's pod is Pending":     {"Deployment", 3, "b", "b ?", 0, "?"},
		"a scale-up's pod is not created": {"Deployment", 3, "b", "b", 0, "-"},
		"it was short before":             {"Deployment", 3, "b", "b", 1, "b"},
		"a scale-up's pod takes its node": {"Deployment", 3, "b", "a c", 0, "c"},
		"each its own destination":        {"Deployment", 3, "b c", "c b", 0, "b c"},
		"the later one lands first":       {"Deployment", 3, "b c", "? c", 0, "? c"},
		"two moves and a scale-up":        {"Deployment", 4, "b c", "b c ?", 0, "b ?"},
		"an unread owner scales up":       {"Kafka", 0, "b", "b ?", 0, "?"},
		"a Job always has pods Pending":   {"Job", 0, "b", "b ?", 0, "b"},
		"a StatefulSet goes by name":      {"StatefulSet", 0, "b c", "c", 0, "c -"},
	} {
		t.Run(name, func(t *testing.T) {
			owner := f.Owner(test.kind, "web")
			c := f.Cluster(f.Objects{f.Pod("stays", "z", owner)})
			if test.replicas > 0 {
				c.Apply(trim.Object(f.Deployment("web", test.replicas)), f.Now())
			}
			var created []*cluster.Pod
			for i, node := range strings.Fields(test.created) {
				created = append(created, pod(fmt.Sprint("web-", i), strings.Trim(node, "?"), owner))
				c.Apply(created[i], f.Now())
			}
			var moves []*Move
			for i, destination := range strings.Fields(test.moves) {
				moves = append(moves, new(moveIn(AwaitingReplacement, func(m *Move) {
					m.ID, m.Pod, m.Verdict.Destination, m.Shortfall = ID(i), pod(fmt.Sprint("web-", i), "a", owner), destination, test.shortfall
				})))
			}
			credited := credit(workload.Of(c, created[0].Workload), moves, created)
			var got []string
			for _, m := range moves {
				if replacement := credited[m.ID]; replacement == nil {
					got = append(got, "-")
				} else {
					got = append(got, max(replacement.NodeName, "?"))
				}
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAMissingMoveLeavesANewPodToALaterOne(t *testing.T) {
	owed, later := moveIn(Missing), moveIn(Evicting, func(m *Move) { m.ID = 8 })
	created := pod("new", "c")
	credited := credit(workload.Of(f.Cluster(), created.Workload), []*Move{&owed, &later}, []*cluster.Pod{created})
	if credited[owed.ID] != nil || credited[later.ID] != created {
		t.Errorf("got %v", credited)
	}
}
