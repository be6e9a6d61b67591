package main

import (
	"os"
	"slices"
	"testing"
	"time"

	"github.com/reseat/reseat/framework/frameworktest"
)

func TestPodsLeaveADayBeforeTheLeaseEnds(t *testing.T) {
	policy, err := os.ReadFile("policy.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for day, want := range map[int][]frameworktest.Eviction{
		-5: nil,
		0:  {{Pod: "shop/web-0", From: "leased", To: "owned", Strategy: "LeaveExpiringNodes", Reason: "the lease of node leased ends on 2026-03-02"}},
	} {
		now := time.Date(2026, time.March, 1+day, 12, 0, 0, 0, time.UTC)
		if got := frameworktest.Plan(t, string(policy), now, "testdata/cluster.yaml"); !slices.Equal(got.Evictions, want) {
			t.Errorf("at %s: got %+v, want %+v", now, got, want)
		}
	}
}
