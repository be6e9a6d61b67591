package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

var hardSpread = fixture.Spread(zoneLabel, corev1.DoNotSchedule)

func windowsNode(name, zone string) cluster.Node {
	node := inZone(name, zone)
	node.Labels[corev1.LabelOSStable] = "windows"
	return node
}

// joinWindowsPool has four Windows replicas in zone a when a Windows node joins in zone b. Zone c has only Linux.
func joinWindowsPool(t *testing.T, p policy, options ...fixture.PodOption) (*environment, *scenario.Reseat, []string) {
	t.Helper()
	s := begin(t, steady)
	s.AddNodes(windowsNode("win-a", "a"), inZone("linux-a", "a"), inZone("linux-b", "b"), inZone("linux-c", "c"))
	pods := s.Place("iis", layout{"win-a": 4}, append(options, func(pod *corev1.Pod) {
		pod.Spec.NodeSelector = map[string]string{corev1.LabelOSStable: "windows"}
	})...)
	r := s.start(p)
	r.WantEvicted()
	s.AddNodes(windowsNode("win-b", "b"))
	r.Await("Evaluated", "trigger", "NodeReady")
	return s, r, pods["win-a"]
}

func TestWindowsPool(t *testing.T) {
	t.Parallel()
	wantEven := func(s *environment, r *scenario.Reseat, p policy, pods []string) {
		s.T.Helper()
		r.AwaitCount(2, "Pod replaced", "strategy", spread, "node", "win-b", "helped", "true")
		s.AwaitLayout("iis", layout{"win-a": 2, "win-b": 2})
		r.WantRest(p)
		r.WantEvictedAmong(2, pods)
	}
	for name, p := range map[string]policy{
		"all nodes":    {strategy: spread},
		"nodeSelector": {strategy: spread, top: "nodeSelector: kubernetes.io/os=windows"},
	} {
		t.Run(name, func(t *testing.T) {
			s, r, pods := joinWindowsPool(t, p, hardSpread)
			wantEven(s, r, p, pods)
		})
	}
	t.Run("emptyDir", func(t *testing.T) {
		s, r, pods := joinWindowsPool(t, policy{strategy: spread}, hardSpread, fixture.Scratch)
		held := r.Await("Pod not evicted", "workload", workload("iis"), "check", "protection")
		r.WantWords(held, "reason", "emptyDir", "scratch")
		r.WantWords(held, "setting", "PodsWithLocalStorage")
		r.WantEvicted()

		control := policy{strategy: spread, evictor: "podProtections: {defaultDisabled: [PodsWithLocalStorage]}"}
		r.SetPolicy(control.String())
		wantEven(s, r, control, pods)
	})
	t.Run("ScheduleAnyway", func(t *testing.T) {
		p := policy{strategy: spread}
		s, r, pods := joinWindowsPool(t, p, fixture.Spread(zoneLabel, corev1.ScheduleAnyway))
		r.WantRest(p)
		r.WantEvicted()

		control := policy{strategy: spread, args: "constraints: [DoNotSchedule, ScheduleAnyway]"}
		r.SetPolicy(control.String())
		wantEven(s, r, control, pods)
	})
}

const twoZones text = `apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
- name: default
  pluginConfig:
  - {name: DefaultEvictor, args: {evictLocalStoragePods: true, nodeFit: false}}
  - {name: RemovePodsViolatingInterPodAntiAffinity}
  - {name: RemovePodsViolatingNodeTaints}
  - {name: RemovePodsViolatingTopologySpreadConstraint}
  - {name: RemovePodsHavingTooManyRestarts, args: {podRestartThreshold: 50}}
  plugins:
    balance:
      enabled: [RemovePodsViolatingTopologySpreadConstraint]
    deschedule:
      enabled: [RemovePodsViolatingInterPodAntiAffinity, RemovePodsViolatingNodeTaints, RemovePodsHavingTooManyRestarts]
` + noWaits

func TestTwoOfThreeZones(t *testing.T) {
	t.Parallel()
	setUp := func(t *testing.T, where layout) (*environment, []string) {
		t.Helper()
		s := begin(t, steady)
		s.AddNodes(inZone("a", "a"), inZone("b", "b"), inZone("c", "c"))
		return s, s.Place("web", where, hardSpread, fixture.Requires(zoneLabel, "a", "b"))["a"]
	}
	t.Run("5 and 4 stay", func(t *testing.T) {
		s, _ := setUp(t, layout{"a": 5, "b": 4})
		r := s.start(twoZones)
		s.AddNodes(inZone("c2", "c"))
		r.Await("Evaluated", "trigger", "NodeReady")
		r.WantRest(twoZones)
		r.WantEvicted()
		r.WantCount(0, "Pod not evicted")
	})
	t.Run("9 and 0 take four moves", func(t *testing.T) {
		s, pods := setUp(t, layout{"a": 9})
		r := s.start(twoZones)
		r.AwaitCount(4, "Pod replaced", "node", "b", "helped", "true")
		s.AwaitLayout("web", layout{"a": 5, "b": 4})
		r.WantRest(twoZones)
		r.WantEvictedAmong(4, pods)
	})
	t.Run("a full zone gets one replica at a time", func(t *testing.T) {
		s, pods := setUp(t, layout{"a": 9})
		s.ballast("3950m", layout{"b": 1})
		// With the default of one, maxUnavailable would do the pacing.
		p := twoZones + "safety: {maxUnavailable: 50%}\n"
		r := s.start(p)
		r.WantWords(r.Await("Evicted pod"), "caveat", "autoscaler")
		r.WantWords(r.Await("Pod not evicted", "check", "placement"), "reason", "one replica at a time")
		s.AwaitUnschedulable("web")
		r.WantRest(p)
		r.WantEvictedAmong(1, pods)

		s.AddNodes(inZone("b2", "b")) // as an autoscaler would
		r.AwaitCount(4, "Pod replaced", "node", "b2", "helped", "true")
		s.AwaitLayout("web", layout{"a": 5, "b2": 4})
		r.WantRest(p)
		r.WantEvictedAmong(4, pods)
	})
}
