package move

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/internal/workload"
)

// forbiddenRetry is how long Reseat behaves as with surge: Never after a 403. The permission may come a moment after the policy.
const forbiddenRetry = time.Minute

// SurgeForbiddenUntil is when Reseat will next try, once it has learnt that it may not patch pods.
func (t *Tracker) SurgeForbiddenUntil() time.Time { return t.surgeForbiddenUntil }

// Detached counts the surges whose old pod is still there.
func (t *Tracker) Detached() int { return len(t.detached) }

func surgeRecord(w workload.Workload, spec *Spec) decision.SurgeRecord {
	replicaSet := spec.Pod.Owners[0]
	return decision.SurgeRecord{
		ReplicaSetUID: replicaSet.UID, ReplicaSet: replicaSet.Name, Since: spec.Started.UTC().Truncate(time.Millisecond),
		Strategy: spec.Strategy, Trigger: spec.Trigger, Kind: spec.Kind, Reason: spec.Reason,
		Destination: spec.Verdict.Destination, Steered: spec.Verdict.Steered, CostBefore: spec.Verdict.CostBefore,
		Replicas: w.Owner.Replicas, Available: min(w.Owner.Replicas, w.Replicas(spec.Started).Available),
		PodMove: spec.PodMove, To: spec.To, LosesLocalData: spec.LosesLocalData,
	}
}

// reviewSurges has the next Reconcile look at the surges of a namespace, or with none at all.
func (t *Tracker) reviewSurges(namespace string) {
	if len(t.detached) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(t.detached)) {
		if pod := t.detached[id].Pod; namespace == "" || namespace == pod.Namespace {
			t.markStale(pod.Workload)
		}
	}
}

// adoptSurge takes over a detached pod that no move follows. A dry run leaves it to the process that is at work on it.
func (t *Tracker) adoptSurge(pod *cluster.Pod) {
	if pod = t.cluster.Current(pod); pod == nil || !pod.Marks.Has(cluster.MarkDetached) || pod.Terminating || t.settings.DryRun {
		return
	}
	for _, m := range t.detached {
		if m.Pod.UID == pod.UID {
			return
		}
	}
	w := workload.Of(t.cluster, pod.Workload)
	m := t.add(adoptedSurge(pod, w, t.clock.Now(), t.settings))
	t.host.Do(ReportSurge{Surge: decision.Surge{Eviction: decision.Eviction{Case: m.Case, Verdict: m.Verdict}, Step: decision.SurgeResumed}})

	// Clocks differ, so this goes by counts: as far as the ReplicaSet has made up for the pod, its newest is the replacement.
	siblings := t.workloads[pod.Workload]
	unclaimed := slices.DeleteFunc(slices.Collect(w.Pods()), func(p *cluster.Pod) bool {
		return !p.Live() || p.Revision != pod.Revision || slices.ContainsFunc(siblings.created, func(c *cluster.Pod) bool { return c.UID == p.UID })
	})
	if len(unclaimed) > 0 && len(siblings.wanting())-len(siblings.created) > shortfall(w, 0) {
		siblings.noteCreated(slices.MinFunc(unclaimed, func(a, b *cluster.Pod) int {
			return cmp.Or(cmp.Compare(b.Created, a.Created), falseFirst(a.Ready, b.Ready), cmp.Compare(a.UID, b.UID))
		}))
	}
}

func adoptedSurge(pod *cluster.Pod, w workload.Workload, now time.Time, settings Settings) Move {
	record := decision.ReadSurgeRecord(pod.Annotations)
	m := Move{Phase: Surging, GiveUpAt: timers.Earliest(record.Since, now).Add(settings.forStrategy(record.Strategy).SurgeTimeout)}
	if m.GiveUpAt.Before(now) {
		m.GiveUpAt = now
	}
	m.Deadline = m.GiveUpAt
	m.Spec = Spec{Started: record.Since, Expects: ReplacementInSlot, HadOwner: w.Owner != nil, Record: record}
	attached := pod.With(func(p *cluster.Pod) { p.Template = pod.Attached(record.Owner()) })
	m.Case = decision.Case{
		Proposal: decision.Proposal{Kind: record.Kind, Pod: attached, Reason: record.Reason, PodMove: record.PodMove, To: record.To, LosesLocalData: record.LosesLocalData},
		Strategy: record.Strategy, Trigger: cmp.Or(record.Trigger, cluster.Startup),
	}
	m.Verdict = decision.Verdict{Surge: true, Prediction: decision.Prediction{
		Destination: record.Destination, Likely: []string{record.Destination}, Steered: record.Steered, CostBefore: record.CostBefore,
	}}
	return m
}

// observeSurge needs the old pod to be there.
func (t *Tracker) observeSurge(m *Move, old, replacement *cluster.Pod) (state SurgeState) {
	w, now := workload.Of(t.cluster, m.Pod.Workload), t.clock.Now()
	if state.Stop = deploymentStops(w, m.Pod); state.Stop != "" {
		return state
	}
	if state.Stop, state.Refusal = t.host.JudgeEviction(m, old); state.Stop != "" {
		return state
	}
	available := func(pod *cluster.Pod) bool {
		return workload.Available(t.cluster, pod) && !w.AvailableAt(pod).After(now)
	}
	replicas := w.Replicas(now)
	state.Desired, state.Attached, state.NextAvailable = w.Owner.Replicas, replicas.Available-replicas.StandingIn, replicas.NextAvailable
	state.Others = t.cluster.Workload(w.Ref).Count(func(pod *cluster.Pod) bool { return pod.StandsIn() && pod != old && available(pod) })
	state.ReplacementAvailable = replacement != nil && available(replacement)
	state.ReplicaFailure, state.Budgets = w.Owner.Surge.ReplicaFailure, t.cluster.Budgets(old.Template)
	return state
}

// deploymentStops says why a Deployment needs its pod back. Neither a rollout nor a scale to 0 would remove a detached one.
func deploymentStops(w workload.Workload, old *cluster.Pod) string {
	switch {
	case w.Owner == nil || w.Owner.Surge == nil:
		return "its Deployment is gone, or cannot be read"
	case w.Owner.Replicas == 0:
		return fmt.Sprintf("Deployment %s is scaled to 0", w.Ref.Name)
	case w.Owner.RollingOut || w.HasOtherRevision(old):
		return fmt.Sprintf("Deployment %s is rolling out", w.Ref.Name)
	}
	return w.RefusesSurge()
}
