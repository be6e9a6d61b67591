package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestHealthRoutes(t *testing.T) {
	s := begin(t, steady, "a")
	r := s.start(onTaints)
	for _, route := range []string{"/healthz", "/healthz/Descheduler", "/readyz", "/metrics"} {
		r.awaitStatus(route, http.StatusOK)
	}

	// Without the API server it is not ready, but a restart would not help.
	r.proxy.Cut()
	r.awaitStatus("/readyz", http.StatusServiceUnavailable)
	r.awaitStatus("/healthz", http.StatusOK)
	r.proxy.Restore()
	r.awaitStatus("/readyz", http.StatusOK)
}

func TestSIGTERMFinishesTheRequestAndReleasesTheLease(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.place("web", layout{"a": 1, "b": 1})["a"][0]
	r := s.start(onTaints)
	arrived, release := r.holdNextEviction()
	s.taint("a")
	arrived()

	s.must(r.Signal(syscall.SIGTERM))
	release()
	r.wantExit(0)
	r.wantCount(1, "Evicted pod", "pod", pod)
	r.wantCount(1, "Stopped")
	lease, err := s.Client.CoordinationV1().Leases(scenario.ReseatNamespace).Get(s.ctx, scenario.Lease, metav1.GetOptions{})
	s.must(err)
	if holder := lease.Spec.HolderIdentity; holder != nil && *holder != "" {
		t.Errorf("the Lease is still held by %s", *holder)
	}
}

// holdNextEviction keeps a request from the API server until release. arrived waits for that request.
func (r *reseat) holdNextEviction() (arrived, release func()) {
	came, released := make(chan struct{}), make(chan struct{})
	r.proxy.Intercept(cluster.Request.IsEviction, 1, func(w http.ResponseWriter, request *http.Request, forward http.Handler) {
		close(came)
		select {
		case <-released:
			forward.ServeHTTP(w, request)
		case <-r.s.ctx.Done():
		}
	})
	return func() {
		r.s.t.Helper()
		select {
		case <-came:
		case <-r.s.ctx.Done():
			r.s.t.Fatal("no eviction was requested")
		}
	}, func() { close(released) }
}

func TestSingleRunExitsWhenDone(t *testing.T) {
	for name, args := range map[string][]string{"reseat": {"--once"}, "descheduler": nil} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, steady, "a", "b")
			pods := s.place("web", layout{"a": 3})
			s.taint("a")
			link := filepath.Join(t.TempDir(), name)
			s.must(os.Symlink(binary, link))

			args := append([]string{"--policy-config-file", s.policyFile(onTaints.String())}, args...)
			r := s.launchAs(s.installed.Access, s.StartReseat, cluster.ReseatOptions{Binary: link, Args: args})
			r.wantExit(0)
			r.wantEvicted(pods["a"]...)
			s.awaitLayout("web", layout{"b": 3})
		})
	}
}

func TestStandbyTakesOver(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	web, api := s.place("web", layout{"a": 1}), s.place("api", layout{"b": 1})
	shortLease := []string{"--leader-elect-lease-duration=8s", "--leader-elect-renew-deadline=7s", "--leader-elect-retry-period=500ms"}
	leader := s.start(onTaints, shortLease...)
	standby := s.launch(shortLease...)
	standby.await("Standing by")
	standby.awaitStatus("/readyz", http.StatusOK)

	s.taint("a")
	leader.await("Pod replaced", "pod", web["a"][0], "node", "c")
	leader.Kill()
	standby.wantEvicted()

	s.taint("b")
	acquired := standby.await("Lease acquired")
	standby.awaitFrom(acquired.Index, "Pod replaced", "pod", api["b"][0], "node", "c")
	leader.wantEvicted(web["a"]...)
	standby.wantEvicted(api["b"]...)
}
