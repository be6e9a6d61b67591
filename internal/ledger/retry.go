package ledger

import (
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

const (
	maxRetryDelay = 5 * time.Minute
	// doubt is how long a request that got no answer may still turn out to have taken effect.
	doubt = 2 * time.Minute
	// maxRetries is how often one pod is refused before its siblings get the next turn.
	maxRetries = 3
)

// Retry is the wait after the API server did not accept an eviction.
type Retry struct {
	decision.Reply
	until time.Time
	delay time.Duration
	// refusals counts this pod's in a row.
	refusals int
	// budgets is the PDBs as they were when the request was made. Once they change, a PDB's refusal is void.
	budgets []*cluster.Budget
}

// SameBudgets reports whether the pod's PDBs are still those that the request met.
func (r *Retry) SameBudgets(c *cluster.Cluster) bool {
	return slices.Equal(r.budgets, c.Budgets(r.Pod.Template))
}

// Unheeded reports whether the request was made for the pod's operator, against a PDB that was known to be closed, and only the PDB answered.
func (r *Retry) Unheeded() bool {
	return r.Result == decision.BudgetClosed && r.Pod.Ready && len(r.budgets) == 1 && r.budgets[0].Allowed == 0
}

// Until is how long a pod of the workload must wait.
func (r *Retry) Until(pod *cluster.Pod, c *cluster.Cluster) time.Time {
	same := pod.UID == r.Pod.UID
	if r.Result == decision.Unsure {
		// Asking for the same pod again is safe. Taking a sibling is not, while the model may only be behind.
		if current := c.Current(r.Pod); !same && current != nil && !current.Terminating {
			return r.until.Add(doubt)
		}
	} else if same && r.refusals >= maxRetries {
		return r.until.Add(time.Second)
	}
	return r.until
}

// Retry returns a workload's last rejection, if it has had no acceptance since.
func (l *Ledger) Retry(workload cluster.Ref) (Retry, bool) {
	if r := l.retries[workload]; r != nil {
		return *r, true
	}
	return Retry{}, false
}

// Rejected holds a workload after a reply that is not an acceptance.
func (l *Ledger) Rejected(reply decision.Reply, budgets []*cluster.Budget, now time.Time) {
	first, most := time.Second, maxRetryDelay
	switch reply.Result {
	case decision.Forbidden:
		first = 10 * time.Second
	case decision.BudgetClosed:
		first, most = 2*time.Second, 30*time.Second // the PDB may be one that Reseat cannot watch
	case decision.SeveralBudgets:
		first, most = 24*time.Hour, 24*time.Hour
	}
	r := &Retry{Reply: reply, refusals: 1, budgets: budgets}
	if r.Unheeded() {
		first, most = 10*time.Minute, 6*time.Hour
	}
	r.delay = first
	if last := l.retries[reply.Pod.Workload]; last != nil {
		if r.delay = max(first, min(2*last.delay, most)); last.Pod.UID == r.Pod.UID {
			r.refusals += last.refusals
		}
	}
	r.until = now.Add(max(r.delay, min(reply.RetryAfter, maxRetryDelay)))
	l.retries[reply.Pod.Workload] = r
}

// Accepted ends a workload's run of rejections.
func (l *Ledger) Accepted(workload cluster.Ref, now time.Time) {
	if r := l.retries[workload]; r != nil && !r.until.After(now) {
		delete(l.retries, workload)
	}
}
