package move

import (
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/timers"
)

// Host is the Tracker's way to the strategies, the ledger and the cluster.
type Host interface {
	// Do carries an action out. It must not call back into the Tracker, except for Review.
	Do(Action)
	// Assess says what a move's strategy makes of its replacement, which has a node.
	Assess(m *Move, replacement *cluster.Pod) Landing
	// JudgeEviction says why a surge must stop, or else what holds the eviction of its detached pod now.
	JudgeEviction(m *Move, old *cluster.Pod) (stop string, refusal *decision.Refusal)
	// Consolidator returns a strategy that may empty nodes now, preferring the one named.
	Consolidator(preferred decision.Strategy) (decision.Strategy, bool)
	// Enabled reports whether a strategy may act now.
	Enabled(decision.Strategy) bool
	// FitsWithout reports whether a Pending pod will fit a node once some pods have left it.
	FitsWithout(pending *cluster.Pod, node *cluster.NodeInfo, gone []*cluster.Pod) bool
	// GivenUp reports whether a node's last consolidation was given up too recently for another.
	GivenUp(node string) bool
}

// Tracker holds the moves and plans that have not ended. It reconciles each when what it observes
// has changed, and keeps the model's marks and reservations in step with its phase.
type Tracker struct {
	cluster  *cluster.Cluster
	clock    clock.PassiveClock
	host     Host
	settings Settings

	lastID    ID
	deadlines timers.Heap[ID]

	moves     map[ID]*Move
	workloads map[cluster.Ref]*workloadMoves
	// reservations holds the placeholder of each move that reserves room.
	reservations map[ID]*cluster.Pod
	inFlight     int
	// detached holds the surges whose old pod is still there.
	detached            map[ID]*Move
	surgeForbiddenUntil time.Time
	// stale holds the workloads whose moves may be able to advance.
	stale []cluster.Ref

	// misses counts the steered replacements in a row that landed elsewhere.
	misses            int
	steeringSuspended bool

	// plans and stalePlans are keyed by node. unfinished is in the order of the turns.
	plans      map[string]*Plan
	stalePlans map[string]struct{}
	unfinished []*Plan
	lifting    int
	// taintForbidden is set once Reseat has learnt that it may not patch nodes.
	taintForbidden bool
}

// NewTracker returns a Tracker that follows nothing. Configure it before use.
func NewTracker(c *cluster.Cluster, clock clock.PassiveClock, host Host) *Tracker {
	return &Tracker{
		cluster: c, clock: clock, host: host,
		moves: map[ID]*Move{}, workloads: map[cluster.Ref]*workloadMoves{}, reservations: map[ID]*cluster.Pod{}, plans: map[string]*Plan{},
		detached: map[ID]*Move{}, stalePlans: map[string]struct{}{},
	}
}

// Configure applies a policy's settings. Deadlines that are set already stay.
func (t *Tracker) Configure(settings Settings) {
	t.settings, t.taintForbidden, t.surgeForbiddenUntil = settings, false, never // the permissions may have come with the policy
}

// Adopt takes over the migrations, the detached pods and Reseat's taints that the model has.
func (t *Tracker) Adopt() {
	var found []*cluster.Pod
	for pod := range t.cluster.Pods() {
		if pod.Marks.Has(cluster.MarkDetached | cluster.MarkEvictionInProgress) {
			found = append(found, pod)
		}
	}
	slices.SortFunc(found, func(a, b *cluster.Pod) int { return a.Ref().Compare(b.Ref()) })
	for _, pod := range found {
		t.adoptMigration(pod)
		t.adoptSurge(pod)
	}
	for _, node := range t.cluster.Nodes() {
		t.adoptTaint(node)
	}
}

// Notice takes in a change that the model has made. Reconcile acts on it.
func (t *Tracker) Notice(change cluster.Change) {
	t.noticeForPlans(change)
	t.noticeForMoves(change)
}

// Review has the next Reconcile look at every plan and surge, since a strategy may have stopped standing behind it.
func (t *Tracker) Review() {
	t.reviewPlans()
	t.reviewSurges("")
}

// Reconcile takes every move and plan as far as the changes so far allow.
func (t *Tracker) Reconcile() {
	for len(t.stale) > 0 {
		ref := t.stale[0]
		t.stale = t.stale[1:]
		t.reconcileWorkload(ref)
	}
	for len(t.stalePlans) > 0 {
		t.reconcilePlans()
	}
}

// Reply takes in the answer to a write.
func (t *Tracker) Reply(reply decision.Reply) {
	if m := t.moves[reply.ID.Owner]; m != nil {
		if m.Phase == Detaching && reply.Result == decision.Forbidden {
			t.surgeForbiddenUntil = t.clock.Now().Add(forbiddenRetry)
		}
		t.deliver(m, Event{Reply: &reply})
	} else if reply.Pod == nil {
		t.taintAnswered(reply)
	}
}

// Expire handles one deadline that has come, and reports whether there was any.
func (t *Tracker) Expire() bool {
	id, ok := t.deadlines.Due(t.clock.Now())
	if !ok {
		return false
	}
	if id == suspensionTimer {
		t.resumeSteering()
	}
	if m := t.moves[id]; m != nil {
		t.deliver(m, Event{Expired: true})
	}
	for _, p := range t.plans {
		if p.ID == id {
			t.stepPlan(p, PlanEvent{Expired: true}, false)
			break
		}
	}
	return true
}

// Deadline is when Expire will have work; zero for never.
func (t *Tracker) Deadline() time.Time { return t.deadlines.Next() }

// Timers counts the deadlines.
func (t *Tracker) Timers() int { return t.deadlines.Len() }

// Busy reports whether a plan is unfinished, or an eviction is under way and within its time.
func (t *Tracker) Busy() bool {
	since := t.clock.Now().Add(-t.settings.Timeout)
	for _, m := range t.moves {
		if m.UnderWay() && !m.Background() && (m.Started.After(since) || m.GiveUpAt.After(since)) {
			return true
		}
	}
	return len(t.unfinished) > 0
}

func (t *Tracker) nextID() ID {
	t.lastID++
	return t.lastID
}

func (t *Tracker) do(actions []Action) {
	for _, action := range actions {
		if report, ok := action.(ReportSteering); ok {
			t.countMiss(&report.Steering)
			action = report
		}
		t.host.Do(action)
	}
}
