package placement

import (
	"cmp"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// minSample is the fewest feasible nodes that the scheduler looks for.
const minSample = 100

// sampleSize is how many feasible nodes the scheduler scores in a cluster of that size.
func sampleSize(nodes int) int {
	return max(minSample, nodes*max(5, 50-nodes/125)/100)
}

// Samples reports whether the scheduler would score only a part of the ranking.
func (p *Placer) Samples(r Ranking) bool { return len(r) > sampleSize(len(p.Cluster.Nodes())) }

// Chance is the probability that the scheduler picks a good node, taking its
// sample to be random and its ties to be broken at random. It sorts the ranking.
func (p *Placer) Chance(r Ranking, good func(*cluster.NodeInfo) bool) float64 {
	const negligible = 1e-4
	slices.SortFunc(r, func(a, b Scored) int { return cmp.Compare(b.Score, a.Score) })
	sample := sampleSize(len(p.Cluster.Nodes()))
	chance, missed := 0.0, 1.0 // missed: the sample has no node of the tiers so far
	for start := 0; start < len(r) && missed > negligible; {
		end, goodOnes, missedBefore := start, 0, missed
		for ; end < len(r) && r[end].Score == r[start].Score; end++ {
			missed *= max(0, 1-float64(sample)/float64(len(r)-end))
			if good(r[end].Node) {
				goodOnes++
			}
		}
		chance += (missedBefore - missed) * float64(goodOnes) / float64(end-start)
		start = end
	}
	return chance
}
