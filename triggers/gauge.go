package triggers

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

// rereadSpacing bounds how often all nodes are sorted anew when thresholds follow the mean.
const rereadSpacing = time.Second

// gauge keeps one strategy's Levels, and signals when a node crosses a threshold.
type gauge struct {
	strategies.Gauge
	relative bool
	source   cluster.UsageSource
	strategy *policy.Strategy
	levels   *strategies.Levels
	// rereadAt is set while a change has moved the mean.
	readAt, rereadAt time.Time
}

func newGauge(s *policy.Strategy, measured strategies.Gauge, scene *strategies.Scene) *gauge {
	for level := strategies.Under; level <= strategies.Over; level++ {
		scene.Levels[level] = map[string]time.Time{}
	}
	return &gauge{Gauge: measured, relative: measured.Relative(), source: measured.UsageSource(), strategy: s, levels: &scene.Levels}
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
	if _, unchanged := g.levels[level][name]; unchanged {
		return
	}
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
	if level != strategies.Normal {
		d.route(cluster.Signal{Event: cluster.UtilizationChanged, Node: node.Node, OldNode: node.Node, Since: since}, []*policy.Strategy{g.strategy})
	}
}
