package simulate

import (
	"cmp"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

// Detach implements engine.Actor.
func (f *FakeCluster) Detach(request decision.DetachRequest) {
	f.after(0, func() {
		reply := decision.Reply{ID: request.ID, Pod: request.Pod, Result: cmp.Or(f.RefusePatches, decision.Accepted)}
		if pod := f.objects.Current(request.Pod); pod == nil || !pod.Live() {
			reply.Result = decision.Gone
		} else if reply.Result == decision.Accepted {
			for _, pdb := range f.objects.Budgets(pod.Template) {
				f.counted[pdb.Ref()] = true
			}
			f.hide(pod)
			f.change(pod, func(p *cluster.Pod) { p.Template = pod.Detached(request.Record.Encode()) })
			f.replace(pod, request.Record.Destination)
		}
		reply.Message = string(reply.Result)
		f.reply(reply)
	})
}

// Attach implements engine.Actor.
func (f *FakeCluster) Attach(request decision.AttachRequest) {
	f.after(0, func() {
		reply := decision.Reply{ID: request.ID, Pod: request.Pod, Result: cmp.Or(f.RefusePatches, decision.Accepted)}
		if pod := f.objects.Current(request.Pod); pod == nil || pod.Terminating {
			reply.Result = decision.Gone
		} else if reply.Result == decision.Accepted && pod.Marks.Has(cluster.MarkDetached) {
			f.change(pod, func(p *cluster.Pod) { p.Template = pod.Attached(decision.ReadSurgeRecord(pod.Annotations).Owner()) })
			f.removeSurplus(pod, request.Surplus)
		}
		reply.Message = string(reply.Result)
		f.reply(reply)
	})
}

// removeSurplus does what a ReplicaSet does with one pod too many. Among Ready pods it takes the old one, unless another is marked.
func (f *FakeCluster) removeSurplus(attached, marked *cluster.Pod) {
	w := workload.Of(f.objects, attached.Workload)
	if w.Owner != nil && w.Live() <= w.Owner.Replicas {
		return
	}
	worth := func(pod *cluster.Pod) int {
		return slices.Index([]bool{pod.NodeName == "", !pod.Ready, marked != nil && pod.UID == marked.UID, pod.UID == attached.UID, true}, true)
	}
	live := slices.DeleteFunc(slices.Collect(w.Pods()), func(pod *cluster.Pod) bool { return !pod.Live() })
	if len(live) == 0 {
		return
	}
	surplus := slices.MinFunc(live, func(a, b *cluster.Pod) int {
		return cmp.Or(cmp.Compare(worth(a), worth(b)), cmp.Compare(a.Name, b.Name))
	})
	if surplus.UID != attached.UID {
		f.restore(attached, surplus)
	}
	f.terminate(surplus, func() {})
}

// recount does the disruption controller's work for the PDBs that a surge waits for. Other moves need only Reseat's own counts.
func (f *FakeCluster) recount(budgets ...*cluster.Budget) {
	for _, pdb := range budgets {
		if f.counted[pdb.Ref()] {
			f.Recount(pdb)
		}
	}
}

// Recount brings a PDB's status up to date, and returns it.
func (f *FakeCluster) Recount(pdb *cluster.Budget) *cluster.Budget {
	status := *pdb
	status.CurrentHealthy = 0
	for pod := range f.objects.Selected(pdb.Namespace, pdb.Selector) {
		if pod.Serving() {
			status.CurrentHealthy++
		}
	}
	status.Allowed = max(0, status.CurrentHealthy-status.DesiredHealthy)
	f.objects.Apply(&status, f.clock.Now())
	return &status
}

// budgetsTouchedBy returns the PDBs whose status an update may change. It must come before the update.
func (f *FakeCluster) budgetsTouchedBy(update cluster.Update) []*cluster.Budget {
	if len(f.counted) == 0 {
		return nil
	}
	switch u := update.(type) {
	case *cluster.Budget:
		return []*cluster.Budget{u}
	case *cluster.Pod:
		return f.objects.Budgets(u.Template)
	case cluster.Deleted:
		delete(f.counted, u.Object)
		if pod := f.objects.Pod(u.Object.Namespace, u.Object.Name); pod != nil && u.Object.Kind == cluster.KindPod {
			return f.objects.Budgets(pod.Template)
		}
	}
	return nil
}
