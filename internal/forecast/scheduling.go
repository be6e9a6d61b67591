package forecast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/workload"
)

// likely is how sure an optional move must be to help where the scheduler only samples nodes.
const likely = 0.8

// countsOnAutoscaler is nodeFit: false, or a strategy's own such setting where nodeFit is left out. It makes no sense for a plan.
func (f *forecast) countsOnAutoscaler() bool {
	return !ptr.Deref(f.Strategy.Evictor.NodeFit, f.WithoutRoom == "") && !f.Strategy.Plans()
}

// withoutRoom names the setting behind countsOnAutoscaler.
func (f *forecast) withoutRoom() string { return cmp.Or(f.WithoutRoom, "nodeFit: false") }

// unmodelled refuses a pod that its volumes or devices pin, or whose placement depends on what Reseat cannot see.
func (f *forecast) unmodelled() *decision.Refusal {
	pod := f.Pod
	if len(pod.Claims)+len(pod.Ephemeral)+len(pod.Terms) == 0 && pod.Invalid == "" && !pod.Marks.Has(cluster.MarkResourceClaims) {
		return nil
	}
	cycle := f.placer.PreFilter(pod.Template)
	if pin := cycle.Pin(pod); pin != "" {
		return &decision.Refusal{Reason: "its volume ties it to its node: " + pin, Until: "another node can mount it", Wait: decision.On(decision.AnyOf(decision.TopicScores, ""))}
	}
	if pin := cycle.DevicePin(f.leaving); pin != "" {
		return &decision.Refusal{Reason: "its devices tie it to its node: " + pin, Until: "the claim can be allocated on another node", Wait: decision.On(decision.AnyOf(decision.TopicScores, ""))}
	}
	if cycle.Unknown == "" {
		return nil
	}
	refusal := &decision.Refusal{Reason: "its placement cannot be predicted: " + cycle.Unknown, Never: true}
	if cycle.MayBePinned || f.Kind != decision.RequiredMove || f.To != "" {
		return refusal
	}
	if !f.countsOnAutoscaler() {
		refusal.Setting = "DefaultEvictor nodeFit: false"
		return refusal
	}
	f.prediction.Caveat = cycle.Unknown
	return f.oneAtATime()
}

// run forecasts twice. The scheduler acts at once, while the old pod still holds
// its room; if no node fits then, or the owner waits for the old pod, it acts later.
func (f *forecast) run(pending []*cluster.Pod) *decision.Refusal {
	whatIf := f.cluster.WhatIf()
	defer whatIf.Undo()
	f.prediction.Destination, f.prediction.Likely, f.prediction.Steered = "", nil, false
	if !f.placer.AssumePending(whatIf, pending) {
		return &decision.Refusal{Reason: "its replacement's node cannot be predicted", Until: "fewer pods wait for a node"}
	}
	if len(pending) > 0 {
		// They count in the measures too, or a replica that is about to land would be made up for twice.
		f.measure()
	}
	if f.steer() {
		return nil
	}
	if refusal := f.thwarted(); refusal != nil {
		return refusal
	}
	judge := f.someNodeFits
	if f.Kind == decision.OptionalMove {
		judge = f.helps
	}
	if f.Surge {
		return f.surge(judge)
	}
	fits, refusal := judge(f.placer.PreFilter(f.Pod.Template))
	// The room that the old pod leaves may draw a late replacement to a barred node.
	mayReturn := len(f.bars) > 0 && workload.For(f.Pod.Workload.Kind).Timing == workload.WhenGone
	if fits && (refusal != nil || (f.Kind != decision.OptionalMove && !mayReturn)) {
		return refusal
	}
	whatIf.Vacate(f.leaving)
	cycle := f.placer.PreFilter(f.Pod.Template)
	if fitsLater, refusal := judge(cycle); fits || fitsLater {
		return refusal
	}
	return f.noRoom(cycle)
}

