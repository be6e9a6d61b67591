package release

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/scenario"
)

// refusals returns each check that refuses in a document of plan or explain, as "check" or "check until TIME".
func refusals(t *testing.T, document string) []string {
	t.Helper()
	var found []string
	walk("", decode[any](t, document), func(_ string, value any) {
		refusal, _ := value.(map[string]any)
		if check, ok := refusal["check"].(string); ok {
			if until, ok := refusal["untilTime"].(string); ok {
				check += " until " + until
			}
			found = append(found, check)
		}
	})
	return found
}

func TestReleasedLedgerStillHoldsPods(t *testing.T) {
	for name, test := range map[string]struct{ policy, command, want string }{
		"cap of the cluster":     {policy("maxNoOfPodsToEvictTotal: 1", taints), "explain pod web-0", "cap until 2026-03-02T12:04:50Z"},
		"cap of a namespace":     {policy("maxNoOfPodsToEvictPerNamespace: 1", taints), "explain pod web-0", "cap until 2026-03-02T12:04:50Z"},
		"churn":                  {policy("", duplicates), "explain pod api-0", "churn until 2026-03-02T17:00:00Z"},
		"back-off of a workload": {policy("", taints), "explain pod mailer-0", "backoff until 2026-03-02T12:10:00Z"},
		"back-off of a strategy": {policy("", failedPods), "explain pod failed", "backoff until 2026-03-02T12:20:00Z"},
		"back-off of a node":     {policy("", consolidation), "plan", "backoff until 2026-03-02T12:30:00Z"},
		"eviction in flight":     {policy("safety: {maxInFlight: 1}", taints), "explain pod web-0", "maxInFlight"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := refusals(t, ask(t, test.command, policyConfigMap(test.policy), releasedLedger(t))); !slices.Contains(got, test.want) {
				t.Errorf("with the ledger, the refusals are %q; want %q among them", got, test.want)
			}
			if got := refusals(t, ask(t, test.command, policyConfigMap(test.policy))); slices.Contains(got, test.want) {
				t.Errorf("%q is a refusal even without the ledger", test.want)
			}
		})
	}
}

var timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]+Z`)

// movedToNow shifts the released ledger's times from dumpTime to the present.
func movedToNow(t *testing.T, ledger string) string {
	t.Helper()
	then, err := time.Parse(time.RFC3339, dumpTime)
	must(t, err)
	shift := time.Since(then).Truncate(time.Second)
	return timestamp.ReplaceAllStringFunc(ledger, func(text string) string {
		at, err := time.Parse(time.RFC3339, text)
		must(t, err)
		return at.Add(shift).Format(time.RFC3339)
	})
}

// withoutAdditions drops from got the fields that want lacks.
func withoutAdditions(got, want any) any {
	switch g := got.(type) {
	case map[string]any:
		w, _ := want.(map[string]any)
		for key := range g {
			if _, known := w[key]; known {
				g[key] = withoutAdditions(g[key], w[key])
			} else {
				delete(g, key)
			}
		}
	case []any:
		w, _ := want.([]any)
		for i := range min(len(g), len(w)) {
			g[i] = withoutAdditions(g[i], w[i])
		}
	}
	return got
}

func TestReleasedLedgerIsWrittenBackWhole(t *testing.T) {
	t.Parallel()
	s := clusters.Borrow(t)
	// With no node, the replacements stay Pending and so their evictions stay in flight.
	must(t, s.Create(s.Ctx, scenario.Deployment("moving", 2)))
	var revision string
	s.Until(func() error {
		pods, err := s.Pods(s.Ctx, "moving")
		if len(pods) < 2 {
			return errors.Join(err, errors.New("the Deployment lacks a pod"))
		}
		revision = pods[0].Labels["pod-template-hash"]
		return nil
	})
	configMaps, ledger := s.Client.CoreV1().ConfigMaps(scenario.ReseatNamespace), releasedLedger(t)
	ledger.Data["ledger.json"] = strings.ReplaceAll(movedToNow(t, ledger.Data["ledger.json"]), "movingv1", revision)
	_, err := configMaps.Create(s.Ctx, ledger, metav1.CreateOptions{})
	must(t, err)
	must(t, configMaps.Delete(s.Ctx, scenario.PolicyConfigMap, metav1.DeleteOptions{}))

	// Without the policy's ConfigMap, the policy and the pause can come only from the ledger.
	r := s.Launch(s.NewProxy(s.Installation.Access))
	r.Await("Ledger loaded", "evictions", "1", "backoffs", "3", "inFlight", "2")
	r.Await("Policy loaded", "strategies", "[RemovePodsViolatingNodeTaints RemoveFailedPods RemoveDuplicates]")
	r.Await("Paused")
	r.Await("Evaluated", "trigger", "Startup")

	edited := policyConfigMap(lastGoodPolicy + "# edited")
	edited.Annotations = map[string]string{"reseat/paused": "true"}
	_, err = configMaps.Create(s.Ctx, edited, metav1.CreateOptions{})
	must(t, err)
	var written string
	s.Until(func() error {
		found, err := configMaps.Get(s.Ctx, ledger.Name, metav1.GetOptions{})
		if err != nil || found.Data["last-good-policy"] != edited.Data["policy.yaml"] {
			return errors.Join(err, errors.New("the ledger lacks the edited policy"))
		}
		written = found.Data["ledger.json"]
		return nil
	})
	want := decode[any](t, ledger.Data["ledger.json"])
	if diff := cmp.Diff(want, withoutAdditions(decode[any](t, written), want)); diff != "" {
		t.Errorf("ledger (-released +written back):\n%s", diff)
	}
}
