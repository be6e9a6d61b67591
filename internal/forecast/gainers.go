package forecast

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/policy"
)

const (
	// few is as many nodes as a refusal keeps an eye on.
	few = 8
	// mostCostTables bounds the memory. Most pods have one of a few sizes.
	mostCostTables = 16
)

// fewGainers returns the nodes that would lower the move's own measure, whether or not they fit. It is false if there are more than few.
func (f *forecast) fewGainers() (gainers []*cluster.NodeInfo, ok bool) {
	if f.own == nil {
		return nil, true
	}
	var costs []float64
	if f.own.locality == decision.RequestsOnNode {
		costs = f.forecaster.costsOf(f.Strategy, f.Pod.Room())
	}
	limit := f.own.before - epsilon
	for i, node := range f.cluster.Nodes() {
		switch {
		case costs == nil:
			if !f.own.lowers(node) {
				continue
			}
		case costs[i] >= limit:
			continue
		case math.IsNaN(costs[i]):
			if costs[i] = f.own.cost(node); !(costs[i] < limit) {
				continue
			}
		}
		if gainers = append(gainers, node); len(gainers) > few {
			return nil, false
		}
	}
	return gainers, true
}

// costTable is what each node costs a pod of one size, in the order of the nodes. NaN is not known.
type costTable struct {
	strategy *policy.Strategy
	size     cluster.Resources
	mark     cluster.Mark
	costs    []float64
}

// costsOf returns the table of a measure that goes by requests, for the caller to fill in.
func (f *Forecaster) costsOf(s *policy.Strategy, size *cluster.Resources) []float64 {
	c := f.placer.Cluster
	i := slices.IndexFunc(f.costTables, func(t *costTable) bool {
		return t.strategy == s && t.size.CPU == size.CPU && t.size.Memory == size.Memory && reflect.DeepEqual(&t.size, size)
	})
	if i < 0 {
		if len(f.costTables) == mostCostTables {
			f.costTables = slices.Delete(f.costTables, 0, 1)
		}
		i, f.costTables = len(f.costTables), append(f.costTables, &costTable{strategy: s, size: *size})
	}
	table := f.costTables[i]
	shifts, ok := c.CatchUp(&table.mark)
	if !ok {
		table.costs = slices.Repeat([]float64{math.NaN()}, len(c.Nodes()))
	}
	for _, shift := range shifts {
		if node := c.Node(shift.Pod.NodeName); node != nil {
			table.costs[c.Position(node)] = math.NaN()
		}
	}
	return table.costs
}

// unlikelySampled refuses a move that so few nodes would help that the scheduler's sample may well have none. It needs no scores.
func (f *forecast) unlikelySampled(cycle *placement.CycleState) *decision.Refusal {
	if f.Explain || !f.placer.SamplesOf(len(f.cluster.Nodes())) || f.placer.OtherScheduler(f.Pod.Template) {
		return nil
	}
	gainers, ok := f.fewGainers()
	if !ok {
		return nil
	}
	feasible := cycle.CountFeasible()
	if !f.placer.SamplesOf(feasible) {
		return nil
	}
	fitting, good := slices.DeleteFunc(slices.Clone(gainers), func(node *cluster.NodeInfo) bool { return !cycle.Fits(node) }), 0
	for _, node := range fitting {
		if f.good(node) {
			good++
		}
	}
	chance, bound := f.placer.ChanceOfSampling(good, feasible), "at most "
	if chance >= likely {
		return nil
	}
	if good == 0 {
		bound = ""
	}
	refusal := f.notHelping(unlikely(bound, chance), cycle, fitting, gainers)
	f.narrowWait(refusal, gainers)
	return refusal
}

func unlikely(bound string, chance float64) string {
	return fmt.Sprintf("the scheduler scores only a sample of the nodes, and the chance that it picks one that helps is %s%.0f%%, under %.0f%%", bound, 100*chance, 100*likely)
}
