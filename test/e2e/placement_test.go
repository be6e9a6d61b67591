package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/scenario"
)

func TestPodThatWouldComeBackStays(t *testing.T) {
	s := begin(t, steady, "a", "b")
	s.place("drawn", layout{"a": 2}, scenario.PreferNodes(corev1.LabelHostname, "a"))
	control := s.place("free", layout{"a": 2})
	p := policy{strategy: duplicates}
	r := s.start(p)

	r.wantWords(r.await("Pod not evicted", "workload", workload("drawn"), "check", "placement"), "reason", "come back to node a")
	s.awaitLayout("free", layout{"a": 1, "b": 1})
	r.wantRest(p)
	r.wantEvictedAmong(1, control["a"])
}

func TestZonalVolumePinsItsPod(t *testing.T) {
	s := begin(t, steady)
	s.addNodes(inZone("a", "a"), inZone("b", "b"))
	pod := s.place("db", layout{"a": 1}, s.zonalVolume("data", "a"))["a"][0]
	r := s.start(onTaints)

	s.taint("a")
	r.wantWords(r.await("Pod not evicted", "pod", pod, "check", "placement"), "reason", "volume", "data")
	r.wantEvicted()

	s.addNodes(inZone("a2", "a"))
	s.awaitLayout("db", layout{"a2": 1})
	r.wantEvicted(pod)
}

// zonalVolume binds a claim to a volume in one zone, and returns the option that mounts it.
func (s *scene) zonalVolume(name, zone string) scenario.Option {
	s.t.Helper()
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	s.must(s.Create(s.ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, NodeAffinity: &corev1.VolumeNodeAffinity{Required: scenario.NodesWith(zoneLabel, zone)},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: name}},
		},
	}, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: scenario.Namespace, Name: name},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	}))
	s.until(func() error {
		claim, err := s.Client.CoreV1().PersistentVolumeClaims(scenario.Namespace).Get(s.ctx, name, metav1.GetOptions{})
		if err == nil && claim.Status.Phase != corev1.ClaimBound {
			err = fmt.Errorf("claim %s is %s", name, claim.Status.Phase)
		}
		return err
	})
	return scenario.Volume(name, corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}})
}

func TestTakenHostPortHoldsAMove(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.place("ingress", layout{"a": 1}, scenario.HostPort(8080))["a"][0]
	s.place("squatter", layout{"b": 1}, scenario.HostPort(8080))
	r := s.start(onTaints)

	s.taint("a")
	r.wantWords(r.await("Pod not evicted", "pod", pod, "check", "placement"), "reason", "host port 8080")
	r.wantEvicted()

	s.must(s.Scale(s.ctx, "squatter", 0))
	s.awaitLayout("ingress", layout{"b": 1})
	r.wantEvicted(pod)
}

func TestOneFreeSlotTakesOneOfThreePods(t *testing.T) {
	s := begin(t, steady)
	s.addNodes(withCPU("a", "8"), withCPU("b", "2"))
	apps := []string{"one", "two", "three"}
	var pods []string
	for _, app := range apps {
		pods = append(pods, s.place(app, layout{"a": 1}, scenario.Requests("1500m", "128Mi"))["a"]...)
	}
	r := s.start(onTaints)

	s.taint("a")
	moved := r.await("Pod replaced", "node", "b", "ready", "true").Field("pod")
	for _, pod := range slices.DeleteFunc(pods, func(pod string) bool { return pod == moved }) {
		r.wantWords(r.await("Pod not evicted", "pod", pod, "check", "placement"), "reason", "lacks cpu", "1500m")
	}
	r.wantRest(onTaints)
	r.wantEvicted(moved)
	for _, app := range apps {
		s.awaitReady(app, 1)
	}
}
