// Package release holds the checkout to what the last release offered: its Go API, flags, JSON, log lines, metrics,
// routes, chart values, policy keys and ledger. An addition passes. A removal, a rename or a change of type fails.
//
// The files in testdata/pins are generated. Renew them at a release, and only then:
//
//	go test ./test/release -update
//
// The rest of testdata is input. Extend it when a release adds a field or a key, and remove nothing from it.
package release

import (
	"flag"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
	"github.com/reseat/reseat/test/source"
)

const root = "../.."

var (
	update = flag.Bool("update", false, "renew testdata/pins from the checkout")

	clusters    = scenario.NewPool(1, cluster.Options{NodeGracePeriod: time.Hour}, scenario.Consolidation)
	loadProduct = sync.OnceValues(source.Load)
)

func TestMain(m *testing.M) { scenario.Main(m, clusters) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func product(t *testing.T) *source.Program {
	t.Helper()
	program, err := loadProduct()
	must(t, err)
	return program
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// reseat runs the binary with no kubeconfig and no cluster.
func reseat(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), scenario.Binary(), args...)
	cmd.Env = []string{"KUBECONFIG=" + os.DevNull}
	return output(t, cmd)
}
