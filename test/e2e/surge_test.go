package e2e

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestSurgeMovesALoneReplica(t *testing.T) {
	t.Parallel()
	for _, budget := range []bool{false, true} {
		t.Run(fmt.Sprint("budget ", budget), func(t *testing.T) {
			s := beginLone(t, surging)
			if budget {
				s.behindBudget()
			}
			generation := []string{"get", "deployment", solo, "-o", "jsonpath={.metadata.generation}"}
			before := s.kubectl(generation...)
			r, release := s.midSurge(surges)
			r.WantEvicted()
			release()
			r.WantWords(r.Await("Evicted pod", "pod", s.old, "surge", "true"), "reason", maintenance)
			r.Await("Pod replaced", "pod", s.old, "node", "b", "helped", "true", "surge", "true", "unreadyFor", "0")
			s.wantMoved()
			r.WantEvicted(s.old)
			if after := s.kubectl(generation...); after != before {
				t.Errorf("the Deployment's generation went from %s to %s", before, after)
			}
			s.awaitOutput([]string{"get", "events", "--field-selector=involvedObject.name=" + scenario.Bare(s.old)}, "Surging", "available already")
		})
	}
}

func TestSurgeNeverRunsTwoPodsWhereARolloutWouldNot(t *testing.T) {
	t.Parallel()
	for reason, patch := range map[string]string{
		"strategy Recreate": `{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`,
		"maxSurge of 0":     `{"spec":{"strategy":{"rollingUpdate":{"maxSurge":0,"maxUnavailable":1}}}}`,
		"is ReadWriteOnce":  "",
	} {
		t.Run(reason, func(t *testing.T) {
			s := &lone{environment: begin(t, surging, "a", "b")}
			var options []fixture.PodOption
			if patch == "" {
				s.apply(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: data}, spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: example.com, volumeHandle: data}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
				s.awaitOutput([]string{"get", "pvc", "data"}, "Bound")
				options = append(options, fixture.Mounts("data"))
			}
			s.old = s.Place(solo, layout{"a": 1}, options...)["a"][0]
			if patch != "" {
				s.patchDeployment(patch)
			}
			cautious := policy{strategy: taints, top: "moves: {surge: Always}\nsafety: {allowDowntime: false}"}
			s.Taint("a")
			r := s.start(cautious)
			r.WantWords(r.Await("Pod not evicted", "pod", s.old, "check", "availability"), "reason", "moves.surge cannot help", reason)

			r.SetPolicy(policy{strategy: taints, top: "moves: {surge: Always}"}.String())
			r.WantWords(r.Await("Evicted pod", "pod", s.old, "downtime", "true"), "noSurge", reason)
			s.awaitSettled(layout{"b": 1})
			if patches := r.Proxy.Requests(isPodPatch); len(patches) > 0 {
				t.Errorf("%d pods were patched", len(patches))
			}
		})
	}
}

func TestSurgeThatFailsLeavesTheOldPod(t *testing.T) {
	t.Parallel()
	for reason, test := range map[string]struct {
		timeout string
		options []fixture.PodOption
		trouble func(*lone, *scenario.Reseat)
	}{
		"did not become available": {"3s", nil, func(s *lone, _ *scenario.Reseat) { s.holdNewPods() }},
		"found no node":            {"3s", []fixture.PodOption{fixture.Scheduler("absent")}, func(*lone, *scenario.Reseat) {}},
		"exceeded quota": {"10m", nil, func(s *lone, _ *scenario.Reseat) {
			s.kubectl("create", "quota", "pods", "--hard=pods=3") // solo and the two agents
			s.awaitOutput([]string{"get", "quota", "pods"}, "3/3")
		}},
		"could not be evicted": {"6s", nil, func(_ *lone, r *scenario.Reseat) {
			r.Proxy.Intercept(cluster.Request.IsEviction, -1, cluster.Reply(apierrors.NewTooManyRequests("a webhook says no", 0)))
		}},
	} {
		t.Run(reason, func(t *testing.T) {
			s := beginLone(t, surging, test.options...).behindBudget()
			r := s.start(surgeOnTaints(test.timeout))
			test.trouble(s, r)
			s.Taint("a")
			r.WantWords(r.Await("Surge rolled back", "pod", s.old), "reason", reason)
			r.Await("Backing off", "workload", workload(solo))
			r.Await("Pod not evicted", "pod", s.old, "check", "backoff")
			s.wantOldPodBack()
			s.WantEvicted()
		})
	}
}

