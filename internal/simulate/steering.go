package simulate

import (
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// gateLasts is when a gate that no move has lifted is lifted anyway.
const gateLasts = 5 * time.Second

// Expect implements engine.Actor.
func (f *FakeCluster) Expect(expectation decision.Expectation) {
	f.expected = append(f.expected, expectation)
}

// Forget implements engine.Actor.
func (f *FakeCluster) Forget(move decision.OwnerID) {
	f.expected = slices.DeleteFunc(f.expected, func(e decision.Expectation) bool { return e.Move == move })
}

// admit is the webhook. It reports whether it has gated the new pod.
func (f *FakeCluster) admit(pod *cluster.Pod) bool {
	i := slices.IndexFunc(f.expected, func(e decision.Expectation) bool {
		return e.Namespace == pod.Namespace && e.Controller == pod.Controller() && (e.Name == "" || e.Name == pod.Name)
	})
	if i < 0 || f.NoWebhook {
		return false
	}
	f.expected = slices.Delete(f.expected, i, i+1)
	gated := *pod.Template
	gated.Marks |= cluster.MarkGated | cluster.MarkSteerGate
	f.ungated[pod.UID], pod.Template = pod.Template, &gated
	if f.Bind > 0 { // an instant cluster has no time in which a process could fail
		f.after(gateLasts, func() { f.release(pod, "") })
	}
	return true
}

// Nominate implements engine.Actor.
func (f *FakeCluster) Nominate(request decision.NominateRequest) {
	f.after(0, func() {
		if !request.Withdraw {
			f.release(request.Pod, request.Node)
		}
		f.reply(decision.Reply{ID: request.ID, Pod: request.Pod, Result: decision.Accepted})
	})
}

func (f *FakeCluster) release(pod *cluster.Pod, nominated string) {
	template, gated := f.ungated[pod.UID]
	if !gated {
		return
	}
	delete(f.ungated, pod.UID)
	f.change(pod, func(p *cluster.Pod) { p.Template = template })
	f.after(f.Bind, func() {
		if node := f.objects.Node(nominated); node != nil && !f.IgnoresNominations && f.placer.PreFilter(template).Fits(node) {
			f.bind(pod, nominated)
		} else {
			f.schedule(pod, "")
		}
	})
}
