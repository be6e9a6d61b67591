package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/policy"
)

// listed tells the engine that the cluster has these PodMoves from an earlier process, and no others.
func (r *env) listed(inherited ...*podmove.PodMove) *env {
	for _, m := range inherited {
		compact := m.Compact()
		compact.Inherited = true
		r.Engine.PodMoveChanged(decision.PodMoveChange{Put: compact})
	}
	r.Engine.PodMoveChanged(decision.PodMoveChange{Listed: true})
	return r
}

func (r *env) put(m *podmove.PodMove) {
	r.Engine.PodMoveChanged(decision.PodMoveChange{Put: m.Compact()})
}

// request asks for a move, as a PodMove with the name "ask".
func (r *env) request(spec podmove.Spec) *podmove.PodMove {
	m := &podmove.PodMove{Spec: spec}
	m.Namespace, m.Name, m.UID, m.CreationTimestamp.Time, m.Spec.Origin = f.Namespace, "ask", "ask", r.clock.Now(), podmove.Request
	r.put(m)
	return m
}

func (r *env) deletePodMove(name string) {
	r.Engine.PodMoveChanged(decision.PodMoveChange{Gone: types.NamespacedName{Namespace: f.Namespace, Name: name}})
}

// podMoves returns each as it was last written, in the order of their making.
func (r *env) podMoves(phases ...decision.Phase) (all []*podmove.PodMove) {
	for _, p := range r.Progress {
		if p.Object.Name == "" {
			continue
		}
		m := podmove.Of(&p)
		if i := slices.IndexFunc(all, func(known *podmove.PodMove) bool { return known.Name == m.Name }); i >= 0 {
			if m.Spec.Pod == "" {
				m.Spec = all[i].Spec
			}
			all[i] = m
		} else {
			all = append(all, m)
		}
	}
	return slices.DeleteFunc(all, func(m *podmove.PodMove) bool { return len(phases) > 0 && !slices.Contains(phases, m.Status.Phase) })
}

// expectPodMoves takes them as "web-0 Succeeded, web-1 Held", by pod.
func (r *env) expectPodMoves(want string) {
	r.t.Helper()
	var got []string
	for _, m := range r.podMoves() {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s", m.Spec.Pod, m.Status.Phase)))
	}
	slices.Sort(got)
	expect(r, "PodMoves", strings.Join(got, ", "), want)
}

func (r *env) expectMessage(phrase string) {
	r.t.Helper()
	if !slices.ContainsFunc(r.podMoves(), func(m *podmove.PodMove) bool { return strings.Contains(m.Status.Message+" "+m.Status.Setting, phrase) }) {
		r.t.Fatalf("no PodMove says %q; the first says %q\n%s", phrase, r.podMoves()[0].Status.Message, r.story())
	}
}

func draining(value string) f.NodeOption {
	return func(n *corev1.Node) { f.Cordoned(n); n.Annotations = map[string]string{cluster.AnnotationDrain: value} }
}

func TestARequestMovesItsPodOnce(t *testing.T) {
	r := newEnv(t, f.Policy(taints, steerOn), f.Nodes("a b c"), f.App("web", "a a b")).listed()
	m := r.request(podmove.Spec{Pod: "web-1", To: "b"})
	r.run(time.Minute)
	r.put(m) // as a watch that lags would
	r.run(48 * time.Hour)
	r.expectEvicted("web-1")
	r.expectWhere("web", "a=1 b=2")
	r.expectPodMoves("web-1 Succeeded")
	s := r.podMoves()[0].Status
	expect(r, "the status", fmt.Sprint(s.Strategy, " ", s.From, " ", s.To, " ", s.Workload, " ", *s.Helped, " ", s.Downtime.Duration), "RequestedMove a b Deployment/web true 0s")
	expect(r, "next timer", r.Deadline(), time.Time{})
}

