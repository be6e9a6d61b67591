package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/scenario"
)

func TestHealthRoutes(t *testing.T) {
	s := begin(t, steady, "a")
	r := s.start(onTaints)
	for _, route := range []string{"/healthz", "/healthz/Descheduler", "/readyz", "/metrics"} {
		r.AwaitRoute(route, http.StatusOK)
	}

	// Without the API server it is not ready, but a restart would not help.
	r.Proxy.Cut()
	r.AwaitRoute("/readyz", http.StatusServiceUnavailable)
	r.AwaitRoute("/healthz", http.StatusOK)
	r.Proxy.Restore()
	r.AwaitRoute("/readyz", http.StatusOK)
}

func TestSIGTERMFinishesTheRequestAndReleasesTheLease(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.Place("web", layout{"a": 1, "b": 1})["a"][0]
	r := s.start(onTaints)
	arrived, release := r.HoldNextEviction()
	s.Taint("a")
	arrived()

	s.Must(r.Signal(syscall.SIGTERM))
	release()
	r.WantExit(0)
	r.WantCount(1, "Evicted pod", "pod", pod)
	r.WantCount(1, "Stopped")
	lease, err := s.Client.CoordinationV1().Leases(scenario.ReseatNamespace).Get(s.Ctx, scenario.Lease, metav1.GetOptions{})
	s.Must(err)
	if holder := lease.Spec.HolderIdentity; holder != nil && *holder != "" {
		t.Errorf("the Lease is still held by %s", *holder)
	}
}

func TestSingleRunExitsWhenDone(t *testing.T) {
	for name, args := range map[string][]string{"reseat": {"--once"}, "descheduler": nil} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, steady, "a", "b")
			pods := s.Place("web", layout{"a": 3})
			s.Taint("a")
			link := filepath.Join(t.TempDir(), name)
			s.Must(os.Symlink(scenario.Binary(), link))

			args := append([]string{"--policy-config-file", s.policyFile(onTaints.String())}, args...)
			r := s.launchAs(s.Installation.Access, link, args...)
			r.WantExit(0)
			r.WantEvicted(pods["a"]...)
			s.AwaitLayout("web", layout{"b": 3})
		})
	}
}

func TestStandbyTakesOver(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	web, api := s.Place("web", layout{"a": 1}), s.Place("api", layout{"b": 1})
	shortLease := []string{"--leader-elect-lease-duration=8s", "--leader-elect-renew-deadline=7s", "--leader-elect-retry-period=500ms"}
	leader := s.start(onTaints, shortLease...)
	standby := s.launch(shortLease...)
	standby.Await("Standing by")
	standby.AwaitRoute("/readyz", http.StatusOK)

	s.Taint("a")
	leader.Await("Pod replaced", "pod", web["a"][0], "node", "c")
	leader.Kill()
	standby.WantEvicted()

	s.Taint("b")
	acquired := standby.Await("Lease acquired")
	standby.AwaitFrom(acquired.Index, "Pod replaced", "pod", api["b"][0], "node", "c")
	leader.WantEvicted(web["a"]...)
	standby.WantEvicted(api["b"]...)
}
