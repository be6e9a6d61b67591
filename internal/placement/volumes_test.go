package placement

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestPin(t *testing.T) {
	once, many := claim(corev1.ReadWriteOnce), claim(corev1.ReadWriteMany)
	for _, tt := range []struct {
		name string
		with objects
		want string
	}{
		{"the zone has another node, even a cordoned one", objects{once, node("n2", "a", cordoned), node("n3", "b")}, ""},
		{"the zone's only node", objects{once, node("n2", "b")}, "every other node is outside volume data's zone a"},
		{"the cluster's only node", objects{once}, ""},
		{"shared", objects{once, node("n2", "a"), pod("cycle", "n1", mounts)}, "ReadWriteOnce volume data is shared with ns/cycle, which keeps it on node n1"},
		{"shared with a pod that is leaving", objects{once, node("n2", "a"), pod("cycle", "n1", mounts, terminating)}, ""},
		{"shared and ReadWriteMany", objects{many, node("n2", "a"), pod("cycle", "n1", mounts)}, ""},
	} {
		p := newPlacer(append(tt.with, node("n1", "a"), zonalVolume("a"), pod("p", "n1", mounts))...)
		pinned := p.Cluster.Pod("ns", "p")
		if got := p.PreFilter(pinned.Template).Pin(pinned); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func TestUnknown(t *testing.T) {
	unbound := func(c *corev1.PersistentVolumeClaim) { c.Spec.VolumeName = "" }
	deleted := func(c *corev1.PersistentVolumeClaim) { c.DeletionTimestamp = new(metav1.Unix(1, 0)) }
	for _, tt := range []struct {
		with   objects
		pod    func(*corev1.Pod)
		want   string
		pinned bool
	}{
		{objects{claim(corev1.ReadWriteOnce), zonalVolume("a")}, mounts, "", false},
		{nil, mounts, "volume data cannot be read, so it may tie the pod to its node", true},
		{objects{claim(corev1.ReadWriteOnce)}, mounts, "volume data cannot be read, so it may tie the pod to its node", true},
		{objects{claim(corev1.ReadWriteOnce, unbound)}, mounts, "volume data is not bound", true},
		{objects{claim(corev1.ReadWriteOnce, deleted), zonalVolume("a")}, mounts, "volume data is being deleted, so a replacement could not mount it", true},
	} {
		if cycle := newPlacer(tt.with...).preFilter(tt.pod); cycle.Unknown != tt.want || cycle.MayBePinned != tt.pinned {
			t.Errorf("got %q and %t, want %q and %t", cycle.Unknown, cycle.MayBePinned, tt.want, tt.pinned)
		}
	}
}
