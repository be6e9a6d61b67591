package whatif

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// The defaults of the node lifecycle controller.
const (
	unhealthyZoneThreshold = 0.55
	largeZoneSize          = 50
	labelExcludeDisruption = "node.kubernetes.io/exclude-disruption"
)

func unreachable(effect corev1.TaintEffect) cluster.Taint {
	return cluster.Taint{Taint: corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: effect}}
}

// fail silences the kubelets, and then does what the node lifecycle and taint eviction controllers do.
func (p *play) fail() {
	for _, name := range p.Failed {
		p.fake.Apply(p.Cluster.Node(name).With(func(n *cluster.Node) {
			n.Condition, n.ConditionSince = corev1.ConditionUnknown, time.Time{}
			n.Taints = append(slices.DeleteFunc(n.Taints, func(t cluster.Taint) bool {
				return t.Key == corev1.TaintNodeUnreachable || t.Key == corev1.TaintNodeNotReady
			}), unreachable(corev1.TaintEffectNoSchedule))
		}))
	}
	health := zoneHealthOf(p.Cluster)
	for _, name := range p.Failed {
		node := p.Cluster.Node(name)
		spared := health.sparing(node.Node)
		if spared == "" {
			p.fake.Apply(node.With(func(n *cluster.Node) { n.Taints = append(n.Taints, unreachable(corev1.TaintEffectNoExecute)) }))
		}
		for _, pod := range p.livePods(name) {
			p.lose(pod, spared)
		}
	}
}

// lose is for a pod on a lost node. spared says why no pod there is deleted, if none is.
func (p *play) lose(pod *cluster.Pod, spared string) {
	if spared = cmp.Or(spared, tolerance(pod)); spared == "" {
		p.stop(pod)
		return
	}
	p.displace(pod, spared)
	p.fake.Apply(pod.With(func(unready *cluster.Pod) { unready.Ready = false }))
}

// tolerance says why a pod outlasts the Horizon on a lost node, if it does. The first toleration that matches counts.
func tolerance(pod *cluster.Pod) string {
	taint := unreachable(corev1.TaintEffectNoExecute)
	for _, toleration := range pod.Tolerations {
		one, seconds := cluster.Rules{Tolerations: []corev1.Toleration{toleration}}, toleration.TolerationSeconds
		switch {
		case !one.Tolerates(&taint):
			continue
		case seconds == nil:
			return fmt.Sprintf("it tolerates the taint %s with no time limit, so it is never deleted", taint.Key)
		case *seconds > int64(Horizon.Seconds()):
			return fmt.Sprintf("it tolerates the taint %s for %d seconds, and is deleted only then", taint.Key, *seconds)
		}
		break
	}
	return ""
}

type zone struct{ region, name string }

func zoneOf(node *cluster.Node) zone {
	return zone{node.Labels[corev1.LabelTopologyRegion], node.Zone()}
}

// zoneHealth counts nodes, as the node lifecycle controller does before it taints any.
type zoneHealth struct{ ready, notReady map[zone]int }

func zoneHealthOf(c *cluster.Cluster) zoneHealth {
	h := zoneHealth{map[zone]int{}, map[zone]int{}}
	for _, node := range c.Nodes() {
		switch {
		case node.Labels.Has(labelExcludeDisruption):
		case node.Ready():
			h.ready[zoneOf(node.Node)]++
		default:
			h.notReady[zoneOf(node.Node)]++
		}
	}
	return h
}

// sparing says why Kubernetes would delete no pod of a lost node. It is empty if it would.
func (h zoneHealth) sparing(node *cluster.Node) string {
	ready, notReady := h.ready[zoneOf(node)], h.notReady[zoneOf(node)]
	switch all := ready + notReady; {
	case len(h.ready) == 0:
		return "Kubernetes deletes no pod while every node is down"
	case ready > 0 && notReady > 2 && float64(notReady) >= unhealthyZoneThreshold*float64(all) && all <= largeZoneSize:
		return fmt.Sprintf("Kubernetes deletes no pod while most of a small zone is down (%d of %d nodes)", notReady, all)
	}
	return ""
}
