package release

import (
	"context"
	"testing"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// startCluster gives a test a cluster of its own, with the shipped manifests installed.
func startCluster(t *testing.T) (context.Context, scenario.Stage, *scenario.Installation) {
	t.Helper()
	t.Parallel()
	c := scenario.Stage{Cluster: cluster.StartForTest(t, cluster.Options{NodeGracePeriod: time.Hour})}
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	t.Cleanup(cancel)
	installation, err := c.Install(ctx, scenario.Consolidation)
	must(t, err)
	return ctx, c, installation
}

func startReseat(t *testing.T, installation *scenario.Installation) *cluster.Reseat {
	t.Helper()
	r, err := installation.Start(cluster.ReseatOptions{Binary: binary})
	must(t, err)
	t.Cleanup(func() {
		if r.Kill(); t.Failed() {
			t.Log(r.String())
		}
	})
	return r
}

func await(ctx context.Context, t *testing.T, r *cluster.Reseat, msg string, fields ...string) cluster.LogLine {
	t.Helper()
	line, err := r.WaitFor(ctx, cluster.Message(msg, fields...))
	if err != nil {
		t.Fatalf("no line %q with %q: %.200s", msg, fields, err)
	}
	return line
}
