package guard

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestPlanIsRefusedWhenOnePodStays(t *testing.T) {
	run(t, podProtections, decision.CheckProtection, []row{
		{name: "all may go", plan: true},
		{name: "one stays", plan: true, objects: fixture.Objects{replica("web-1", "a", fixture.Scratch)}, never: true,
			want:  "node a would not be freed, as pod default/web-1 stays: it has the emptyDir",
			topic: decision.Topic{Kind: cluster.KindPod, Namespace: "default", Name: "web-1"}},
	})
}

func TestExplainNamesEveryPodThatStays(t *testing.T) {
	e := (&row{plan: true, strategy: consolidate, pods: fixture.Scratch, objects: fixture.App("db", "b c", fixture.CPU("3"))}).build()
	wantChecks(t, e.judge().Refusals, "protection")
	wantChecks(t, e.explain().Refusals, "protection", "protection")
}

func TestPlanSkipsPacing(t *testing.T) {
	for name, r := range map[decision.Check]row{
		decision.CheckAfter:    {given: func(e *env) { e.proposal.NotBefore = now.Add(time.Minute) }},
		decision.CheckInFlight: {moves: fakeMoves{inFlight: 20}},
		decision.CheckRate:     {policy: "safety: {burst: 1}", given: spent("web-2", 0)},
	} {
		t.Run(string(name), func(t *testing.T) {
			r.strategy, r.objects = consolidate, fixture.App("db", "b c", fixture.CPU("3"))
			wantChecks(t, r.build().judge().Refusals, name)
			r.plan = true
			wantChecks(t, r.build().judge().Refusals)
		})
	}
}

func TestOnlyProtectionsOfNodeBoundPodsAreRoutine(t *testing.T) {
	for routine, option := range map[bool]fixture.PodOption{true: daemon, false: fixture.Scratch} {
		if got := (&row{pods: option}).build().judge().Refusals; len(got) != 1 || got[0].Routine != routine {
			t.Errorf("got %+v, want one refusal with Routine = %t", got, routine)
		}
	}
}
