package guard

import (
	"testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestSparedFromOptionalMoves(t *testing.T) {
	job, unsafe := fixture.Owner("Job", "web"), fixture.Annotated(cluster.AnnotationSafeToEvict, "false")
	run(t, sparedFromOptionalMoves, decision.CheckProtection, []row{
		{name: "a Deployment's pod", kind: decision.OptionalMove},
		{name: "a Job's pod", kind: decision.OptionalMove, pods: job, want: "it is a running Job's pod", never: true},
		{name: "not safe to evict", kind: decision.OptionalMove, pods: unsafe, want: `safe-to-evict: "false"`, never: true},
		{name: "safe to evict", kind: decision.OptionalMove, pods: fixture.Annotated(cluster.AnnotationSafeToEvict, "True")},
		{name: "safe only on completion", kind: decision.OptionalMove, pods: fixture.Annotated(cluster.AnnotationSafeToEvict, "on-completion"), want: `"on-completion"`, never: true},
		{name: "safe-to-evict with no value", kind: decision.OptionalMove, pods: fixture.Annotated(cluster.AnnotationSafeToEvict, ""), want: `safe-to-evict: ""`, never: true},
		{name: "required move", app: fixture.App("web", "a", job, unsafe)},
		{name: "waived", kind: decision.OptionalMove, app: fixture.App("web", "a", job, unsafe, waiver)},
	})
}
