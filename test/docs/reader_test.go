package docs

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// prelude stands in for what cannot run here. No pod runs a container, so the log is that of the local process.
// make and go only check that their target exists: those take minutes, or run this very test.
const prelude = `set -eo pipefail
kubectl() { if [[ "$*" == *" logs "*deploy/reseat ]]; then cat reseat.log; else command kubectl "$@"; fi; }
make() { command make -n -C "$ROOT" "$@" >/dev/null; }
go() { [[ -f "$ROOT/${*: -1}/main.go" ]]; }
`

// waits are the example policies' minutes and windows, which the test has no time for.
var waits = regexp.MustCompile(`((after|for|pendingFor): )\d+m|(?s)  windows:.*?Berlin\n`)

// reader follows a page as its reader would, in a folder and on a cluster of its own.
type reader struct {
	*scenario.Test
	folder string
	env    []string
	// running is the process that stands in for the installed Deployment.
	running *cluster.Reseat
}

func newReader(t *testing.T) *reader {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	t.Cleanup(cancel)
	c := cluster.StartForTest(t, cluster.Options{NodeGracePeriod: 10 * time.Minute})
	r := &reader{Test: &scenario.Test{Environment: scenario.Environment{Cluster: c}, T: t, Ctx: ctx}, folder: t.TempDir()}
	root, err := scenario.Root()
	r.Must(err)
	r.Must(os.CopyFS(filepath.Join(r.folder, "deploy"), os.DirFS(filepath.Join(root, "deploy"))))
	examples, err := filepath.Glob(filepath.Join(r.folder, "deploy", "examples", "*.yaml"))
	r.Must(err)
	for _, path := range examples {
		text, err := os.ReadFile(path)
		r.Must(err)
		r.Must(os.WriteFile(path, waits.ReplaceAllFunc(text, func(wait []byte) []byte {
			if key := waits.FindSubmatch(wait)[1]; key != nil {
				return fmt.Appendf(nil, "%s0s", key)
			}
			return nil
		}), 0o600))
	}
	path := []string{filepath.Dir(scenario.Binary())}
	for _, name := range []string{"kubectl", "helm"} {
		program, err := cluster.Binary(name)
		r.Must(err)
		path = append(path, filepath.Dir(program))
	}
	r.env = append(c.Environ(), "ROOT="+root, "PATH="+strings.Join(append(path, os.Getenv("PATH")), ":"))
	return r
}

func (r *reader) save(name, text string) {
	r.T.Helper()
	r.Must(os.WriteFile(filepath.Join(r.folder, name), []byte(text), 0o600))
}

func (r *reader) shell(command string) *exec.Cmd {
	cmd := exec.CommandContext(r.Ctx, "bash", "-c", prelude+command)
	cmd.Dir, cmd.Env = r.folder, r.env
	return cmd
}

func (r *reader) do(s step) {
	r.T.Helper()
	switch {
	case s.policy != "":
		r.save("policy.yaml", s.policy)
	case strings.HasPrefix(s.command, "reseat ui"):
		r.serve(s)
	case s.onlyReads():
		r.Until(func() error { return r.run(s) })
	default:
		r.Must(r.run(s))
		r.standIn()
	}
}

func (r *reader) run(s step) error {
	if r.running != nil {
		r.save("reseat.log", r.running.String())
	}
	output, err := r.shell(s.command).CombinedOutput()
	if err == nil {
		err = s.check(string(output))
	} else {
		err = fmt.Errorf("%w\n%s", err, output)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.command, err)
	}
	return nil
}

// serve stops the command once it has printed a line.
func (r *reader) serve(s step) {
	r.T.Helper()
	cmd := r.shell("exec " + s.command)
	out, err := cmd.StdoutPipe()
	r.Must(err)
	r.Must(cmd.Start())
	line, _ := bufio.NewReader(out).ReadString('\n') // the check tells of a line that is missing
	r.Must(cmd.Process.Signal(os.Interrupt))
	r.Must(cmd.Wait())
	r.Must(s.check(line))
}

// standIn runs Reseat as a Deployment that Helm has just made or changed would.
func (r *reader) standIn() {
	r.T.Helper()
	if _, err := r.Client.AppsV1().Deployments(scenario.ReseatNamespace).Get(r.Ctx, "reseat", metav1.GetOptions{}); apierrors.IsNotFound(err) {
		return
	}
	if r.running != nil {
		r.Must(r.running.Stop(r.Ctx))
	}
	installation, err := r.TakeOver(r.Ctx, scenario.ReseatNamespace, "reseat")
	r.Must(err)
	options := cluster.ReseatOptions{Binary: scenario.Binary()}
	if flag, err := r.RouteWebhook(r.Ctx); !apierrors.IsNotFound(err) {
		r.Must(err)
		options.Args = []string{flag}
	}
	r.running, err = installation.Start(options)
	r.Must(err)
	_, err = r.running.WaitFor(r.Ctx, cluster.Message("Caches synced"))
	r.Must(err)
}
