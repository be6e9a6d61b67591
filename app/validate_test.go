package app

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const policyToValidate = `apiVersion: descheduler/v1alpha2
profiles: [{name: p, pluginConfig: [{name: RemoveDuplicates}], plugins: {balance: {enabled: [RemoveDuplicates]}}}]
`

// runValidate runs the command in a folder of sample policies.
func runValidate(t *testing.T, args ...string) (output string, code int) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"good":     policyToValidate,
		"doubtful": policyToValidate + "maxNoOfPodsToEvictTotal: 0",
		"bad":      policyToValidate + "safety: {burst: 0}",
		"values":   "deschedulerPolicy: {profiles: []}\nkind: CronJob",
		"supplied": "deschedulerPolicy: null",
		"huge":     strings.Repeat("#", 3<<20),
		"odd\x1b":  policyToValidate + `safety: {mode: "\e[2J"}`,
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	cmd := newValidateCommand()
	cmd.SetArgs(append([]string{}, args...))
	cmd.SetIn(strings.NewReader(policyToValidate + "safety: {mode: DryRun}"))
	cmd.SetOut(&out)
	var exit exitError
	if err := cmd.Execute(); errors.As(err, &exit) {
		code = exit.code
	} else if err != nil {
		code = 2
	}
	return out.String(), code
}

func TestValidate(t *testing.T) {
	const (
		good    = "good: valid; enables RemoveDuplicates\n"
		bad     = "bad:3: error: safety.burst: must be at least 1\nbad: not valid\n"
		warning = "doubtful:3: warning: maxNoOfPodsToEvictTotal: 0 forbids every eviction; for no limit, leave the key out\n"
	)
	for _, c := range []struct {
		name, args, want string
		code             int
	}{
		{"valid", "--strict good", good, 0},
		{"standard input", "-", "<stdin>: valid; enables RemoveDuplicates (DryRun)\n", 0},
		{"a warning", "doubtful", warning + "doubtful: valid; enables RemoveDuplicates\n", 0},
		{"strict", "--strict doubtful", warning + "doubtful: not valid, as --strict allows no warnings\n", 1},
		{"carries on past an invalid file", "bad good", bad + good, 1},
		{"carries on past a missing file", "missing bad", bad, 2},
		{"too large", "huge", "huge: error: the policy is larger than 1 MiB\nhuge: not valid\n", 1},
		{
			"control characters", "odd\x1b",
			`odd\x1b:3: error: safety.mode: "\x1b[2J" is not valid; use Enforce, Approve, DryRun or Paused` + "\n" + `odd\x1b: not valid` + "\n", 1,
		},
		{"no file", "", "", 2},
		{"standard input twice", "- -", "", 2},
		{"unknown format", "-o xml good", "", 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			output, code := runValidate(t, strings.Fields(c.args)...)
			if diff := cmp.Diff(c.want, output); diff != "" || code != c.code {
				t.Errorf("exit code is %d, want %d; output (-want +got):\n%s", code, c.code, diff)
			}
		})
	}
}

func TestValidateValues(t *testing.T) {
	for _, c := range []struct {
		args, want string
		code       int
	}{
		{"values", "values: valid; with Reseat's chart, enables nothing\n", 0},
		{"--chart reseat values", "values: not valid with Reseat's chart\n", 1},
		{"supplied", "supplied: valid as far as it goes; its strategies are set elsewhere\n", 0},
		{"-o json supplied", `"chart": "upstream",` + "\n" + `    "policyElsewhere": true`, 0},
		{"--chart other values", "", 2},
	} {
		if output, code := runValidate(t, strings.Fields(c.args)...); !strings.Contains(output, c.want) || code != c.code {
			t.Errorf("%s: exit code is %d and output is %q, want %d and %q in it", c.args, code, output, c.code, c.want)
		}
	}
}

func TestValidateAsJSON(t *testing.T) {
	output, code := runValidate(t, "-o", "json", "good", "bad")
	var got, want any
	if err := errors.Join(json.Unmarshal([]byte(output), &got), json.Unmarshal([]byte(`[
		{"file": "good", "valid": true, "problems": [], "strategies": [{"profile": "p", "strategy": "RemoveDuplicates", "mode": "Enforce"}]},
		{"file": "bad", "valid": false, "strategies": [], "problems": [{"line": 3, "path": "safety.burst", "message": "must be at least 1", "severity": "error"}]}
	]`), &want)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" || code != 1 {
		t.Errorf("exit code is %d, want 1; output (-want +got):\n%s", code, diff)
	}
}