func TestARequestGetsPastNothing(t *testing.T) {
	const twoProfiles = `{apiVersion: descheduler/v1alpha2, profiles: [
		{name: lax, pluginConfig: [{name: DefaultEvictor, args: {evictLocalStoragePods: true}}]}, {name: strict}]}`
	strictest, problems := policy.Load([]byte(twoProfiles))
	if strictest == nil {
		t.Fatal(problems)
	}
	web, scratch := f.App("web", "a a"), f.App("web", "a a", f.Scratch)
	for name, test := range map[string]struct {
		policy        *policy.Policy
		objects       f.Objects
		spec          podmove.Spec
		want, message string
	}{
		"a budget":                 {f.Policy(taints), slices.Concat(web, f.Objects{f.Budget("web", "web", 2, 2)}), podmove.Spec{}, "web-0 Held", "PodDisruptionBudget web allows no disruption"},
		"a pause":                  {f.Policy(taints, "safety: {mode: Paused}"), web, podmove.Spec{}, "web-0 Held", "mode is Paused"},
		"a dry run":                {f.Policy(taints, "safety: {mode: DryRun}"), web, podmove.Spec{}, "web-0 Failed", "mode is DryRun"},
		"an approval":              {f.Policy(taints, approveMode), web, podmove.Spec{}, "web-0 AwaitingApproval", "PodMove ask is not approved"},
		"an opt-out":               {f.Policy(taints), f.App("web", "a a", f.Annotated(cluster.AnnotationEvict, "false")), podmove.Spec{DeleteEmptyDirData: true}, "web-0 Failed", "it is annotated"},
		"local storage":            {f.Policy(taints), scratch, podmove.Spec{}, "web-0 Failed", "--delete-emptydir-data"},
		"another profile":          {strictest, scratch, podmove.Spec{}, "web-0 Failed", "PodsWithLocalStorage"},
		"a selector":               {f.Policy(taints, "DefaultEvictor {labelSelector: {matchLabels: {app: other}}}"), web, podmove.Spec{}, "web-0 Failed", "labelSelector"},
		"allowDowntime":            {f.Policy(taints, "safety: {allowDowntime: false}"), f.App("web", "a"), podmove.Spec{}, "web-0 Held", "last available replica"},
		"another UID":              {f.Policy(taints), web, podmove.Spec{UID: "earlier"}, "Failed", "is not the one with the UID earlier"},
		"no such pod":              {f.Policy(taints), f.App("other", "a"), podmove.Spec{}, "Failed", "there is no pod web-0"},
		"a newer pod":              {f.Policy(taints), f.App("web", "a a", f.Aged(-time.Second)), podmove.Spec{}, "Failed", "newer than the request"},
		"no such node":             {f.Policy(taints, steerOn), web, podmove.Spec{To: "x"}, "web-0 Failed", "there is no node x"},
		"its own node":             {f.Policy(taints, steerOn), web, podmove.Spec{To: "a"}, "web-0 Failed", "on node a already"},
		"a full node":              {f.Policy(taints, steerOn, noFit), slices.Concat(web, f.Nodes("tiny", f.Cores("1m"))), podmove.Spec{To: "tiny"}, "web-0 Held", "node tiny does not fit it"},
		"a node, unsteered":        {f.Policy(taints), web, podmove.Spec{To: "b"}, "web-0 Held", "moves.steer"},
		"a pod that is drawn back": {f.Policy(taints), f.App("web", "a b", f.Prefers(host, "a")), podmove.Spec{}, "web-0 Held", "back on node a"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, test.policy, f.Nodes("a b c"), test.objects).listed()
			test.spec.Pod = "web-0"
			r.request(test.spec)
			r.run(time.Hour)
			r.expectEvicted("")
			r.expectPodMoves(test.want)
			r.expectMessage(test.message)
		})
	}
}

func TestARequestCanGiveUpLocalStorage(t *testing.T) {
	r := newEnv(t, f.Policy(taints, whenNeeded), f.Nodes("a b"), f.App("web", "a", f.Scratch)).listed()
	r.request(podmove.Spec{Pod: "web-0", DeleteEmptyDirData: true})
	r.run(time.Minute)
	r.expectEvicted("web-0")
	expect(r, "surges", r.surges(), "Detached web-0")
	r.expectPodMoves("web-0 Succeeded")
}

