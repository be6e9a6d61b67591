package release

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestProgramOfAnotherModule(t *testing.T) {
	const folder = "testdata/consumer"
	// The checkout's requirements and sums pick the versions that are in the module cache, whatever they are by now.
	modFile, program := filepath.Join(t.TempDir(), "go.mod"), filepath.Join(t.TempDir(), "consumer")
	requirements := regexp.MustCompile(`(?ms)^require (\(.*?^\)|[^(\n]+)$`).FindAllString(read(t, root+"/go.mod"), -1)
	must(t, os.WriteFile(modFile, []byte(read(t, folder+"/go.mod")+strings.Join(requirements, "\n")+"\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(filepath.Dir(modFile), "go.sum"), []byte(read(t, root+"/go.sum")), 0o600))
	build := exec.CommandContext(t.Context(), "go", "build", "-C", folder, "-mod=mod", "-modfile", modFile, "-buildvcs=false", "-ldflags=-w", "-o", program, ".")
	build.Env = append(os.Environ(), "GOPROXY=off", "GOWORK=off")
	output(t, build)

	got := facts{}
	for line := range strings.Lines(output(t, exec.CommandContext(t.Context(), program, "testdata/cluster.yaml", t.TempDir()))) {
		got.add("%s", strings.TrimSpace(line))
	}
	wantPinned(t, "consumer.txt", got)
}
