package placement

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhy(t *testing.T) {
	web := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}
	terms := []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelTopologyZone, LabelSelector: web}}
	plain := func(*corev1.Pod) {}
	port := func(p *corev1.Pod) { p.Spec.Containers[0].Ports = []corev1.ContainerPort{{HostPort: 80}} }
	needs := func(p *corev1.Pod) {
		p.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	}
	avoids := func(p *corev1.Pod) {
		p.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: terms}}
	}
	spreads := func(key string) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			p.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{TopologyKey: key, MaxSkew: 1, LabelSelector: web}}
		}
	}
	noAttachments := &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: "n1"}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
		{Name: "disk", Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(0))}},
	}}}
	for _, tt := range []struct {
		with objects
		pod  func(*corev1.Pod)
		want string
	}{
		{nil, plain, ""},
		{objects{node("n1", "a", cordoned)}, plain, "is cordoned"},
		{objects{node("n1", "a", tainted("gpu"))}, plain, "has the taint gpu:NoSchedule"},
		{nil, func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"disk": "ssd"} }, "does not meet the pod's node selector or affinity"},
		{nil, func(p *corev1.Pod) { p.Spec.HostNetwork, p.Spec.HostUsers = true, new(false) }, "does not declare the feature UserNamespacesHostNetworkSupport"},
		{objects{pod("p", "n1", cpu("1100m"), terminating)}, cpu("1500m"), "lacks cpu (needs 1500m, free 900m)"},
		{objects{pod("p", "n1", port)}, port, "has host port 80/TCP taken"},
		{objects{claim(corev1.ReadWriteOnce), zonalVolume("b")}, mounts, "is outside volume data's zone b"},
		{objects{claim(corev1.ReadWriteOnce), zonalVolume("a"), noAttachments}, mounts, "is at the attach limit of disk"},
		{objects{pod("p", "n1")}, spreads(corev1.LabelTopologyZone), "would exceed maxSkew 1 over topology.kubernetes.io/zone"},
		{nil, spreads("rack"), "has no label rack to spread over"},
		{objects{pod("p", "n2")}, needs, "is not near a pod that its affinity requires"},
		{objects{pod("p", "n1")}, avoids, "is near a pod that its anti-affinity forbids"},
		{objects{pod("p", "n1", avoids)}, plain, "is near a pod whose anti-affinity forbids it"},
	} {
		p := newPlacer(append(objects{node("n1", "a"), node("n2", "b")}, tt.with...)...)
		if got := p.preFilter(tt.pod).Why(p.Cluster.Node("n1")); got != tt.want {
			t.Errorf("got %q, want %q", got, tt.want)
		}
	}
}

func TestSummary(t *testing.T) {
	for _, tt := range []struct {
		name     string
		with     objects
		want     string
		feasible int
	}{
		{"the pod's own node is left out", nil, "", 0},
		{
			"commonest cause first",
			objects{node("n1", "a", cordoned), node("n2", "a"), node("n3", "a"), node("n4", "a"), pod("p", "n2", cpu("1100m")), pod("cycle", "n3", cpu("3"))},
			"2 lack cpu (needs 1500m, most free 900m), 1 is cordoned", 1,
		},
		{
			"five causes at most",
			objects{
				node("n1", "a", cordoned), node("n2", "a", tainted("a")), node("n3", "a", tainted("b")), node("n4", "a", tainted("c")),
				node("n5", "a", tainted("d")), node("n6", "a", tainted("e")),
			},
			"1 is cordoned, 1 has the taint a:NoSchedule, 1 has the taint b:NoSchedule, 1 has the taint c:NoSchedule, 1 has the taint d:NoSchedule, and 1 more cause", 0,
		},
	} {
		got, feasible := newPlacer(append(tt.with, node("own", "a"))...).preFilter(cpu("1500m")).Summary("own")
		if got != tt.want || len(feasible) != tt.feasible {
			t.Errorf("%s: got %q and %d feasible, want %q and %d", tt.name, got, len(feasible), tt.want, tt.feasible)
		}
	}
}
