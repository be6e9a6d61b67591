package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	header       = "apiVersion: descheduler/v1alpha2\n"
	legacyHeader = "apiVersion: descheduler/v1alpha1\n"
	// minimal takes two lines, so what a test appends starts on line 3.
	minimal = header + "profiles: [{name: p, pluginConfig: [{name: RemoveDuplicates}], plugins: {balance: {enabled: [RemoveDuplicates]}}}]\n"
)

// withArgs is a policy that enables one plugin, whose args start on line 6.
func withArgs(name, args string) string {
	point, enabled, others := "balance", "RemoveDuplicates", "\n  - name: RemoveDuplicates"
	if definition, ok := definitionOf(name); ok {
		point, enabled, others = string(definition.Point), name, ""
	}
	return fmt.Sprintf("%sprofiles:\n- plugins: {%s: {enabled: [%s]}}\n  pluginConfig:\n  - name: %s\n    args: %s%s\n", header, point, enabled, name, args, others)
}

// mustLoad fails on warnings too.
func mustLoad(t *testing.T, text string) *Policy {
	t.Helper()
	policy, problems := Load([]byte(text))
	if len(problems) > 0 {
		t.Fatalf("unexpected problems: %q", problems)
	}
	return policy
}

func assertEqual[T any](t *testing.T, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// problemCase lists every problem of a policy, in order. In each, "…" stands for any text.
type problemCase struct {
	name, text string
	want       []string
}

func problemsOf(name, text string, want ...string) problemCase { return problemCase{name, text, want} }

func runProblemCases(t *testing.T, cases ...problemCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			policy, problems := Load([]byte(c.text))
			if (policy == nil) != (problems.Err() != nil) {
				t.Errorf("policy is %v although the errors are %v", policy, problems.Err())
			}
			assertProblems(t, c.want, problems)
		})
	}
}

func assertProblems(t *testing.T, want []string, problems Problems) {
	t.Helper()
	var got []string
	for i, problem := range problems {
		if got = append(got, problem.String()); i < len(want) && matches(want[i], got[i]) {
			got[i] = want[i]
		}
	}
	assertEqual(t, want, got)
}

func matches(pattern, text string) bool {
	parts := strings.Split(pattern, "…")
	text, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1:] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && (text == "" || strings.HasSuffix(pattern, "…"))
}

// enabledIn reads like "profile/Strategy Mode".
func enabledIn(p *Policy) []string {
	var names []string
	for _, s := range p.Strategies {
		names = append(names, fmt.Sprintf("%s/%s %s", s.ID.Profile, s.ID.Name, s.Mode))
	}
	return names
}
