package ledger

import (
	"fmt"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

// wait is how long after noon a pod may be tried again.
func wait(l *Ledger, pod *cluster.Pod, c *cluster.Cluster) time.Duration {
	r, ok := l.Retry(pod.Workload)
	if !ok {
		return 0
	}
	return r.Until(pod, c).Sub(noon)
}

func TestRetryDelays(t *testing.T) {
	for name, test := range map[string]struct {
		reply   decision.Reply
		seconds []time.Duration
	}{
		"failed":           {reply: decision.Reply{Result: decision.Failed}, seconds: []time.Duration{1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300}},
		"forbidden":        {reply: decision.Reply{Result: decision.Forbidden}, seconds: []time.Duration{10, 20, 40}},
		"a PDB":            {reply: decision.Reply{Result: decision.BudgetClosed}, seconds: []time.Duration{2, 4, 8, 16, 30, 30}},
		"two PDBs":         {reply: decision.Reply{Result: decision.SeveralBudgets}, seconds: []time.Duration{86400, 86400}},
		"Retry-After":      {reply: decision.Reply{Result: decision.Throttled, RetryAfter: 3 * time.Second}, seconds: []time.Duration{3, 3, 4}},
		"long Retry-After": {reply: decision.Reply{Result: decision.Throttled, RetryAfter: time.Hour}, seconds: []time.Duration{300}},
	} {
		l := configured(safety())
		test.reply.Pod = replica("web-0")
		for _, seconds := range test.seconds {
			l.Rejected(test.reply, nil, noon)
			equal(t, name, wait(l, replica("web-1"), cluster.New()), seconds*time.Second)
		}
		equal(t, "another workload", wait(l, replica("db-0"), cluster.New()), 0)
	}
}

func TestPodRefusedThreeTimesLetsItsSiblingsGoFirst(t *testing.T) {
	l, c := configured(safety()), cluster.New()
	for i, behind := range []time.Duration{0, 0, 0, time.Second} {
		refused := replica([]string{"web-1", "web-0", "web-0", "web-0"}[i])
		l.Rejected(decision.Reply{Pod: refused, Result: decision.Failed}, nil, noon)
		equal(t, fmt.Sprint("refusal ", i), wait(l, refused, c)-wait(l, replica("web-2"), c), behind)
	}
}

func TestNoAnswerHoldsSiblingsUntilThePodLeaves(t *testing.T) {
	l, c := configured(safety()), fixture.Cluster(fixture.App("web", "a a"))
	asked, sibling := c.Pod(fixture.Namespace, "web-0"), c.Pod(fixture.Namespace, "web-1")
	l.Rejected(decision.Reply{Pod: asked, Result: decision.Unsure}, nil, noon)
	equal(t, "the same pod", wait(l, asked, c), time.Second)
	equal(t, "a sibling", wait(l, sibling, c), 2*time.Minute+time.Second)
	c.Apply(asked.With(func(p *cluster.Pod) { p.Terminating = true }), noon)
	equal(t, "once it terminates", wait(l, sibling, c), time.Second)
	equal(t, "once it is gone", wait(l, sibling, cluster.New()), time.Second)
}

func TestAcceptanceEndsOnlyAWaitThatIsOver(t *testing.T) {
	l := configured(safety())
	l.Rejected(decision.Reply{Pod: replica("web-0"), Result: decision.Forbidden}, nil, noon)
	l.Accepted(web, at(time.Second))
	equal(t, "during the wait", wait(l, replica("web-1"), cluster.New()), 10*time.Second)
	l.Accepted(web, at(10*time.Second))
	equal(t, "after it", wait(l, replica("web-1"), cluster.New()), 0)
}

func TestSameBudgets(t *testing.T) {
	l, c := configured(safety()), fixture.Cluster(fixture.App("web", "a"), fixture.Objects{fixture.Budget("web", "web", 1, 1)})
	pod := c.Pod(fixture.Namespace, "web-0")
	l.Rejected(decision.Reply{Pod: pod, Result: decision.BudgetClosed}, c.Budgets(pod.Template), noon)
	r, _ := l.Retry(pod.Workload)
	c.Apply(cluster.NewBudget(fixture.Budget("web", "web", 1, 1)), noon)
	equal(t, "after a resync", r.SameBudgets(c), true)
	c.Apply(cluster.NewBudget(fixture.Budget("web", "web", 2, 1)), noon)
	equal(t, "after a change", r.SameBudgets(c), false)
}
