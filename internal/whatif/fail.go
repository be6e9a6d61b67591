package whatif

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/workload"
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
	switch {
	case spared != "":
	case toleratesForever(pod):
		spared = "it tolerates the taint " + corev1.TaintNodeUnreachable + " with no time limit, so it is never deleted"
	case workload.For(pod.Workload.Kind).Timing == workload.WhenGone:
		p.displace(pod, fmt.Sprintf("it stays Terminating, and its %s waits until the node is back, is deleted or has the taint %s",
			pod.Workload.Kind.Name(), corev1.TaintNodeOutOfService))
		p.fake.Delete(pod, "")
		return
	default:
		p.displace(pod, "")
		p.fake.Delete(pod, "")
		return
	}
	p.displace(pod, spared)
	p.fake.Apply(pod.With(func(unready *cluster.Pod) { unready.Ready = false }))
}

// toleratesForever goes by the first toleration that matches, as the controller does.
func toleratesForever(pod *cluster.Pod) bool {
	taint := unreachable(corev1.TaintEffectNoExecute)
	for _, toleration := range pod.Tolerations {
		if one := (cluster.Rules{Tolerations: []corev1.Toleration{toleration}}); one.Tolerates(&taint) {
			return toleration.TolerationSeconds == nil
		}
	}
	return false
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
