package move

import (
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

// workloadMoves is the moves of one workload, which share its new pods.
type workloadMoves struct {
	// moves is oldest first.
	moves []*Move
	// created holds the pods that have appeared while a move wanted a replacement, until one settles on them.
	created []*cluster.Pod
}

func (w *workloadMoves) wanting() []*Move {
	return slices.DeleteFunc(slices.Clone(w.moves), func(m *Move) bool { return !m.wantsReplacement() })
}

func (w *workloadMoves) noteCreated(pod *cluster.Pod) {
	w.forget(pod)
	if slices.ContainsFunc(w.moves, (*Move).wantsReplacement) {
		w.created = append(w.created, pod)
	}
}

func (w *workloadMoves) forget(pod *cluster.Pod) {
	w.created = slices.DeleteFunc(w.created, func(other *cluster.Pod) bool { return other.UID == pod.UID })
}

// find returns a workload's oldest move that matches, or nil.
func (t *Tracker) find(ref cluster.Ref, matches func(*Move) bool) *Move {
	if w := t.workloads[ref]; w != nil {
		if i := slices.IndexFunc(w.moves, matches); i >= 0 {
			return w.moves[i]
		}
	}
	return nil
}

// replacedBy returns the move that a pod is the replacement in, or nil.
func (t *Tracker) replacedBy(pod *cluster.Pod) *Move {
	return t.find(pod.Workload, func(m *Move) bool { return m.Replacement != nil && m.Replacement.UID == pod.UID })
}

// Start begins a move that the guard has allowed. due is when its evaluation became due.
func (t *Tracker) Start(c decision.Case, verdict decision.Verdict, due time.Time) {
	pod, w := c.Pod, workload.Of(t.cluster, c.Pod.Workload)
	spec := Spec{Case: c, Verdict: verdict, Due: due, Started: t.clock.Now(), Budgets: t.cluster.Budgets(pod.Template), HadOwner: w.Owner != nil}
	expected, _ := t.Unreplaced(w.Ref)
	spec.Shortfall = shortfall(w, expected)
	if verdict.Surge {
		spec.Record = surgeRecord(w, &spec)
	}
	earlier := t.replacedBy(pod)
	switch {
	case !c.Replaceable(), pod.NodeBound() && !w.WantsPodOn(pod):
	case pod.NodeName != "" || (earlier != nil && earlier.HoldsSlot()):
		spec.Expects = ReplacementInSlot
	default:
		spec.Expects = ReplacementOfPending
	}
	if earlier != nil && earlier.AwaitsNode() {
		t.deliver(earlier, Event{Superseded: true})
	}
	t.disturb(pod.NodeName)
	if spec.Expects != NoReplacement {
		t.disturb(verdict.Destination)
	}
	t.deliver(t.add(Move{Spec: spec, Phase: Pending}), Event{})
}

// Proposed hears of each proposal, since a strategy that wants a removal's replacement too has gained nothing.
func (t *Tracker) Proposed(c *decision.Case) {
	if !c.BadState || c.NotBefore.After(t.clock.Now()) {
		return
	}
	if m := t.replacedBy(c.Pod); m != nil && m.Strategy == c.Strategy {
		t.deliver(m, Event{Relapse: c.Reason})
	}
}

// InFlight counts the moves that hold a slot.
func (t *Tracker) InFlight() int { return t.inFlight }

// Unreplaced counts a workload's moves that have no replacement: those that still expect one, and those that are Missing.
func (t *Tracker) Unreplaced(ref cluster.Ref) (expected, missing int) {
	w := t.workloads[ref]
	if w == nil {
		return 0, 0
	}
	for _, m := range w.moves {
		switch {
		case !m.wantsReplacement() || m.Replacement != nil:
		case m.Phase == Missing:
			missing++
		default:
			expected++
		}
	}
	return expected, missing
}

func (t *Tracker) add(m Move) *Move {
	m.ID = t.nextID()
	tracked, ref := &Move{Spec: m.Spec, ID: m.ID, Phase: Pending}, m.Pod.Workload
	if t.workloads[ref] == nil {
		t.workloads[ref] = &workloadMoves{}
	}
	t.moves[m.ID], t.workloads[ref].moves = tracked, append(t.workloads[ref].moves, tracked)
	t.commit(tracked, m, nil)
	t.markStale(ref)
	return tracked
}

func (t *Tracker) markStale(ref cluster.Ref) {
	if t.workloads[ref] != nil && !slices.Contains(t.stale, ref) {
		t.stale = append(t.stale, ref)
	}
}

func (t *Tracker) noticeForMoves(change cluster.Change) {
	old, pod := change.Pods()
	if old != nil {
		t.markStale(old.Workload)
	}
	if (old == nil && pod == nil) || (old != nil && old.Marks.Has(cluster.MarkDetached)) {
		t.reviewSurges(change.Ref().Namespace) // a PDB, a node or an opt-out; or a pod that may have lost its workload
	}
	if pod == nil {
		t.markStale(change.Ref()) // an owner that scales down or goes
		return
	}
	if w := t.workloads[pod.Workload]; w != nil && old == nil && pod.Live() {
		w.noteCreated(pod)
	}
	t.markStale(pod.Workload)
	t.adoptMigration(pod)
	if pod.Marks.Has(cluster.MarkDetached) {
		t.adoptSurge(pod)
	}
}

func (t *Tracker) adoptMigration(pod *cluster.Pod) {
	if !t.settings.Background || !migrating(pod) {
		return
	}
	if pod = t.cluster.Current(pod); pod != nil && migrating(pod) && pod.Live() { // the pod of a move under way is not live
		t.add(adoptedMigration(pod, t.clock.Now()))
	}
}

// deliver gives a move one event. What follows from that is left to Reconcile.
func (t *Tracker) deliver(m *Move, event Event) {
	t.step(m, event, t.live(m.Replacement))
	t.markStale(m.Pod.Workload)
}

func (t *Tracker) reconcileWorkload(ref cluster.Ref) {
	moves := t.workloads[ref]
	if moves == nil {
		return
	}
	credited := t.credit(ref, moves)
	for _, m := range slices.Clone(moves.moves) {
		replacement, before, awaited := t.live(m.Replacement), m.Phase, m.AwaitsNode()
		if m.wantsReplacement() {
			replacement = credited[m.ID]
		}
		if t.step(m, Event{}, replacement); m.Phase != before || m.AwaitsNode() != awaited {
			t.markStale(ref)
		}
	}
}

func (t *Tracker) credit(ref cluster.Ref, moves *workloadMoves) map[ID]*cluster.Pod {
	wanting := moves.wanting()
	moves.created = slices.DeleteFunc(moves.created, func(pod *cluster.Pod) bool { return len(wanting) == 0 || t.cluster.Current(pod) == nil })
	var created []*cluster.Pod
	for _, pod := range moves.created {
		if pod = t.live(pod); pod != nil {
			created = append(created, pod)
		}
	}
	if len(created) == 0 {
		return nil
	}
	return credit(workload.Of(t.cluster, ref), wanting, created)
}

// live returns the model's version of a pod that is still meant to run, or nil.
func (t *Tracker) live(pod *cluster.Pod) *cluster.Pod {
	if pod != nil {
		if pod = t.cluster.Current(pod); pod != nil && pod.Live() {
			return pod
		}
	}
	return nil
}

func (t *Tracker) step(m *Move, event Event, replacement *cluster.Pod) {
	o := Observed{Settings: t.settings.forStrategy(m.Strategy), Event: event, Old: t.cluster.Current(m.Pod), Replacement: replacement}
	if m.Detached() && o.Old != nil {
		node := t.cluster.Node(o.Old.NodeName)
		o.OldServes = o.Old.Ready && node != nil && !node.Lost()
	}
	if o.Nominee = t.live(m.Steering.Nominee); m.ExpectsGate() {
		o.Gated = t.gatedFor(m)
	}
	switch m.Phase {
	case AwaitingReplacement, Unschedulable, Missing:
		o.Owner = ownerState(workload.Of(t.cluster, m.Pod.Workload), m)
	case AwaitingReady:
		if m.Result == Undecided && replacement != nil {
			o.Landing = t.host.Assess(m, replacement)
		}
	case Surging:
		if o.Old != nil {
			o.Surge = t.observeSurge(m, o.Old, replacement)
		}
		// Not before the step in which it got its node: until then its reservation counts too.
		if placed(replacement) && placed(m.Replacement) && replacement.UID != m.Assessed {
			o.Landing, o.Surge.Assessed = t.host.Assess(m, replacement), true
		}
	}
	next, actions := Reconcile(*m, o, t.clock.Now())
	t.commit(m, next, actions)
}

func ownerState(w workload.Workload, m *Move) OwnerState {
	switch {
	case w.ScaledDown(m.Pod), w.Owner == nil && m.HadOwner && w.Watched():
		return WantsNone
	case w.Owner != nil:
		return WantsReplacement
	case !w.NoReplicaCount && w.Live() > 0:
		return OwesReplacement
	}
	return MayReplace
}
