package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// goIn returns a go command for a module of its own that needs no network.
func goIn(t *testing.T, folder, verb string, args ...string) *exec.Cmd {
	t.Helper()
	// The checkout's requirements and sums pick the versions that are in the module cache, whatever they are by now.
	modFile := filepath.Join(t.TempDir(), "go.mod")
	requirements := regexp.MustCompile(`(?ms)^require (\(.*?^\)|[^(\n]+)$`).FindAllString(read(t, root+"/go.mod"), -1)
	must(t, os.WriteFile(modFile, []byte(read(t, folder+"/go.mod")+strings.Join(requirements, "\n")+"\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(filepath.Dir(modFile), "go.sum"), []byte(read(t, root+"/go.sum")), 0o600))
	cmd := exec.CommandContext(t.Context(), "go", append([]string{verb, "-C", folder, "-mod=mod", "-modfile", modFile, "-buildvcs=false", "-ldflags=-w"}, args...)...)
	cmd.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	return cmd
}

func TestProgramOfAnotherModule(t *testing.T) {
	program := filepath.Join(t.TempDir(), "consumer")
	output(t, goIn(t, "testdata/consumer", "build", "-o", program, "."))

	got := facts{}
	for line := range strings.Lines(output(t, exec.CommandContext(t.Context(), program, "testdata/cluster.yaml", t.TempDir()))) {
		got.add("%s", strings.TrimSpace(line))
	}
	wantPinned(t, "consumer.txt", got)
}

func TestExampleStrategy(t *testing.T) {
	const folder = root + "/examples/leases"
	program := filepath.Join(t.TempDir(), "reseat")
	output(t, goIn(t, folder, "build", "-o", program, "."))
	output(t, goIn(t, folder, "test", "-vet=all", "."))

	input := []string{"--policy-config-file", folder + "/policy.yaml", "-f", folder + "/testdata/cluster.yaml", "--at", "2026-03-01T12:00:00Z"}
	for want, args := range map[string][]string{
		"LeaveExpiringNodes":                  {"validate", "-o", "json", folder + "/policy.yaml"},
		`"destination": "owned"`:              append([]string{"plan", "-o", "json"}, input...),
		"node owned has no date in its label": append([]string{"explain", "pod", "shop/web-1"}, input...),
		"--leader-elect":                      {"run", "--help"},
	} {
		if got := output(t, exec.CommandContext(t.Context(), program, args...)); !strings.Contains(got, want) {
			t.Errorf("reseat %s lacks %q:\n%s", args[0], want, got)
		}
	}
}
