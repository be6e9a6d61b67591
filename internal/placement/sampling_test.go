package placement

import (
	"math"
	"testing"

	"github.com/reseat/reseat/internal/cluster"
)

func TestSampleSize(t *testing.T) {
	for nodes, want := range map[int]int{10: 100, 200: 100, 1000: 420, 5000: 500, 10000: 500} {
		if got := sampleSize(nodes); got != want {
			t.Errorf("%d nodes: got %d, want %d", nodes, got, want)
		}
	}
}

func TestChance(t *testing.T) {
	p := newPlacer(manyNodes(200)...) // the scheduler scores 100 of them
	for _, tt := range []struct {
		name string
		// The first top feasible nodes score higher than the rest, and the first good ones would help.
		feasible, top, good int
		samples             bool
		want                float64
	}{
		{"all are scored, and the best helps", 100, 1, 1, false, 1},
		{"all are scored, and one of four tied helps", 100, 4, 1, false, 0.25},
		{"the best is in half of the samples", 200, 1, 1, true, 0.5},
		{"one of the three best is in most samples", 200, 3, 3, true, 1 - (100.0/200)*(99.0/199)*(98.0/198)},
		{"all tie", 200, 0, 50, true, 0.25},
		{"none helps", 200, 1, 0, true, 0},
	} {
		var ranking Ranking
		good := map[*cluster.NodeInfo]bool{}
		for i, node := range p.Cluster.Nodes()[:tt.feasible] {
			ranking, good[node] = append(ranking, Scored{Node: node}), i < tt.good
			if i < tt.top {
				ranking[i].Score = 1
			}
		}
		got := p.Chance(ranking, func(node *cluster.NodeInfo) bool { return good[node] })
		if math.Abs(got-tt.want) > 1e-3 || p.Samples(ranking) != tt.samples {
			t.Errorf("%s: got %.3f and samples %t, want %.3f and %t", tt.name, got, p.Samples(ranking), tt.want, tt.samples)
		}
	}
}

func TestSampleStartsWhereItsSeedSays(t *testing.T) {
	cycle := newPlacer(manyNodes(300)...).preFilter()
	a, again, b := cycle.Sample("a"), cycle.Sample("a"), cycle.Sample("b")
	if len(a) != minSample || a[0] != again[0] || a[0] == b[0] {
		t.Errorf("got %d nodes, starting at %s, %s and, for another seed, %s", len(a), a[0].Name, again[0].Name, b[0].Name)
	}
}
