package report

import (
	"testing"

	"github.com/reseat/reseat/internal/decision"
)

func TestPageWrapsAndColours(t *testing.T) {
	const text = "one two three four five six seven eight \x1b[2J"
	for style, want := range map[Style]string{
		{}:             "  why: one two three four five six seven eight \\x1b[2J\n",
		{Width: 40}:    "  why: one two three four five six seven\n       eight \\x1b[2J\n",
		{Colour: true}: "  \x1b[1mwhy: \x1b[0mone two three four five six seven eight \\x1b[2J\n",
	} {
		p := &page{Style: style}
		if p.sentence(2, span{bold, "why: "}, span{text: text}); p.out.String() != want {
			t.Errorf("%+v gives %q, want %q", style, p.out.String(), want)
		}
	}
}

func TestBar(t *testing.T) {
	for _, c := range []struct {
		used, allocatable int64
		want              string
	}{{1, 2, "█████·····  50%"}, {3, 2, "██████████ 150%"}, {1, 0, "··········    ?"}} {
		if got := bar(c.used, c.allocatable); got != c.want {
			t.Errorf("%d of %d is drawn as %q, want %q", c.used, c.allocatable, got, c.want)
		}
	}
}

func TestAReasonNamesNoSimulatedPod(t *testing.T) {
	got := refusalOf(decision.Refusal{Reason: "as pod ml/infer-2x6cn~12 stays: it is ~5m old"}).Reason
	if want := "as pod ml/infer-2x6cn's replacement stays: it is ~5m old"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
