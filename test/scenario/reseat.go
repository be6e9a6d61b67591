package scenario

import (
	"fmt"

	"github.com/reseat/reseat/test/cluster"
)

// Reseat is one process of a test. It reaches the API server through a proxy, so that its requests are known.
type Reseat struct {
	*cluster.Reseat
	Proxy *cluster.Proxy

	s *Test
}

// NewProxy starts a proxy that has this identity.
func (s *Test) NewProxy(identity cluster.Access) *cluster.Proxy {
	s.T.Helper()
	proxy, err := s.StartProxy(identity)
	s.Must(err)
	s.T.Cleanup(proxy.Close)
	s.proxies = append(s.proxies, proxy)
	return proxy
}

// Launch runs the Deployment's command with further args, and does not wait.
func (s *Test) Launch(proxy *cluster.Proxy, args ...string) *Reseat {
	s.T.Helper()
	process, err := s.Installation.Start(cluster.ReseatOptions{Binary: binary, Kubeconfig: proxy.Kubeconfig, Args: args})
	s.Must(err)
	return s.supervise(process, proxy)
}

// LaunchCommand runs a program with only these args, and does not wait.
func (s *Test) LaunchCommand(proxy *cluster.Proxy, program string, args ...string) *Reseat {
	s.T.Helper()
	process, err := s.StartReseat(cluster.ReseatOptions{Binary: program, Kubeconfig: proxy.Kubeconfig, Args: args})
	s.Must(err)
	return s.supervise(process, proxy)
}

func (s *Test) supervise(process *cluster.Reseat, proxy *cluster.Proxy) *Reseat {
	s.T.Cleanup(func() {
		process.Kill()
		for _, line := range process.Lines(func(l cluster.LogLine) bool { return l.Fields == nil || l.Field("msg") == "Evaluation panicked" }) {
			s.T.Errorf("a panic, or a line that is not JSON: %s", line.Text)
		}
		if s.T.Failed() {
			s.T.Logf("log of process %d:\n%s", process.PID(), process)
		}
	})
	return &Reseat{Reseat: process, Proxy: proxy, s: s}
}

// WantExit waits for the process to end with this code.
func (r *Reseat) WantExit(want int) {
	r.s.T.Helper()
	code, err := r.Wait(r.s.Ctx)
	r.s.Must(err)
	if code != want {
		r.s.T.Errorf("got exit code %d, want %d", code, want)
	}
}

// SetPolicy edits the ConfigMap, and returns the summary of the evaluation that follows.
func (r *Reseat) SetPolicy(policy string) cluster.LogLine {
	r.s.T.Helper()
	from := r.Len()
	r.s.SetPolicy(policy)
	return r.AwaitFrom(from, "Evaluated", "trigger", "PolicyChanged")
}

// WantRest has the whole cluster looked at afresh, by adding a comment to the policy, and wants nothing evicted.
func (r *Reseat) WantRest(policy fmt.Stringer) {
	r.s.T.Helper()
	if line := r.SetPolicy(fmt.Sprintf("%s\n# %d\n", policy, r.Len())); line.Field("evicted") != "0" {
		r.s.T.Errorf("a fresh look found more to evict: %s", line.Text)
	}
}
