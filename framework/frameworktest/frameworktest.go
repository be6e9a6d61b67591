// Package frameworktest runs registered strategies on a dump of a cluster, as "reseat plan" does.
package frameworktest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/survey"
)

// Result is what Reseat would do until the cluster comes to rest.
type Result struct {
	// Evictions is in the order in which they would happen.
	Evictions []Eviction
	// Held has the proposals that a check refuses to the end.
	Held []Held
}

// Eviction is one pod that would go.
type Eviction struct {
	// Pod is namespace/name. To is empty if no replacement is expected.
	Pod, From, To    string
	Strategy, Reason string
}

// Held is one pod that would stay although a strategy proposes it.
type Held struct {
	Pod, Strategy string
	// Check is as in logs and metrics, and Reason is that check's.
	Check, Reason string
}

// Plan runs a policy, given as its text, on files from "kubectl get -o yaml" or "-o json".
// It fails the test if the policy is not valid, a dump cannot be read, a strategy panics or the cluster never rests.
func Plan(t testing.TB, policy string, now time.Time, dumps ...string) Result {
	t.Helper()
	policyFile := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(policyFile, []byte(policy), 0o600); err != nil {
		t.Fatal(err)
	}
	in, err := survey.Dumps(t.Context(), dumps, os.Stdin, survey.Request{PolicyFile: policyFile})
	if err != nil {
		t.Fatal(err)
	}
	in.Now = now
	plan, err := report.NewPlan(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	if !plan.AtRest {
		t.Fatalf("the cluster has not come to rest after %d evictions", len(plan.Evictions))
	}
	var result Result
	for _, e := range plan.Evictions {
		result.Evictions = append(result.Evictions, Eviction{Pod: e.Pod, From: e.Node, To: e.Destination, Strategy: e.Name, Reason: e.Reason})
	}
	for _, h := range plan.Held {
		result.Held = append(result.Held, Held{Pod: h.Pod, Strategy: h.Name, Check: string(h.Refusal.Check), Reason: h.Refusal.Reason})
	}
	return result
}
