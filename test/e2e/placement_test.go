package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/scenario"
)

func TestPodThatWouldComeBackStays(t *testing.T) {
	s := begin(t, steady, "a", "b")
	s.Place("drawn", layout{"a": 2}, fixture.Prefers(corev1.LabelHostname, "a"))
	control := s.Place("free", layout{"a": 2})
	p := policy{strategy: duplicates}
	r := s.start(p)

	r.WantWords(r.Await("Pod not evicted", "workload", workload("drawn"), "check", "placement"), "reason", "come back to node a")
	s.AwaitLayout("free", layout{"a": 1, "b": 1})
	r.WantRest(p)
	r.WantEvictedAmong(1, control["a"])
}

func TestZonalVolumePinsItsPod(t *testing.T) {
	s := begin(t, steady)
	s.AddNodes(inZone("a", "a"), inZone("b", "b"))
	pod := s.Place("db", layout{"a": 1}, s.zonalVolume("data", "a"))["a"][0]
	r := s.start(onTaints)

	s.Taint("a")
	r.WantWords(r.Await("Pod not evicted", "pod", pod, "check", "placement"), "reason", "volume", "data")
	r.WantEvicted()

	s.AddNodes(inZone("a2", "a"))
	s.AwaitLayout("db", layout{"a2": 1})
	r.WantEvicted(pod)
}

// zonalVolume binds a claim to a volume in one zone, and returns the option that mounts it.
func (s *environment) zonalVolume(name, zone string) fixture.PodOption {
	s.T.Helper()
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	s.Must(s.Create(s.Ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, NodeAffinity: &corev1.VolumeNodeAffinity{Required: fixture.NodesWith(zoneLabel, zone)},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "disk.example.com", VolumeHandle: name}},
		},
	}, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: scenario.Namespace, Name: name},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	}))
	s.Until(func() error {
		claim, err := s.Client.CoreV1().PersistentVolumeClaims(scenario.Namespace).Get(s.Ctx, name, metav1.GetOptions{})
		if err == nil && claim.Status.Phase != corev1.ClaimBound {
			err = fmt.Errorf("claim %s is %s", name, claim.Status.Phase)
		}
		return err
	})
	return fixture.Mounts(name)
}

func TestTakenHostPortHoldsAMove(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.Place("ingress", layout{"a": 1}, fixture.HostPort(8080))["a"][0]
	s.Place("squatter", layout{"b": 1}, fixture.HostPort(8080))
	r := s.start(onTaints)

	s.Taint("a")
	r.WantWords(r.Await("Pod not evicted", "pod", pod, "check", "placement"), "reason", "host port 8080")
	r.WantEvicted()

	s.Must(s.Scale(s.Ctx, "squatter", 0))
	s.AwaitLayout("ingress", layout{"b": 1})
	r.WantEvicted(pod)
}

func TestOneFreeSlotTakesOneOfThreePods(t *testing.T) {
	s := begin(t, steady)
	s.AddNodes(withCPU("a", "8"), withCPU("b", "2"))
	apps := []string{"one", "two", "three"}
	var pods []string
	for _, app := range apps {
		pods = append(pods, s.Place(app, layout{"a": 1}, fixture.Requests("1500m", "128Mi"))["a"]...)
	}
	r := s.start(onTaints, "-v=4") // the two that stay share one line otherwise

	s.Taint("a")
	moved := r.Await("Pod replaced", "node", "b", "ready", "true").Field("pod")
	for _, pod := range slices.DeleteFunc(pods, func(pod string) bool { return pod == moved }) {
		r.WantWords(r.Await("Pod not evicted", "pod", pod, "check", "placement"), "reason", "lacks cpu", "1500m")
	}
	r.WantRest(onTaints)
	r.WantEvicted(moved)
	for _, app := range apps {
		s.AwaitReady(app, 1)
	}
}