func TestARequestWaitsOutARefusedEviction(t *testing.T) {
	r := newEnv(t, f.Policy(taints), f.Nodes("a b"), f.App("web", "a a")).listed()
	r.FakeCluster.Answer = func(decision.Request) decision.Result { return decision.Throttled }
	r.request(podmove.Spec{Pod: "web-0"})
	r.run(100 * time.Millisecond)
	r.expectPodMoves("web-0 Held")
	r.FakeCluster.Answer = nil
	r.run(time.Hour)
	r.expectEvicted("web-0")
	r.expectPodMoves("web-0 Succeeded")
}

func TestARequestedSurgeThatFailsIsNotTriedAgain(t *testing.T) {
	r := newEnv(t, f.Policy(taints, whenNeeded, "safety: {backoff: {initial: 0s}}"), f.Nodes("a b"), f.App("web", "a")).listed()
	r.FakeCluster.Run = neverReady
	r.request(podmove.Spec{Pod: "web-0"})
	r.run(48 * time.Hour)
	expect(r, "surges", r.surges(), "Detached web-0, RolledBack web-0")
	r.expectPodMoves("web-0 Failed")
	r.expectMessage("did not become available")
}

func TestDeletingARequestRollsItsSurgeBack(t *testing.T) {
	r := newEnv(t, f.Policy(taints, whenNeeded), f.Nodes("a b"), f.App("web", "a")).listed()
	r.request(podmove.Spec{Pod: "web-0"})
	r.run(time.Second)
	r.deletePodMove("ask")
	r.run(time.Hour)
	r.expectRolledBack("PodMove ask was deleted", 0)
}

func TestARequestOutlastsARestartAtAnyMoment(t *testing.T) {
	for _, moves := range []string{"", whenNeeded} {
		for _, after := range []time.Duration{0, 10 * time.Millisecond, time.Second, 6 * time.Second} {
			r := newEnv(t, f.Policy(taints, moves), f.Nodes("a b"), f.App("web", "a")).listed()
			m := r.request(podmove.Spec{Pod: "web-0", To: "b"})
			r.run(after)
			if m.Status = r.podMoves()[0].Status; m.Status.Phase.Ended() {
				continue
			}
			r.restart()
			r.listed(m).run(time.Hour)
			r.expectEvicted("web-0")
			r.expectWhere("web", "b=1")
			r.expectPodMoves("web-0 Succeeded")
		}
	}
}

func TestARecordNeverExecutes(t *testing.T) {
	for _, phase := range []decision.Phase{"", decision.PhasePending, decision.PhaseAwaitingApproval, "Evicting"} {
		for _, mode := range []string{"", approveMode} {
			r := newEnv(t, f.Policy(taints, mode), f.Nodes("a b"), f.App("web", "a a"))
			record := &podmove.PodMove{Spec: podmove.Spec{Pod: "web-0", UID: r.pods("web")[0].UID, Approved: true, Origin: podmove.Controller}}
			record.Namespace, record.Name, record.Status = f.Namespace, "record", podmove.Status{Phase: phase, Strategy: decision.RequestedMove.Name}
			r.listed(record).run(time.Hour)
			r.expectEvicted("")
			expect(r, "the record has ended", r.podMoves()[0].Status.Phase.Ended(), true)
		}
	}
}

func TestEachMoveLeavesOneRecord(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a a"), f.App("lone", "a")).listed()
	refusals := 3
	r.FakeCluster.Answer = func(decision.Request) decision.Result {
		if refusals--; refusals >= 0 {
			return decision.Throttled
		}
		return decision.Accepted
	}
	r.run(time.Hour)
	r.expectPodMoves("lone-0 Succeeded, web-0 Succeeded, web-1 Succeeded")
	for _, m := range r.podMoves() {
		want := map[bool]time.Duration{true: 5050 * time.Millisecond}[m.Spec.Pod == "lone-0"]
		expect(r, "the downtime of "+m.Spec.Pod, m.Status.Downtime.Duration, want)
		expect(r, "its reason", strings.Contains(m.Status.Reason, "which the pod does not tolerate"), true)
	}

	r = newEnv(t, f.Policy(taints, "history: {max: 0}"), brokenAndSpare(), f.App("web", "a")).listed()
	r.run(time.Hour)
	r.expectEvicted("web-0")
	r.expectPodMoves("")
}

