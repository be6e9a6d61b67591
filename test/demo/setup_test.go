package main

import (
	"testing"

	"github.com/reseat/reseat/internal/policy"
)

// The demo edits the shipped policy's text, which a change to that could break.
func TestTheDemosPoliciesLoad(t *testing.T) {
	text, err := shortenedPolicy()
	if err != nil {
		t.Fatal(err)
	}
	p, problems := policy.Load([]byte(withSpot(text)))
	if len(problems) > 0 {
		t.Fatalf("%v in\n%s", problems, text)
	}
	if last := p.Triggers[len(p.Triggers)-1]; p.Moves.Surge != policy.SurgeWhenNeeded || !p.Moves.Steer || *last.After != nodeReadyAfter {
		t.Errorf("got the moves %+v and the last trigger %+v", p.Moves, last)
	}
}
