package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

var (
	onTaints = policy{strategy: taints}
	// sparing is the same, but overlooks the taint that the tests set.
	sparing = policy{strategy: taints, args: "excludedTaints: [" + maintenance + "]"}
	// malformed has its fault on line 7.
	malformed = policy{strategy: taints, args: "namespaces: 3"}.String()
)

func TestPolicyEditTakesEffect(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.place("web", layout{"a": 1, "b": 1})
	s.taint("a")
	r := s.start(sparing)
	r.wantEvicted()

	r.setPolicy(onTaints)
	r.await("Evicted pod", "pod", pods["a"][0], "trigger", "PolicyChanged")
	s.awaitLayout("web", layout{"b": 2})
}

func TestLastGoodPolicyIsKept(t *testing.T) {
	for name, test := range map[string]struct {
		spoil func(*scene)
		words []string
	}{
		"bad edit": {func(s *scene) { s.setPolicy(malformed) }, []string{"line 7", "namespaces"}},
		"deleted ConfigMap": {func(s *scene) {
			s.must(s.Client.CoreV1().ConfigMaps(scenario.ReseatNamespace).Delete(s.ctx, scenario.PolicyConfigMap, metav1.DeleteOptions{}))
		}, []string{"does not exist"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, steady, "a", "b")
			pods := s.place("web", layout{"a": 1, "b": 1})
			r := s.start(onTaints)
			hash := r.await("Policy loaded").Field("hash")

			test.spoil(s)
			r.wantWords(r.await("Policy rejected", "keeping", hash), "error", test.words...)
			s.awaitOutput([]string{"events", "--namespace", scenario.ReseatNamespace, "--types=Warning"}, append(test.words, "PolicyRejected", hash)...)
			r.awaitMetric(0, "reseat_policy_last_reload_successful")
			s.taint("a")
			r.await("Evicted pod", "pod", pods["a"][0])

			r.setPolicy(sparing)
			r.awaitMetric(1, "reseat_policy_last_reload_successful")
		})
	}
}

func TestBadPolicyAtStartExits(t *testing.T) {
	s := begin(t, steady)
	s.setPolicy(malformed)
	r := s.launch()
	r.wantExit(1)
	r.wantWords(r.await("Cannot run"), "error", "reseat/reseat-policy", "line 7", "namespaces")
}

func TestPolicyFileIsReloaded(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.place("web", layout{"a": 1, "b": 1})
	s.taint("a")
	file := s.policyFile(sparing.String())
	r := s.launchAs(s.installed.Access, s.StartReseat, cluster.ReseatOptions{Binary: binary, Args: []string{"--policy-config-file", file}})
	r.await("Evaluated", "trigger", "Startup", "evicted", "0")

	s.writePolicy(file, malformed)
	r.wantWords(r.await("Policy rejected", "source", file), "error", "line 7")
	r.wantEvicted()

	s.writePolicy(file, onTaints.String())
	r.await("Evicted pod", "pod", pods["a"][0], "trigger", "PolicyChanged")
	s.awaitLayout("web", layout{"b": 2})
}
