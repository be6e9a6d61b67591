package e2e

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	pods := s.Place("web", layout{"a": 1, "b": 1})
	s.Taint("a")
	r := s.start(sparing)
	r.WantEvicted()

	r.SetPolicy(onTaints.String())
	r.Await("Evicted pod", "pod", pods["a"][0], "trigger", "PolicyChanged")
	s.AwaitLayout("web", layout{"b": 2})
}

func TestLastGoodPolicyIsKept(t *testing.T) {
	for name, test := range map[string]struct {
		spoil func(*environment)
		words []string
	}{
		"bad edit": {func(s *environment) { s.SetPolicy(malformed) }, []string{"line 7", "namespaces"}},
		"deleted ConfigMap": {func(s *environment) {
			s.Must(s.Client.CoreV1().ConfigMaps(scenario.ReseatNamespace).Delete(s.Ctx, scenario.PolicyConfigMap, metav1.DeleteOptions{}))
		}, []string{"does not exist"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, steady, "a", "b")
			pods := s.Place("web", layout{"a": 1, "b": 1})
			r := s.start(onTaints)
			hash := r.Await("Policy loaded").Field("hash")

			test.spoil(s)
			r.WantWords(r.Await("Policy rejected", "keeping", hash), "error", test.words...)
			s.awaitOutput([]string{"events", "--namespace", scenario.ReseatNamespace, "--types=Warning"}, append(test.words, "PolicyRejected", hash)...)
			r.AwaitMetric(0, "reseat_policy_last_reload_successful")
			s.Taint("a")
			r.Await("Evicted pod", "pod", pods["a"][0])

			r.SetPolicy(sparing.String())
			r.AwaitMetric(1, "reseat_policy_last_reload_successful")
		})
	}
}

func TestBadPolicyAtStartExits(t *testing.T) {
	s := begin(t, steady)
	s.SetPolicy(malformed)
	r := s.launch()
	r.WantExit(1)
	r.WantWords(r.Await("Cannot run"), "error", "reseat/reseat-policy", "line 7", "namespaces")
}

func TestPolicyFileIsReloaded(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.Place("web", layout{"a": 1, "b": 1})
	s.Taint("a")
	file := s.policyFile(sparing.String())
	r := s.launchAs(s.Installation.Access, scenario.Binary(), "--policy-config-file", file)
	r.Await("Evaluated", "trigger", "Startup", "evicted", "0")

	s.writePolicy(file, malformed)
	r.WantWords(r.Await("Policy rejected", "source", file), "error", "line 7")
	r.WantEvicted()

	s.writePolicy(file, onTaints.String())
	r.Await("Evicted pod", "pod", pods["a"][0], "trigger", "PolicyChanged")
	s.AwaitLayout("web", layout{"b": 2})
}
