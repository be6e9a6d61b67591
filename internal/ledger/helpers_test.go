package ledger

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

var lifetime = decision.Strategy{Profile: "balance", Name: "PodLifeTime"}

func safety() policy.Safety {
	return policy.Safety{
		EvictionsPerSecond: 1, Burst: 2, ChurnPer: time.Hour,
		BackoffInitial: 5 * time.Minute, BackoffMax: 30 * time.Minute, ReplacementTimeout: 2 * time.Minute,
	}
}

func noBackoff() policy.Safety {
	s := safety()
	s.BackoffInitial = 0
	return s
}

// configured is an empty ledger whose caps count over five minutes.
func configured(s policy.Safety) *Ledger {
	l := New(5 * time.Minute)
	l.Configure(s, noon)
	return l
}

func at(d time.Duration) time.Time { return noon.Add(d) }

// replica is a pod on node-a of the Deployment that its name starts with.
func replica(name string) *cluster.Pod {
	owner := web
	owner.Name, _, _ = strings.Cut(name, "-")
	template := cluster.EmptyTemplate(owner)
	template.Namespace, template.Revision = "shop", "v1"
	return &cluster.Pod{Template: template, Name: name, UID: types.UID(name), NodeName: "node-a"}
}

func eviction(kind decision.Kind, name string) *decision.Case {
	return &decision.Case{Proposal: decision.Proposal{Kind: kind, Pod: replica(name)}, Strategy: duplicates}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, exported, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func found(_ Penalty, ok bool) bool { return ok }
