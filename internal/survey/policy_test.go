package survey

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/policy"
)

func savedLedger(t *testing.T, name string) *corev1.ConfigMap {
	saved := configMap(name, "")
	saved.Data = nil
	contents := ledger.Contents{Policy: []byte(validPolicy), Snapshot: ledger.Snapshot{Churn: []ledger.Churn{{Workload: cluster.Ref{Name: "web"}}}}}
	if err := ledger.Encode(contents, saved); err != nil {
		t.Fatal(err)
	}
	return saved
}

func policyFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestWhichPolicyIsRead(t *testing.T) {
	good, bad, saved := configMap("r/reseat-policy", validPolicy), configMap("r/reseat-policy", "{"), savedLedger(t, "r/reseat-ledger")
	paused := configMap("r/paused", validPolicy)
	paused.Annotations = map[string]string{"reseat/paused": "true"}
	for name, test := range map[string]struct {
		place   dumped
		request Request
		want    string
	}{
		"the installed one":     {dumped{good, paused}, Request{}, "ConfigMap r/reseat-policy, paused false"},
		"a named one":           {dumped{good, paused}, Request{ConfigMap: named("r/paused")}, "ConfigMap r/paused, paused true"},
		"the last of one name":  {dumped{bad, good}, Request{ConfigMap: nameOf(good)}, "ConfigMap r/reseat-policy, paused false"},
		"a file":                {dumped{good}, Request{PolicyFile: policyFile(t, validPolicy)}, "file.yaml, paused false"},
		"absent":                {dumped{good}, Request{ConfigMap: named("a/b")}, "there is no ConfigMap a/b in the dump"},
		"without the key":       {dumped{saved}, Request{ConfigMap: nameOf(saved)}, "has no key policy.yaml"},
		"not valid":             {dumped{bad}, Request{}, "is not valid:\n"},
		"the last good one":     {dumped{bad, saved}, Request{}, "the last good one, in ConfigMap r/reseat-ledger, paused false [the policy in ConfigMap r/reseat-policy is not valid"},
		"never for a bad file":  {dumped{saved}, Request{PolicyFile: policyFile(t, "{"), Ledger: new(nameOf(saved))}, "file.yaml is not valid:\n"},
		"a file over the limit": {nil, Request{PolicyFile: policyFile(t, validPolicy+strings.Repeat("#", policy.MaxSize))}, "file.yaml is not valid:\n"},
	} {
		t.Run(name, func(t *testing.T) {
			s := &survey{Request: test.request, configMaps: test.place}
			if err := s.readPolicyAndLedger(t.Context()); err != nil {
				says(t, err, test.want)
				return
			}
			says(t, fmt.Sprintf("%s, paused %t %v", s.PolicyFrom, s.Paused, s.Warnings), test.want)
			equal(t, "RemoveDuplicates", s.Policy.Strategies[0].ID.Name)
		})
	}
}

func TestALedgerIsOptional(t *testing.T) {
	beside := savedLedger(t, "r/reseat-ledger")
	for name, test := range map[string]struct {
		ledger   *corev1.ConfigMap
		flag     *types.NamespacedName
		read     bool
		warnings string
	}{
		"beside the policy": {beside, nil, true, "[]"},
		"named":             {savedLedger(t, "a/b"), new(named("a/b")), true, "[]"},
		"turned off":        {beside, &types.NamespacedName{}, false, "[]"},
		"not yet written":   {savedLedger(t, "a/b"), nil, false, "[]"},
		"named and absent":  {beside, new(named("a/b")), false, "there is no ledger a/b"},
		"damaged":           {configMap("r/reseat-ledger", ""), nil, false, "the ledger r/reseat-ledger cannot be read"},
	} {
		t.Run(name, func(t *testing.T) {
			s := &survey{Request: Request{Ledger: test.flag}, configMaps: dumped{test.ledger, configMap("r/reseat-policy", validPolicy)}}
			equal(t, nil, s.readPolicyAndLedger(t.Context()))
			equal(t, test.read, s.Saved != nil)
			if s.Saved != nil {
				equal(t, "web", s.Saved.Churn[0].Workload.Name)
			}
			says(t, s.Warnings, test.warnings)
		})
	}
}
