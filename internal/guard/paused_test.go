package guard

import (
	"testing"

	"github.com/reseat/reseat/internal/decision"
)

func TestPaused(t *testing.T) {
	run(t, paused, decision.CheckPaused, []row{
		{name: "Enforce"},
		{name: "DryRun", policy: "safety: {mode: DryRun}"},
		{name: "Paused", policy: "safety: {mode: Paused}", want: "the policy's mode is Paused"},
		{name: "a plan", policy: "safety: {mode: Paused}", plan: true, want: "the policy's mode is Paused"},
		{name: "annotation", given: func(e *env) { e.Paused = true }, want: "has reseat/paused set", line: decision.Limit(decision.CheckPaused)},
	})
}
