package triggers

import (
	"maps"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

// rereadSpacing bounds how often all nodes are sorted anew when thresholds follow the mean.
const rereadSpacing = time.Second

// fillingLasts is how long after its last pod a node that was underutilized goes on receiving. It outlasts
// a slow start or a usage sample, but a node that has long been of normal load is no reason to evict.
const fillingLasts = 15 * time.Minute

// gauge keeps one strategy's Levels, and signals when a node crosses a threshold.
type gauge struct {
	strategies.Gauge
	relative bool
	source   cluster.UsageSource
	strategy *policy.Strategy
	levels   *strategies.Levels
	filling  map[string]time.Time
	// rereadAt is set while a change has moved the mean.
	readAt, rereadAt time.Time
}

func newGauge(s *policy.Strategy, measured strategies.Gauge, scene *strategies.Scene) *gauge {
	for level := strategies.Under; level <= strategies.Over; level++ {
		scene.Levels[level] = map[string]time.Time{}
	}
	scene.Filling = map[string]time.Time{}
	return &gauge{Gauge: measured, relative: measured.Relative(), source: measured.UsageSource(), strategy: s, levels: &scene.Levels, filling: scene.Filling}
}

func (d *Dispatcher) readGauges(change cluster.Change) {
	if len(d.gauges) == 0 {
		return
	}
	ref := change.Ref()
	var nodes [2]string
	if old, pod := change.Pods(); ref.Kind == cluster.KindPod && shifts(old, pod) {
		nodes = [2]string{nodeOf(old), nodeOf(pod)}
	} else if ref.Kind == cluster.KindNode {
		nodes[0] = ref.Name
	}
	for _, g := range d.gauges {
		if old, pod := change.Pods(); old == nil && pod != nil && pod.Reserved {
			d.fill(g, pod.NodeName)
		}
		switch {
		case ref.Kind == cluster.KindUsage && ref.Name == string(g.source):
			d.readAll(g)
		case nodes == [2]string{}:
		case g.relative:
			if g.rereadAt = g.readAt; !d.options.Unpaced {
				g.rereadAt = g.readAt.Add(rereadSpacing)
			}
			if change.New == nil && ref.Kind == cluster.KindNode {
				d.read(g, nil, ref.Name)
			}
		default:
			classify := d.classifier(g)
			d.read(g, classify, nodes[0])
			d.read(g, classify, nodes[1])
		}
	}
}

// fill notes that Reseat has sent a pod to a node. It comes before the reading that may end the node's time as an underutilized one.
func (d *Dispatcher) fill(g *gauge, name string) {
	now, node := d.now(), d.options.Cluster.Node(name)
	maps.DeleteFunc(g.filling, func(_ string, until time.Time) bool { return !until.After(now) })
	since, receives := g.levels[strategies.Under][name]
	receives = receives && node != nil && !since.Add(d.Scene(g.strategy).After(cluster.UtilizationChanged, node.Node, nil)).After(now)
	if _, filling := g.filling[name]; filling || receives {
		g.filling[name] = now.Add(fillingLasts)
	}
}

func nodeOf(pod *cluster.Pod) string {
	if pod == nil {
		return ""
	}
	return pod.NodeName
}

// classifier leaves the nodes unmeasured from the strategy's first panic on.
func (d *Dispatcher) classifier(g *gauge) func(*cluster.NodeInfo) strategies.Level {
	var classify func(*cluster.NodeInfo) strategies.Level
	works := d.contain(g.strategy, cluster.Pool(), func() { classify = g.Classifier(d.Scene(g.strategy)) })
	return func(node *cluster.NodeInfo) (level strategies.Level) {
		works = works && d.contain(g.strategy, cluster.NodeTarget(node.Name), func() { level = classify(node) })
		return level
	}
}

func (d *Dispatcher) readAll(g *gauge) {
	g.readAt, g.rereadAt = d.now(), time.Time{}
	classify := d.classifier(g)
	for _, node := range d.options.Cluster.Nodes() {
		d.read(g, classify, node.Name)
	}
}

func (d *Dispatcher) read(g *gauge, classify func(*cluster.NodeInfo) strategies.Level, name string) {
	level := strategies.Unmeasured
	node := d.options.Cluster.Node(name)
	if node != nil && classify != nil {
		level = classify(node)
	}
	if node == nil || level == strategies.Over {
		delete(g.filling, name)
	}
	if _, unchanged := g.levels[level][name]; unchanged {
		return
	}
	_, wasUnder := g.levels[strategies.Under][name]
	for _, nodes := range g.levels {
		delete(nodes, name)
	}
	if level == strategies.Unmeasured {
		return
	}
	var since time.Time
	if !d.options.UndatedIsOld {
		since = d.now()
	}
	g.levels[level][name] = since
	d.options.Observer.Signalled(cluster.UtilizationChanged)
	// A node that is being filled is a receiver again once it has a fresh sample.
	if level != strategies.Normal || (!wasUnder && g.filling[name].After(d.now())) {
		d.route(cluster.Signal{Event: cluster.UtilizationChanged, Node: node.Node, OldNode: node.Node, Since: since}, []*policy.Strategy{g.strategy})
	}
}