// expect records the first prediction.
func (f *forecast) expect(best []*cluster.NodeInfo) {
	if f.prediction.Destination != "" || len(best) == 0 {
		return
	}
	f.prediction.Destination = best[0].Name
	for _, node := range best {
		f.prediction.Likely = append(f.prediction.Likely, node.Name)
	}
}

// someNodeFits is all that a required move or a removal has to show.
func (f *forecast) someNodeFits(cycle *placement.CycleState) (bool, *decision.Refusal) {
	if refusal := f.landsOnBarred(cycle); refusal != nil {
		return true, refusal
	}
	feasible := cycle.Sample(f.Pod.Name)
	if len(feasible) > 0 && !slices.ContainsFunc(feasible, f.good) {
		feasible = cycle.Feasible()
	}
	if !slices.ContainsFunc(feasible, f.good) {
		return false, nil
	}
	f.expect(slices.DeleteFunc(cycle.Rank(feasible), func(s placement.Scored) bool {
		return f.Kind != decision.Removal && (f.bars.covers(s.Node) || (f.Strategy.ID.OnRequest() && s.Node.Name == f.Pod.NodeName))
	}).Best())
	return true, nil
}

// helps is false when no node at all fits, and refuses when the scheduler may pick one that would not do.
func (f *forecast) helps(cycle *placement.CycleState) (bool, *decision.Refusal) {
	if refusal := f.unlikelySampled(cycle); refusal != nil {
		return true, refusal
	}
	feasible := cycle.Feasible()
	if len(feasible) == 0 {
		return false, nil
	}
	if len(feasible) == 1 && feasible[0].Name == f.Pod.NodeName {
		refusal := f.nothingFits(cycle)
		refusal.Reason += ", so it would come back"
		if f.countsOnAutoscaler() {
			refusal.Wait.Topics = append(refusal.Wait.Topics, decision.AnyOf(decision.TopicScores, ""))
		}
		return true, refusal
	}
	ranking := cycle.Rank(feasible)
	best := ranking.Best()
	var why string
	switch {
	case f.placer.OtherScheduler(f.Pod.Template):
		f.prediction.Caveat = fmt.Sprintf("scheduler %s was judged by the filters alone", f.Pod.Scheduler)
		if !slices.ContainsFunc(feasible, f.good) {
			why = "no node that fits would help"
		}
	case f.placer.Samples(ranking):
		if chance := f.placer.Chance(ranking, f.good); chance < likely {
			why = unlikely("", chance)
		}
	default:
		why = f.worstOf(best)
	}
	if r := f.Receivers; why == "" && r != nil && !slices.ContainsFunc(feasible, r.Include) {
		return true, &decision.Refusal{
			Reason: "it fits none of the nodes that are " + r.Are, Until: "the pod fits one of those nodes",
			Wait: decision.On(decision.AnyOf(decision.TopicScores, "")), RuledOut: f.ruledOut(cycle, ranking),
		}
	}
	if why != "" {
		refusal := f.notHelping(why, cycle, feasible, f.cluster.Nodes())
		if !f.placer.Samples(ranking) {
			f.narrowWaitOfRanking(refusal, best)
		}
		refusal.RuledOut = f.ruledOut(cycle, ranking)
		return true, refusal
	}
	if slices.ContainsFunc(best, func(node *cluster.NodeInfo) bool { return !f.good(node) }) {
		best = slices.DeleteFunc(ranking, func(s placement.Scored) bool { return !f.good(s.Node) }).Best()
	}
	f.expect(best)
	return true, nil
}

