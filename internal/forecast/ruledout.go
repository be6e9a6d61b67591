package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
)

// worstOf says what is wrong with one of the best-scored nodes, or nothing.
func (f *forecast) worstOf(best []*cluster.NodeInfo) string {
	verb := "would"
	if len(best) > 1 {
		verb = "could"
	}
	if slices.ContainsFunc(best, func(node *cluster.NodeInfo) bool { return node.Name == f.Pod.NodeName }) {
		return fmt.Sprintf("its replacement %s come back to node %s, which the scheduler scores highest", verb, f.Pod.NodeName)
	}
	for _, node := range best {
		if !f.good(node) {
			return fmt.Sprintf("the scheduler %s put its replacement on node %s, which %s", verb, node.Name, f.describe(node))
		}
	}
	return ""
}

func (f *forecast) nothingFits(cycle *placement.CycleState) *decision.Refusal {
	summary, flawed := cycle.Summary(f.Pod.NodeName)
	reasons := []string{summary}
	for _, node := range flawed[:min(len(flawed), 3)] {
		reasons = append(reasons, fmt.Sprintf("node %s %s", node.Name, f.describe(node)))
	}
	return &decision.Refusal{
		Reason: "no other node fits: " + cmp.Or(strings.TrimPrefix(strings.Join(reasons, ", "), ", "), "there is none"),
		Until:  "a node has room", Wait: decision.Wait{Room: f.Pod.Template}, RuledOut: f.ruledOut(cycle, nil),
	}
}

// ruledOut goes through every node, for an explanation.
func (f *forecast) ruledOut(cycle *placement.CycleState, ranking placement.Ranking) []decision.RuledOut {
	if !f.Explain {
		return nil
	}
	scores := map[*cluster.NodeInfo]int64{}
	var top int64
	for i, scored := range ranking {
		if scores[scored.Node] = scored.Score; i == 0 || scored.Score > top {
			top = scored.Score
		}
	}
	var nodes []decision.RuledOut
	for _, node := range f.cluster.Nodes() {
		why := cycle.Why(node)
		if why == "" {
			why = f.describe(node)
		}
		if score, ok := scores[node]; ok && score == top {
			why += "; the scheduler scores it highest"
		} else if ok {
			why += fmt.Sprintf("; the scheduler scores it %d below the best", top-score)
		}
		nodes = append(nodes, decision.RuledOut{Node: node.Name, Reason: why})
	}
	return nodes
}
