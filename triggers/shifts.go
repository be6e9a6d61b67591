package triggers

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// mostShifts bounds the pods' changes that wait to be tested. After more, it is cheaper to evaluate the keys again.
const mostShifts = 64

// narrowScores stands for decision.TopicScores where the wait says which pods' changes matter.
var narrowScores = decision.Topic{Kind: decision.TopicScores, Name: "narrow"}

// shift is a pod that has come to a node, left it or changed there.
type shift struct {
	template *cluster.Template
	node     string
}

// recheckScores is for a change that is not a pod's.
func (d *Dispatcher) recheckScores() {
	d.recheckTopic(decision.TopicScores, "")
	d.recheck(d.waiting.takeTopic(narrowScores))
	d.rechecks.shifts = nil
}

// noteShift leaves the tests until rechecks have their turn, as they may be thousands.
func (d *Dispatcher) noteShift(pod *cluster.Pod) {
	r, s := &d.rechecks, shift{pod.Template, pod.NodeName}
	switch {
	case len(d.waiting.byTopic[narrowScores]) == 0 || slices.Contains(r.shifts, s):
	case len(r.shifts) == mostShifts:
		d.recheckScores()
	default:
		r.shifts = append(r.shifts, s)
	}
}

// testShifts rechecks the keys that one of the noted changes may have freed.
func (d *Dispatcher) testShifts() {
	var freed []*parked
	shifts, tests := d.rechecks.shifts, 0
	if len(shifts) == 0 {
		return
	}
	nodes := make([]*cluster.NodeInfo, len(shifts))
	for i, s := range shifts {
		nodes[i] = d.options.Cluster.Node(s.node)
	}
	matters := func(test decision.ShiftTest) bool {
		for i, s := range shifts {
			if tests++; test(s.template, nodes[i]) {
				return true
			}
		}
		return false
	}
	for _, p := range d.waiting.byTopic[narrowScores] {
		if slices.ContainsFunc(p.shifts, matters) {
			freed = append(freed, p)
		}
	}
	d.rechecks.shifts = nil
	d.recheck(freed)
	d.rechecks.spend(d.now(), tests)
}
