package engine_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/engine"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/ledger"
)

// restart replaces the engine by one that knows only what the ledger would hold.
func (r *env) restart() {
	text, err := json.Marshal(r.Engine.Snapshot())
	var saved ledger.Snapshot
	if err == nil {
		err = json.Unmarshal(text, &saved)
	}
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	r.Restart(engine.Options{Settings: r.settings, Clock: r.clock, Observer: r}, r.policy, &saved)
}

func TestARestartKeepsCapsBackoffsAndSlots(t *testing.T) {
	t.Run("caps", func(t *testing.T) {
		r := newEnv(t, f.Policy(taints, "maxNoOfPodsToEvictTotal: 1"), brokenAndSpare(), loners(2, "a"))
		r.run(time.Minute)
		r.restart()
		r.run(time.Hour)
		expect(r, "times", fmt.Sprint(r.times), "[0s 5m0s]")
	})
	t.Run("back-offs", func(t *testing.T) {
		r := newEnv(t, f.Policy(duplicates), f.Nodes("a b"), f.App("web", "a a"))
		r.FakeCluster.Pick = alwaysA
		r.run(time.Minute)
		r.restart()
		r.run(time.Minute)
		r.expectExplained("web-1", "backs off for 5m")
	})
	t.Run("slots", func(t *testing.T) {
		r := newEnv(t, f.Policy(taints, noFit, "safety: {maxInFlight: 2}"), f.Nodes("a", f.Tainted("broken")), loners(5, "a"))
		r.run(time.Minute)
		r.restart()
		r.run(time.Hour)
		r.expectEvicted("a00-0 a01-0")
		expect(r, "back-offs", len(r.Backoffs), 2)
	})
}

func TestALedgerWithoutAPIGroupsStillHoldsItsWorkloads(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates), f.Nodes("a b"), f.Pods("web", "a a", f.Owner("ReplicaSet", "web-v1"), f.Label("rollouts-pod-template-hash", "v1")))
	var saved ledger.Snapshot
	if err := json.Unmarshal([]byte(`{"backoffs": [{"profile": "test", "strategy": "RemoveDuplicates", "revision": "v1", "reason": "it came back",
		"workload": {"kind": "Rollout", "namespace": "default", "name": "web"}, "until": "2026-03-02T12:10:00Z"}]}`), &saved); err != nil {
		t.Fatal(err)
	}
	r.start(r.FakeCluster.Objects(), &saved)
	r.run(time.Hour)
	expect(r, "times", fmt.Sprint(r.times), "[10m0s]")
}

func TestARestartDoesNotBlameAMoveForReplicasThatWereAlreadyMissing(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a b b"), f.Objects{f.Deployment("web", 4), f.Budget("guard", "web", 3, 1)})
	r.FakeCluster.Bind = 10 * time.Second
	r.run(time.Second)
	r.restart()
	r.run(time.Hour)
	if len(r.Outcomes) != 1 || !r.Outcomes[0].Helped || len(r.Backoffs) != 0 {
		t.Errorf("outcomes %+v and back-offs %+v, want one move that helped", r.Outcomes, r.Backoffs)
	}
}
