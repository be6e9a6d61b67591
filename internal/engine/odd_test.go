package engine_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	f "github.com/reseat/reseat/internal/fixture"
)

func TestOddObjectsStopNothingElse(t *testing.T) {
	emptySelectors := func(p *corev1.Pod) {
		p.Spec.TopologySpreadConstraints[0].LabelSelector = &metav1.LabelSelector{}
		p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].LabelSelector = nil
	}
	unparsable := func(p *corev1.Pod) {
		p.Spec.TopologySpreadConstraints[0].LabelSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "k", Operator: "Near"}}
	}
	bare := metav1.ObjectMeta{Namespace: f.Namespace, Name: "bare"}
	r := newEnv(t, everyStrategy(), brokenAndSpare(), f.App("web", "a"), f.Objects{
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "blank"}},
		&corev1.Pod{ObjectMeta: bare, Spec: corev1.PodSpec{NodeName: "blank"}},
		&policyv1.PodDisruptionBudget{ObjectMeta: bare},
		&corev1.Service{ObjectMeta: bare},
		&corev1.PersistentVolumeClaim{ObjectMeta: bare},
		f.Pod("adrift", "no-such-node", f.Owner("Thing", "t")),
		f.Pod("unbound", "a", f.Owner("Thing", "u"), f.Mounts("bare")),
		f.Pod("unparsable", "a", f.Owner("Thing", "v"), f.Spread(zone, corev1.DoNotSchedule), unparsable),
		f.Pod("indifferent", "b", f.Owner("Thing", "w"), f.Spread(host, corev1.DoNotSchedule), f.Avoids("x", host), emptySelectors, f.Waiting("\x1b[2J\n")),
	})
	r.run(time.Hour)
	r.expectEvicted("web-0")
	r.expectExplained("bare", "no owner")
	r.expectExplained("adrift", "does not exist")
	r.expectExplained("unbound", "volume bare is not bound")
	r.expectExplained("unparsable", "cannot be parsed")
	r.expectExplained("indifferent", "does not select the pod itself")
}
