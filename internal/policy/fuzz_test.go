package policy

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzLoad(f *testing.F) {
	for _, seed := range cleanInOtherForms() {
		f.Add([]byte(seed))
	}
	for _, seed := range []string{
		"", "a: &a [*a]", legacy, minimal + everyBlock, readsPrometheus, minimal + `"\e[2J": "\u202E"`,
		minimal + "safety: {windows: [{schedule: '0 22 * * 1-5', duration: 6h, timeZone: Europe/Berlin}]}",
		withArgs(defaultEvictor, "{labelSelector: {matchExpressions: [{key: a, operator: In, values: [b]}]}, podProtections: {extraEnabled: [PodsWithPVC]}}"),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		policy, problems := Load(text)
		if (policy == nil) != (problems.Err() != nil) {
			t.Fatalf("policy is %v although the errors are %v", policy, problems.Err())
		}
		for i, problem := range problems {
			if line := problem.String(); !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Errorf("not printable: %q", line)
			}
			if i > 0 && problem.Line < problems[i-1].Line {
				t.Errorf("not in line order: %q", problems)
			}
		}
		if policy == nil {
			return
		}
		seen := map[any]bool{}
		for _, s := range policy.Strategies {
			if seen[s.ID] || len(s.Events()) == 0 || s.Evictor.LabelSelector == nil || s.Evictor.NamespaceSelector == nil || s.Mode == "" {
				t.Errorf("strategy %v is repeated or incomplete", s.ID)
			}
			seen[s.ID] = true
		}
	})
}