func TestSurgeMeetsAChangeHalfWay(t *testing.T) {
	t.Parallel()
	rolledBack := func(s *lone, r *scenario.Reseat, reason string) {
		s.T.Helper()
		r.WantWords(r.Await("Surge rolled back", "pod", s.old), "reason", reason)
	}
	for name, test := range map[string]func(s *lone, r *scenario.Reseat, release func()){
		"a rollout": func(s *lone, r *scenario.Reseat, release func()) {
			s.kubectl("set", "image", "deployment/solo", "main=app:2")
			rolledBack(s, r, "rolling out")
			release()
			s.kubectl("rollout", "status", "deployment/solo")
			if pods := s.awaitSettled(layout{"b": 1}); pods[0].Spec.Containers[0].Image != "app:2" {
				s.T.Errorf("pod %s still runs the old image", pods[0].Name)
			}
			s.wantAlwaysServed()
		},
		"a scale up": func(s *lone, r *scenario.Reseat, release func()) {
			s.Must(s.Scale(s.Ctx, solo, 3))
			release()
			r.Await("Evicted pod", "pod", s.old, "surge", "true")
			s.awaitSettled(layout{"b": 3})
			s.wantAlwaysServed()
		},
		"a scale to 0": func(s *lone, r *scenario.Reseat, _ func()) {
			s.Must(s.Scale(s.Ctx, solo, 0))
			rolledBack(s, r, "scaled to 0")
			s.awaitSettled(layout{})
		},
		"a deleted Deployment": func(s *lone, _ *scenario.Reseat, _ func()) {
			s.kubectl("delete", "deployment", solo)
			s.awaitSettled(layout{})
		},
		"a Deployment that leaves orphans": func(s *lone, r *scenario.Reseat, _ func()) {
			s.kubectl("delete", "deployment", solo, "--cascade=orphan", "--wait=false")
			r.Await("Surge rolled back", "pod", s.old)
			s.wantOldPodBack()
		},
		"a deleted old pod": func(s *lone, r *scenario.Reseat, release func()) {
			s.deletePod(s.old)
			release()
			r.Await("Pod replaced", "pod", s.old, "node", "b")
			s.awaitSettled(layout{"b": 1})
			r.WantEvicted()
		},
		"a pause": func(s *lone, r *scenario.Reseat, _ func()) {
			s.pause()
			rolledBack(s, r, "reseat/paused")
			s.wantOldPodBack()
		},
		"a policy that no longer surges": func(s *lone, r *scenario.Reseat, _ func()) {
			r.SetPolicy(onTaints.String())
			rolledBack(s, r, "moves.surge is Never")
			s.wantOldPodBack()
			r.WantWords(r.Await("Pod not evicted", "pod", s.old, "setting", "PodDisruptionBudget solo, or moves.surge"), "reason", "will never allow one")
		},
		"another policy edit": func(s *lone, r *scenario.Reseat, release func()) {
			r.SetPolicy(surgeOnTaints("9m").String())
			release()
			s.wantMoved()
			r.WantCount(1, "Pod detached")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := beginLone(t, surging).behindBudget()
			r, release := s.midSurge(surges)
			test(s, r, release)
		})
	}
}

func TestSurgeOutlivesItsOldPodsNode(t *testing.T) {
	s := beginLone(t, fragile).behindBudget()
	s.InstallWith(scenario.Surge)
	r, release := s.midSurge(surges)
	s.Must(s.StopKubelet("a"))
	s.awaitTaint("a", corev1.TaintNodeUnreachable)
	release()
	r.Await("Evicted pod", "pod", s.old)
	s.awaitSettled(layout{"b": 1})
}

func TestSurgeLetsARealDrainFinish(t *testing.T) {
	s := beginLone(t, surging).behindBudget()
	s.Place("pair", layout{"a": 2})
	s.Must(s.Create(s.Ctx, scenario.PDB("pair", "pair", 2)))
	s.KeepAvailable("pair", 2)
	s.Place("free", layout{"a": 1})
	r := s.start(policy{strategy: "UnblockDrains", top: "moves: {surge: WhenNeeded}"})

	s.kubectl("drain", "a", "--ignore-daemonsets", "--timeout=2m")
	s.wantMoved()
	s.AwaitLayout("pair", layout{"b": 2})
	r.WantWords(r.Await("Pod detached", "pod", s.old, "strategy", "UnblockDrains"), "reason", "is cordoned", "PodDisruptionBudget solo")
	r.WantCount(3, "Pod detached")
	if slices.ContainsFunc(r.Lines(cluster.Message("Evicted pod")), func(line cluster.LogLine) bool { return line.Field("surge") != "true" }) {
		t.Error("UnblockDrains evicted a pod without a surge")
	}
}

func TestSurgeWithoutThePermission(t *testing.T) {
	s := beginLone(t, steady).behindBudget()
	free := s.Place("free", layout{"a": 1})["a"][0]
	s.Taint("a")
	r := s.start(surges)
	r.WantWords(r.Await("Evicted pod", "pod", free, "downtime", "true"), "noSurge", "may not patch pods")
	r.WantWords(r.Await("Pod not evicted", "pod", s.old, "check", "pdb"), "setting", "permissions.surge")
	r.WantCount(1, "Missing permission")
	s.wantOldPodBack()
}

func TestSurgeInADryRunWritesNothing(t *testing.T) {
	s := beginLone(t, surging).behindBudget()
	s.Taint("a")
	r := s.start(surges, "--dry-run")
	r.Await("Pod detached", "pod", s.old, "dryRun", "true")
	r.Await("Evicted pod", "pod", s.old, "surge", "true", "dryRun", "true")
	if writes := r.Proxy.Requests(func(request cluster.Request) bool { return request.Method != "GET" }); len(writes) > 0 {
		t.Errorf("the dry run made %d writes", len(writes))
	}
	s.wantOldPodBack()
}
