package guard

import (
	"testing"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestCompleteWorkload(t *testing.T) {
	wantsFour := fixture.Objects{fixture.Deployment("web", 4)}
	run(t, completeWorkload, decision.CheckAvailability, []row{
		{name: "complete", kind: decision.OptionalMove},
		{name: "a replica is missing", kind: decision.OptionalMove, objects: wantsFour, want: "only 3 of 4 replicas exist", topic: decision.Topic(web)},
		{name: "its replacement is expected", kind: decision.OptionalMove, objects: wantsFour, moves: fakeMoves{expected: 1}},
		{name: "an unread owner's replacement is overdue", kind: decision.OptionalMove, pods: fixture.Owner("CloneSet", "web"), moves: fakeMoves{overdue: 1},
			want: "only 3 of 4 replicas exist"},
		{name: "a replacement has no node", kind: decision.OptionalMove, given: func(e *env) { e.Cluster.Reserve(e.pod("web-1"), "c") },
			want: "the last evicted replica has no node yet", topic: decision.Topic(web)},
		{name: "required move", objects: wantsFour},
	})
}
