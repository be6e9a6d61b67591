package move

import (
	"cmp"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/workload"
)

// Save returns the moves that a restart must not forget.
func (t *Tracker) Save() []ledger.Move {
	var saved []ledger.Move
	for _, m := range t.moves {
		if m.Saved() {
			saved = append(saved, ledger.Move{
				Strategy: m.Strategy, At: m.Started, Kind: m.Kind, Workload: m.Pod.Workload, Revision: m.Pod.Revision,
				Pod: m.Pod.Name, UID: m.Pod.UID, Node: m.Pod.NodeName, Destination: m.Verdict.Destination,
				CostBefore: m.Verdict.CostBefore, BadState: m.BadState, Judged: m.Result == Futile, NoSlot: !m.HoldsSlot(),
				Background: m.Background(), Steered: m.Verdict.Steered, Downtime: m.Verdict.Downtime, PodMove: m.PodMove, To: m.To,
			})
		}
	}
	return saved
}

// Restore follows the moves that another process saved.
func (t *Tracker) Restore(saved []ledger.Move) {
	var moves []*Move
	for _, entry := range saved {
		w := workload.Of(t.cluster, entry.Workload)
		m := restored(entry, t.evictedPod(entry, w), t.clock.Now())
		m.HadOwner, m.DryRun = w.Source != nil, t.settings.DryRun
		moves = append(moves, t.add(m))
	}
	// Creation times are in whole seconds, so a pod on a node may be an earlier move's.
	// Each move gets one new pod, and a Pending one is the cautious guess.
	for _, m := range moves {
		siblings := t.workloads[m.Pod.Workload]
		unclaimed := slices.DeleteFunc(t.createdSince(m), func(pod *cluster.Pod) bool { return slices.Contains(siblings.created, pod) })
		if len(unclaimed) > 0 {
			siblings.noteCreated(unclaimed[0])
		}
	}
	for _, m := range moves {
		for _, pod := range slices.DeleteFunc(t.createdSince(m), placed) {
			t.workloads[m.Pod.Workload].noteCreated(pod)
		}
	}
	for _, m := range moves {
		w, siblings := workload.Of(t.cluster, m.Pod.Workload), t.workloads[m.Pod.Workload]
		m.Shortfall = shortfall(w, max(0, len(siblings.moves)-len(siblings.created)))
	}
}

// createdSince returns the pods that could be a move's replacement: Pending ones first, then the newest.
func (t *Tracker) createdSince(m *Move) []*cluster.Pod {
	w, since := workload.Of(t.cluster, m.Pod.Workload), m.Started.Truncate(time.Second)
	created := slices.DeleteFunc(slices.Collect(w.Pods()), func(pod *cluster.Pod) bool {
		return !pod.Live() || pod.Created.Time().Before(since) || !w.Replaces(pod, m.Pod)
	})
	slices.SortFunc(created, func(a, b *cluster.Pod) int {
		return cmp.Or(falseFirst(placed(a), placed(b)), cmp.Compare(b.Created, a.Created), cmp.Compare(a.UID, b.UID))
	})
	return created
}

// restored picks the phase. Whether the eviction took effect is for the model to show.
func restored(entry ledger.Move, pod *cluster.Pod, now time.Time) Move {
	m := Move{Phase: Confirming, Deadline: now.Add(confirmWithin), Reply: decision.Reply{Result: decision.Unsure}}
	m.Spec = Spec{Started: entry.At, Expects: ReplacementInSlot, Inherited: true}
	m.Case = decision.Case{
		Proposal: decision.Proposal{Kind: entry.Kind, Pod: pod, BadState: entry.BadState, PodMove: entry.PodMove, To: entry.To},
		Strategy: entry.Strategy, Trigger: cluster.Startup,
	}
	m.Verdict.Downtime = entry.Downtime
	m.Verdict.Prediction = decision.Prediction{Destination: entry.Destination, Likely: []string{entry.Destination}, CostBefore: entry.CostBefore, Steered: entry.Steered}
	if entry.NoSlot {
		m.Expects = ReplacementOfPending
	}
	if entry.Background {
		m.Phase, m.Deadline, m.Reply.Result = MigrationRequested, entry.At.Add(migrateWithin), decision.Evacuating
	}
	if entry.Judged {
		m.Result = Futile
	}
	switch {
	case !entry.Judged || !pod.Terminating:
	case entry.NoSlot:
		m.Phase, m.Deadline = Missing, entry.At.Add(missingFor)
	default:
		m.Phase, m.Deadline = Unschedulable, never
	}
	return m
}

// evictedPod returns the saved move's pod. One that is gone is rebuilt as terminating, like a sibling so that it reserves the right room.
func (t *Tracker) evictedPod(entry ledger.Move, w workload.Workload) *cluster.Pod {
	if pod := t.cluster.Pod(entry.Workload.Namespace, entry.Pod); pod != nil && pod.UID == entry.UID {
		return pod
	}
	template := *cluster.EmptyTemplate(entry.Workload)
	for sibling := range w.Pods() {
		template = *sibling.Template
		break
	}
	template.Revision = entry.Revision
	return (&cluster.Pod{Template: &template, Name: entry.Pod}).Successor(entry.UID, entry.Node).With(func(p *cluster.Pod) { p.Terminating = true })
}