func TestADrainMovesWhatItMayAndNamesTheRest(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates, whenNeeded), f.Nodes("a b"), f.App("web", "a"), f.Objects{f.Budget("web", "web", 1, 1)},
		f.App("cache", "a", f.Scratch), f.Pods("agent", "a", f.Owner("DaemonSet", "agent"))).listed()
	r.apply(f.Node("a", draining("true")))
	r.run(time.Minute)
	r.expectEvicted("web-0")
	expect(r, "the fewest Ready", r.leastReady["web"], 1)
	r.expectPodMoves("cache-0 Held, web-0 Succeeded")
	expect(r, "cache-0 is blocked", r.podMoves(decision.PhaseHeld)[0].Status.Blocked, true)

	r.apply(f.Node("a", draining("true,delete-emptydir-data")))
	r.run(time.Minute)
	r.expectPodMoves("cache-0 Succeeded, web-0 Succeeded")
	r.expectWhere("cache", "b=1")
}

func TestOnlyAClearYesOnACordonedNodeDrainsIt(t *testing.T) {
	uncordoned := func(n *corev1.Node) { n.Annotations = map[string]string{cluster.AnnotationDrain: "true"} }
	for _, option := range []f.NodeOption{f.Cordoned, uncordoned, draining(""), draining("false"), draining("ture"), draining("true,dry-run")} {
		r := newEnv(t, f.Policy(duplicates), f.Objects{f.Node("a", option), f.Node("b")}, f.App("web", "a")).listed()
		r.run(time.Hour)
		r.expectEvicted("")
		r.expectPodMoves("")
	}
}

func TestALaterCordonDoesNotReviveADrain(t *testing.T) {
	request := cluster.DrainRequest{Active: true, Since: cluster.StampOf(f.Now())}.String()
	for later, want := range map[time.Duration]string{time.Second: "web-0", time.Hour: ""} {
		r := newEnv(t, f.Policy(duplicates), f.Nodes("a b"), f.App("web", "a")).listed()
		r.run(later)
		r.apply(f.Node("a", draining(request), func(n *corev1.Node) { n.Spec.Taints = nil }))
		r.run(0)
		r.expectEvicted("")
		r.apply(f.Node("a", draining(request), func(n *corev1.Node) { n.Spec.Taints[0].TimeAdded = nil }))
		r.run(time.Hour)
		r.expectEvicted(want)
	}
}

func TestCancellingADrainUndoesWhatItCan(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates, whenNeeded), f.Objects{f.Node("a", draining("true")), f.Node("b")}, f.App("web", "a"), f.App("cache", "a", f.Scratch)).listed()
	r.run(time.Second)
	r.apply(f.Node("a"))
	r.run(time.Hour)
	r.expectRolledBack("the drain of node a was cancelled", 0)
	r.expectPodMoves("cache-0 Withdrawn, web-0 Failed")
}

func TestARequestThatIsMadeAgainUnderItsNameStartsAfresh(t *testing.T) {
	r := newEnv(t, f.Policy(taints), f.Nodes("a b"), f.App("web", "a a"), f.App("api", "a"), f.Objects{f.Budget("api", "api", 1, 1)}).listed()
	r.request(podmove.Spec{Pod: "web-0"})
	r.run(time.Second)
	r.deletePodMove("ask")
	r.request(podmove.Spec{Pod: "api-0"})
	r.run(time.Hour)
	r.expectEvicted("web-0")
	r.expectPodMoves("api-0 Held")
}

func TestAMoveWhoseReplacementIsNeverReadyDoesNotSucceed(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a")).listed()
	r.FakeCluster.Run = neverReady
	r.run(time.Hour)
	r.expectPodMoves("web-0 AwaitingReady")
	r.FakeCluster.Delete(r.pods("web")[0], "b")
	r.run(time.Hour)
	r.expectPodMoves("web-0 Failed")
	r.expectMessage("ended before it was Ready")
}
