package placement

import (
	"github.com/reseat/reseat/internal/cluster"
)

// minSample is the fewest feasible nodes that the scheduler looks for.
const minSample = 100

// sampleSize is how many feasible nodes the scheduler scores in a cluster of that size.
func sampleSize(nodes int) int {
	return max(minSample, nodes*max(5, 50-nodes/125)/100)
}

// Samples reports whether the scheduler would score only a part of the ranking.
func (p *Placer) Samples(r Ranking) bool { return p.SamplesOf(len(r)) }

// Chance is the probability that the scheduler picks a good node, taking its
// sample to be random and its ties to be broken at random. It reorders the ranking.
func (p *Placer) Chance(r Ranking, good func(*cluster.NodeInfo) bool) float64 {
	const negligible = 1e-4
	sample := sampleSize(len(p.Cluster.Nodes()))
	chance, missed := 0.0, 1.0 // missed: the sample has no node of the tiers so far
	for start := 0; start < len(r) && missed > negligible; {
		bestFirst(r[start:])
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

// bestFirst brings the nodes that tie for the highest score to the front. A few tiers decide a chance, so that beats sorting.
func bestFirst(r Ranking) {
	top := r[0].Score
	for i := range r {
		top = max(top, r[i].Score)
	}
	front := 0
	for i := range r {
		if r[i].Score == top {
			r[front], r[i] = r[i], r[front]
			front++
		}
	}
}

// ChanceOfSampling is the probability that the scheduler's sample of so many feasible nodes has one of a few of them.
// Whatever the scores, it picks one of those no more often.
func (p *Placer) ChanceOfSampling(few, feasible int) float64 {
	sample, missed := sampleSize(len(p.Cluster.Nodes())), 1.0
	for i := range few {
		missed *= max(0, 1-float64(sample)/float64(feasible-i))
	}
	return 1 - missed
}

// SamplesOf is Samples for so many feasible nodes.
func (p *Placer) SamplesOf(feasible int) bool { return feasible > sampleSize(len(p.Cluster.Nodes())) }
