package cluster_test

import (
	"testing"
	"time"
	"unsafe"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func TestAPodsMatchKeepsItsDateUntilItEnds(t *testing.T) {
	c := f.Cluster(f.Nodes("a"))
	for minute, step := range []struct {
		answers       []cluster.Answer
		since, events int
	}{
		{[]cluster.Answer{{Expression: "x", Matches: true}}, 0, 1},
		{[]cluster.Answer{{Expression: "x", Matches: true}}, 0, 0},
		{[]cluster.Answer{{Expression: "w"}, {Expression: "x", Matches: true}}, 0, 1},
		{[]cluster.Answer{{Expression: "x"}}, -1, 1},
		{[]cluster.Answer{{Expression: "x", Matches: true}}, 4, 1},
	} {
		pod := trim.Pod(f.Pod("web", "a"))
		pod.SetAnswers(cluster.NewAnswers(step.answers))
		c.Apply(pod, f.Now().Add(time.Duration(minute)*time.Minute))
		var want cluster.Stamp
		if step.since >= 0 {
			want = cluster.StampOf(f.Now().Add(time.Duration(step.since) * time.Minute))
		}
		if got, _ := c.Clone().Pod(f.Namespace, "web").Detail.Answers.To("x"); got.Since != want || len(c.TakeChanges()) != step.events {
			t.Errorf("minute %d: the match is from %s, want %s and %d changes", minute, got.Since.Time(), want.Time(), step.events)
		}
		if given, _ := pod.Detail.Answers.To("x"); given.Since != 0 {
			t.Errorf("minute %d: the model changed answers that other pods share", minute)
		}
	}
}

// One more word would take every pod into the allocator's next size class.
func TestAnswersTakeNoRoomInAPod(t *testing.T) {
	if size := unsafe.Sizeof(cluster.Pod{}); size > 128 {
		t.Errorf("a Pod has %d bytes", size)
	}
}
