package cluster_test

import (
	"strings"
	"testing"

	"github.com/reseat/reseat/test/cluster"
)

// standIn logs on both streams, and exits cleanly on SIGTERM.
const standIn = `
trap 'echo "{\"msg\":\"Stopping\"}"; exit 0' TERM
echo "not JSON"
echo "{\"msg\":\"Started\",\"kubeconfig\":\"$KUBECONFIG\",\"flag\":\"$0\",\"examined\":3}" >&2
while :; do sleep 0.1; done`

func TestReseatLogsAndSignals(t *testing.T) {
	ctx, c := emptyCluster(t)
	start := func() *cluster.Reseat {
		r, err := c.StartReseat(cluster.ReseatOptions{Binary: "/bin/sh", Args: []string{"-c", standIn}})
		must(t, err)
		_, err = r.WaitFor(ctx, cluster.Message("Started", "kubeconfig", c.Kubeconfig, "flag", "--bind-address=127.0.0.1", "examined", "3"))
		must(t, err)
		return r
	}

	stopped := start()
	must(t, stopped.Stop(ctx))
	if lines := stopped.Lines(cluster.Message("Stopping")); len(lines) != 1 {
		t.Errorf("after SIGTERM the log is:\n%s", stopped)
	}

	killed := start()
	killed.Kill()
	if code, err := killed.Wait(ctx); code != -1 || err != nil {
		t.Errorf("after SIGKILL: got code %d and error %v, want -1", code, err)
	}
	if _, err := killed.WaitFor(ctx, cluster.Message("Stopping")); err == nil || !strings.Contains(err.Error(), "not JSON") {
		t.Errorf("waiting on a dead process: got %v, want an error with its last lines", err)
	}
}
