package forecast

import (
	"fmt"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/strategies"
)

// destinations says which nodes would do for one pod's replacement.
type destinations struct {
	request *Request
	scene   *strategies.Scene
	own     *measure
	// others holds the measures that the move must not raise, and outranked those of which only a hard part counts.
	others, outranked []*measure
	// higher holds those of others that rank above the move's own strategy.
	higher []*measure
	bars   bars
	// opensAt is when the first node that was too young will be old enough.
	opensAt time.Time
	// skewedLater is set for a surge of a pod that has a hard spread constraint.
	skewedLater func(*cluster.Node) string
}

// destinationsFor needs the pod to be out of the settled view.
func (f *Forecaster) destinationsFor(request *Request) *destinations {
	d := &destinations{request: request, scene: f.scene(request.Strategy), bars: f.barsFor(request.Strategy, request.Pod)}
	from := f.placer.Cluster.Node(request.Pod.NodeName)
	if request.Kind != decision.OptionalMove || from == nil {
		return d
	}
	for _, s := range f.policy.Strategies {
		switch m := f.measureOf(s, request.Pod, from); {
		case s == request.Strategy:
			d.own = m
		case m == nil || (s.Mode == policy.DryRun && request.Strategy.Mode != policy.DryRun):
		case f.policy.Outranks(request.Strategy, s):
			d.outranked = append(d.outranked, m)
		case f.policy.Outranks(s, request.Strategy):
			d.others, d.higher = append(d.others, m), append(d.higher, m)
		default:
			d.others = append(d.others, m)
		}
	}
	return d
}

// flaw is why a feasible node would not do.
type flaw uint8

const (
	flawless flaw = iota
	skewing
	ownNode
	unasked
	notReady
	tooYoung
	outsideSelector
	barred
	closing
	noGain
	harmful
	overfull
)

func (d *destinations) flaw(node *cluster.NodeInfo) flaw {
	switch {
	case d.skewedLater != nil && d.skewedLater(node.Node) != "":
		return skewing
	case d.request.anyNodeWillDo():
		return flawless
	case node.Name == d.request.Pod.NodeName:
		return ownNode
	case d.request.To != "" && node.Name != d.request.To:
		return unasked
	case !node.Ready():
		return notReady
	case !d.request.Strategy.Evictor.NodeSelector.Matches(node.Labels):
		return outsideSelector
	case d.bars.covers(node):
		return barred
	}
	if opens := d.scene.OpensAt(node.Node); opens.After(d.scene.Now) {
		d.opensAt = timers.Earliest(d.opensAt, opens)
		return tooYoung
	}
	switch {
	case d.request.Kind != decision.OptionalMove:
		return flawless
	case !node.Available() || node.Closing() != "" || node.FindTaint((*cluster.Taint).Drains) != nil:
		return closing
	case !d.own.lowers(node):
		return noGain
	case d.harmed(node) != nil:
		return harmful
	case d.overfills(node) != "":
		return overfull
	}
	return flawless
}

func (d *destinations) good(node *cluster.NodeInfo) bool { return d.flaw(node) == flawless }

// overfills names a resource that the replacement would take past fillTo on the node, or nothing.
func (d *destinations) overfills(node *cluster.NodeInfo) (first corev1.ResourceName) {
	for name := range d.request.FillTo {
		want := d.request.Pod.Requests.Get(name)
		if want > 0 && node.Allocatable.Get(name) > 0 && node.Load.Get(name)+want > d.request.FillTo.Of(node.Node, name) && (first == "" || name < first) {
			first = name
		}
	}
	return first
}

// harmed returns a measure that vetoes the node. The ranks are strict, so every move lowers one sum and raises only lesser ones.
func (d *destinations) harmed(node *cluster.NodeInfo) *measure {
	for _, m := range d.outranked {
		if m.hardChange(node) > 0 {
			return m
		}
	}
	mendsHardRule := d.own.hardChange(node) < 0
	for _, m := range d.others {
		if (mendsHardRule && m.hardChange(node) > 0) || (!mendsHardRule && m.raises(node)) {
			return m
		}
	}
	return nil
}

// describe completes "node x ...".
func (d *destinations) describe(node *cluster.NodeInfo) string {
	switch d.flaw(node) {
	case skewing:
		return fmt.Sprintf("would break the spread over %s once the old pod has gone", d.skewedLater(node.Node))
	case ownNode:
		return "is the pod's own"
	case unasked:
		return "is not the one that was asked for"
	case notReady:
		return "is not Ready"
	case tooYoung:
		return "is too new, and counts as a destination from " + decision.Timestamp(d.scene.OpensAt(node.Node))
	case outsideSelector:
		return fmt.Sprintf("is outside the DefaultEvictor's nodeSelector %q", d.request.Strategy.Evictor.NodeSelector)
	case barred:
		return fmt.Sprintf("is one where rule %q would match it", d.bars.rule(node))
	case closing:
		return "is being emptied or is not available"
	case noGain:
		if d.own != nil && math.IsNaN(d.own.cost(node)) {
			return "has no fresh usage sample"
		}
		return "would not lower the " + d.request.Strategy.Strategy.(strategies.Measured).Measure()
	case harmful:
		m := d.harmed(node)
		return fmt.Sprintf("would raise the %s, which %s keeps low", m.name, m.strategy.ID.Name)
	case overfull:
		name := d.overfills(node)
		return fmt.Sprintf("would be filled past %g%% %s (`fillTo`)", d.request.FillTo[name], name)
	}
	return "would do"
}