// notHelping names what would change the answer: steering if some node would help, and priorities if one is vetoed.
// feasible is those of nodes that fit. Both may leave out the nodes that would not lower the measure.
func (f *forecast) notHelping(why string, cycle *placement.CycleState, feasible, nodes []*cluster.NodeInfo) *decision.Refusal {
	refusal := &decision.Refusal{Reason: why, Until: "the scheduler prefers a node where the move helps", Wait: decision.On(decision.AnyOf(decision.TopicScores, ""))}
	if slices.ContainsFunc(feasible, f.good) {
		f.unlessSteered(refusal, cycle, feasible)
		refusal.Reason = strings.TrimSuffix(refusal.Reason+"; "+f.Advice, "; ")
		return refusal
	}
	i := slices.IndexFunc(feasible, func(node *cluster.NodeInfo) bool { return f.flaw(node) == harmful })
	if i < 0 {
		refusal.Until = "some node would help"
		if i := slices.IndexFunc(nodes, func(node *cluster.NodeInfo) bool { return f.Pod.CouldRun(node.Node) && f.good(node) }); i >= 0 {
			refusal.Reason += fmt.Sprintf("; node %s would help, but %s", nodes[i].Name, cycle.Why(nodes[i]))
		}
		return refusal
	}
	node := feasible[i]
	veto := f.harmed(node)
	refusal.Reason = fmt.Sprintf("the move to node %s %s", node.Name, f.describe(node))
	refusal.Until = "the move no longer works against " + veto.strategy.ID.Name
	switch own, other := f.Strategy.ID, veto.strategy.ID; {
	case veto.hardChange(node) > 0:
		refusal.Reason += ", and a DoNotSchedule constraint or a required affinity outranks all priorities"
	case own.Name == other.Name:
		refusal.Setting = fmt.Sprintf("the args of %s in profile %s, or disable it there", other.Name, other.Profile)
	default:
		refusal.Setting = fmt.Sprintf("priorities: list %s before %s", own.Name, other.Name)
	}
	return refusal
}

// noRoom is the answer when the replacement would stay Pending.
func (f *forecast) noRoom(cycle *placement.CycleState) *decision.Refusal {
	if failure := cycle.DeviceFailure(); failure != "" {
		return &decision.Refusal{Reason: "its placement cannot be predicted: " + failure, Until: "its devices can be allocated", Wait: decision.On(decision.AnyOf(decision.TopicScores, ""))}
	}
	if !f.countsOnAutoscaler() {
		refusal := f.nothingFits(cycle)
		if !f.Strategy.Plans() {
			refusal.Setting = "add room, or set the DefaultEvictor's nodeFit to false if an autoscaler will"
		}
		return refusal
	}
	if slices.ContainsFunc(f.Pod.Terms, func(t cluster.Term) bool { return !t.Anti && t.Required() && t.TopologyKey == corev1.LabelHostname }) {
		refusal := f.nothingFits(cycle)
		refusal.Reason += "; a new node would not help, because the pod's affinity requires a node that another pod is on"
		return refusal
	}
	// An autoscaler adds nodes like those that exist, so one of those must be worth going to.
	worthwhile := func(node *cluster.NodeInfo) bool { return f.Pod.CouldRun(node.Node) && f.good(node) }
	if f.Kind == decision.OptionalMove && !slices.ContainsFunc(f.cluster.Nodes(), worthwhile) {
		refusal := f.nothingFits(cycle)
		refusal.Reason += "; more room on those nodes would not help"
		refusal.Wait.Topics = append(refusal.Wait.Topics, decision.AnyOf(decision.TopicScores, ""))
		return refusal
	}
	f.prediction.Caveat = "no node has room now; " + f.withoutRoom() + " counts on an autoscaler"
	refusal := f.oneAtATime()
	if refusal != nil {
		refusal.Wait.Room = f.Pod.Template
	}
	return refusal
}

func (f *forecast) oneAtATime() *decision.Refusal {
	ref := f.Pod.Workload
	pending := f.Unreplaced + f.cluster.Workload(ref).Count(func(p *cluster.Pod) bool { return p.Live() && p.NodeName == "" })
	if pending == 0 {
		return nil
	}
	return &decision.Refusal{
		Reason: "no node is known to have room, and " + f.withoutRoom() + " moves one replica at a time", Until: "the other replica has a node",
		Wait: decision.On(decision.Topic(ref)),
	}
}
