package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
)

func TestWhichProfilesDecideARequest(t *testing.T) {
	const spot, other = "profile scope: {nodeSelector: pool=spot}", "profile scope: {nodeSelector: pool=other}"
	c := f.Cluster(f.Nodes("a", f.Labelled("pool", "spot")), f.App("web", "a"))
	for want, entries := range map[string][]string{
		"Enforce Always true, Enforce Never true":  {"---", spot, "profile moves: {surge: Always}"},
		"Enforce Never false, Enforce Never false": {"profile mode: DryRun", "profile safety: {allowDowntime: false}", "---"},
		"Paused Never true":                        {spot, "profile mode: Paused", "---", other},
		"Paused Never true, Paused Never true":     {"---", "profile mode: Paused"},
		"Approve Never true, Approve Never true":   {spot, "profile mode: Approve", "---"},
		"DryRun Never true":                        {"profile mode: DryRun"},
		"Approve Never true":                       {other, "safety: {mode: Approve}"},
		"Enforce WhenNeeded true":                  {"DefaultEvictor {labelSelector: {matchLabels: {app: api}}}", "---", "profile moves: {surge: WhenNeeded}"},
	} {
		var got []string
		for _, s := range f.Policy(append([]string{""}, entries...)...).ForRequest(&policy.Strategy{ID: decision.RequestedMove}, c, c.Pod(f.Namespace, "web-0")) {
			got = append(got, fmt.Sprint(s.Mode, " ", s.Moves.Surge, " ", s.Safety.AllowDowntime))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q: got %q, want %q", entries, got, want)
		}
	}
}

func TestAPolicyWithoutProfilesProtectsByDefault(t *testing.T) {
	p, _ := policy.Load([]byte("{apiVersion: descheduler/v1alpha2, safety: {mode: Paused}}"))
	c := f.Cluster(f.Nodes("a"), f.App("web", "a"))
	if s := p.ForRequest(&policy.Strategy{}, c, c.Pod(f.Namespace, "web-0"))[0]; s.Mode != policy.Paused || !s.Evictor.Protections[policy.PodsWithLocalStorage] {
		t.Errorf("got the mode %s and the protections %v", s.Mode, s.Evictor.Protections)
	}
}
