package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// killAt kills the process when it makes a request, before or after that takes effect, and deletes the ledger.
// cause must lead to the request.
func (s *lone) killAt(r *scenario.Reseat, request func(cluster.Request) bool, takesEffect bool, cause func()) {
	s.T.Helper()
	came := make(chan struct{})
	r.Proxy.Intercept(request, 1, func(w http.ResponseWriter, request *http.Request, forward http.Handler) {
		if takesEffect {
			forward.ServeHTTP(httptest.NewRecorder(), request)
		}
		close(came)
		cluster.Hang(w, request, forward)
	})
	cause()
	select {
	case <-came:
	case <-s.Ctx.Done():
		s.T.Fatal("the request never came")
	}
	s.kill(r)
}

func (s *lone) kill(r *scenario.Reseat) {
	s.T.Helper()
	r.Kill()
	s.Must(s.Installation.Forget(s.Ctx))
}

func (s *lone) pause() {
	s.patchPolicyConfigMap(`{"metadata":{"annotations":{"reseat/paused":"true"}}}`)
}

func TestSurgeSurvivesAKillInEveryPhase(t *testing.T) {
	t.Parallel()
	for _, takesEffect := range []bool{false, true} {
		t.Run(fmt.Sprint("Detaching ", takesEffect), func(t *testing.T) {
			s := beginLone(t, surging).behindBudget()
			s.killAt(s.start(surges), isDetach, takesEffect, func() { s.Taint("a") })
			s.launch().Await("Evicted pod", "pod", s.old, "surge", "true")
			s.wantMoved()
		})
		t.Run(fmt.Sprint("Surging ", takesEffect), func(t *testing.T) {
			s := beginLone(t, surging).behindBudget()
			r, release := s.midSurge(surges)
			if s.kill(r); takesEffect {
				release()
				s.AwaitReady(solo, 2)
			}
			r = s.launch()
			r.Await("Surge resumed", "pod", s.old, "strategy", taints)
			release()
			r.Await("Pod replaced", "pod", s.old, "node", "b", "helped", "true")
			s.wantMoved()
		})
		t.Run(fmt.Sprint("Evicting ", takesEffect), func(t *testing.T) {
			s := beginLone(t, surging).behindBudget()
			r, release := s.midSurge(surges)
			s.killAt(r, cluster.Request.IsEviction, takesEffect, release)
			s.launch().Await("Evaluated", "trigger", "Startup")
			s.wantMoved()
			s.WantEvicted([]string{s.old})
		})
		t.Run(fmt.Sprint("RollingBack ", takesEffect), func(t *testing.T) {
			s := beginLone(t, surging).behindBudget()
			r, _ := s.midSurge(surges)
			s.killAt(r, isAttach, takesEffect, s.pause)
			s.launch().Await("Pod not evicted", "pod", s.old, "check", "paused")
			s.wantOldPodBack()
		})
	}
}

func TestSurgeSurvivesAChangeOfLeader(t *testing.T) {
	s := beginLone(t, surging).behindBudget()
	leader, release := s.midSurge(surges)
	standby := s.launch()
	standby.Await("Standing by")
	s.Must(leader.Stop(s.Ctx))
	standby.Await("Surge resumed", "pod", s.old)
	release()
	standby.Await("Evicted pod", "pod", s.old, "surge", "true")
	s.wantMoved()
	standby.WantCount(0, "Pod detached")
}

func (s *environment) cleanup(access cluster.Access, args ...string) string {
	s.T.Helper()
	cmd := exec.CommandContext(s.Ctx, scenario.Binary(), append([]string{"cleanup", "--kubeconfig", access.Kubeconfig}, args...)...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.T.Fatalf("%v: %s", err, output)
	}
	return string(output)
}

func TestSurgeIsUndoneByCleanup(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*lone){
		"with its record": func(*lone) {},
		"without":         func(s *lone) { s.kubectl("annotate", "pod", scenario.Bare(s.old), "reseat/move-") },
	} {
		t.Run(name, func(t *testing.T) {
			s := beginLone(t, surging).behindBudget()
			r, release := s.midSurge(surges)
			r.Kill()
			if spoil(s); name == "with its record" {
				release() // among Ready pods, the ReplicaSet needs telling which to remove
				s.AwaitReady(solo, 2)
			}
			s.kubectl("taint", "node", "b", "reseat/consolidating:PreferNoSchedule")
			found := fmt.Sprintf("pod/%s in namespace default: attached%%s\nnode/b: untainted%%[1]s\n", scenario.Bare(s.old))
			for range 2 {
				s.Must(scenario.Lacks(s.cleanup(s.Access, "--dry-run"), fmt.Sprintf(found, " (dry run)")))
			}
			s.Must(scenario.Lacks(s.cleanup(s.Access), fmt.Sprintf(found, "")))
			s.wantOldPodBack()
			s.Must(scenario.Lacks(s.cleanup(s.Access), "Nothing to clean up."))
		})
	}
}
