package move

import (
	"fmt"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/timers"
)

// SurgeState is a detached pod's workload, and what the guard says of its eviction.
type SurgeState struct {
	// Stop is why the surge must not go on, through no fault of its own.
	Stop string
	// ReplicaFailure is why the Deployment cannot create a pod, if it cannot.
	ReplicaFailure string
	// Attached and Others count the available pods beside the old one: those of a ReplicaSet, and the detached.
	Desired, Attached, Others int
	// NextAvailable is when a pod will next have been Ready for minReadySeconds, or zero.
	NextAvailable        time.Time
	ReplacementAvailable bool
	// Assessed is set when the Landing is filled, which is once for each replacement.
	Assessed bool
	// Refusal is what holds the eviction now, or nil.
	Refusal *decision.Refusal
	Budgets []*cluster.Budget
}

// attachRetry is how soon a pod that could not be attached is tried again.
const attachRetry = 5 * time.Second

func (s *step) report(step decision.SurgeStep, cause string) {
	eviction := decision.Eviction{Case: s.Case, Verdict: s.Verdict, Latency: s.Latency}
	s.do(ReportSurge{Surge: decision.Surge{Eviction: eviction, Step: step, Cause: cause, Result: s.Reply.Result}})
}

func (s *step) detach() {
	s.GiveUpAt = s.Started.Add(s.o.SurgeTimeout)
	s.do(Detach{DetachRequest: decision.DetachRequest{ID: s.nextRequest(), Pod: s.Pod, Record: s.Record}, Case: s.Case})
	s.enter(Detaching, never) // the request has a timeout of its own
}

func (s *step) shownDetached() bool { return s.o.Old != nil && s.o.Old.Marks.Has(cluster.MarkDetached) }

func (s *step) awaitDetach() {
	if s.answered() {
		s.Deadline = s.now.Add(confirmWithin)
		if s.Reply.Result == decision.Accepted {
			s.Deadline = s.GiveUpAt
		}
	}
	switch result := s.Reply.Result; {
	case result == "":
	case s.shownDetached(), result == decision.Accepted && s.left():
		s.report(decision.SurgeDetached, "")
		s.Reply = decision.Reply{}
		s.enter(Surging, s.GiveUpAt)
	case result == decision.Accepted && s.o.Expired:
		s.rollBack("Reseat detached the pod, but never saw that change", Moot)
	case result == decision.Accepted, result == decision.Unsure && !s.o.Expired:
	default:
		// If it was detached after all, it is taken over when the watch shows that.
		s.report(decision.SurgeDetachFailed, s.Reply.Message)
		s.do(Refund{Case: s.Case, Started: s.Started})
		if result != decision.Forbidden {
			s.postponeSurges(s.Reply)
		}
		s.do(Requeue{Case: s.Case})
		s.Cause = "it could not be detached: " + s.Reply.Message
		s.enter(Failed, never)
	}
}

func (s *step) surge() {
	state, late := &s.o.Surge, !s.now.Before(s.GiveUpAt)
	covered := s.covered(late)
	switch {
	case s.left():
		s.oldPodTaken()
	case !s.shownDetached():
		s.Cause = "someone else attached it again"
		s.futile(fmt.Sprintf("the surge of %s was rolled back: %s", s.Pod.Key(), s.Cause))
		s.rolledBack()
	case s.o.Old.Finished():
		s.rollBack("it has ended", Moot)
	case state.Stop != "":
		s.rollBack(state.Stop, Moot)
	case covered && state.Refusal == nil && s.o.Expired:
		s.Due, s.Budgets = s.now, state.Budgets
		s.evict()
	case covered && state.Refusal == nil:
		s.Deadline = s.now // only a model that is in sync may evict, and only such a model lets a deadline expire
	case covered && state.Refusal.Check == decision.CheckRate: // Reseat's own pace is no fault of the surge
		s.Deadline = state.Refusal.Wait.Time
	case late && s.o.Expired:
		s.rollBack(s.whyOverdue(covered), Futile)
	case s.Replacement == nil && state.ReplicaFailure != "":
		s.rollBack("its replacement cannot be created: "+state.ReplicaFailure, Futile)
	case s.misplaced():
		s.rollBack(s.landingFault(), Futile)
	default:
		s.await(covered)
	}
}

// covered reports whether the workload can do without the old pod. Replicas that were unavailable before do not count,
// and once the time is over neither do those of a scale-up.
func (s *step) covered(late bool) bool {
	state, before := &s.o.Surge, &s.Record
	available, needed := state.Attached+state.Others, state.Desired-(before.Replicas-before.Available)
	if late {
		needed = min(needed, before.Available)
	}
	// A scale-up's Pending pod may be taken for the replacement, so only the count can show that there is one.
	return state.Attached >= state.Desired || (state.ReplacementAvailable && available >= max(1, needed)) || (late && state.Attached >= max(1, before.Replicas))
}

// misplaced reports a replacement that is better removed. One that is Ready, or stands for a pod that is not, is better kept.
func (s *step) misplaced() bool {
	if !s.o.Surge.Assessed {
		return false
	}
	s.Assessed = s.Replacement.UID
	return s.landingFault() != "" && !s.Replacement.Ready && s.o.OldServes
}

// await sets the deadline to the next moment at which time alone could let the old pod go.
func (s *step) await(covered bool) {
	next := s.o.Surge.NextAvailable
	if covered {
		next = s.o.Surge.Refusal.Wait.Time
	}
	if s.Deadline = s.GiveUpAt; next.After(s.now) {
		s.Deadline = timers.Earliest(next, s.GiveUpAt)
	}
}

func (s *step) whyOverdue(covered bool) string {
	within := fmt.Sprintf("within the surgeTimeout of %s", s.o.SurgeTimeout)
	switch r := s.Replacement; {
	case covered:
		return fmt.Sprintf("it could not be evicted %s: %s", within, s.o.Surge.Refusal.Reason)
	case r == nil:
		return "no replacement was created " + within
	case !placed(r):
		return fmt.Sprintf("its replacement %s found no node %s", r.Key(), within)
	case !s.o.Surge.ReplacementAvailable:
		return fmt.Sprintf("its replacement %s did not become available %s", r.Key(), within)
	}
	return fmt.Sprintf("only %d of %d replicas became available %s", s.o.Surge.Attached, s.o.Surge.Desired, within)
}

// oldPodTaken follows the replacement of a pod that someone else has deleted or evicted, as a drain does once the PDB opens.
func (s *step) oldPodTaken() {
	s.do(Refund{Case: s.Case, Started: s.Started})
	s.Verdict.Surge = s.Replacement != nil && s.Replacement.Ready
	s.Verdict.Downtime = !s.Verdict.Surge && s.Record.Available <= 1
	s.Started, s.GiveUpAt = s.now, never
	s.enter(AwaitingReplacement, s.now.Add(s.o.Timeout))
}

// surged ends a surge whose old pod Reseat has evicted. A pod that still has no node is a scale-up's, and no concern of the move.
func (s *step) surged() {
	if s.GiveUpAt = never; placed(s.Replacement) {
		s.enter(AwaitingReady, never)
		return
	}
	s.Replacement = nil
	s.helped()
	s.reportOutcome()
	s.end()
}

func (s *step) surgeEvictionAnswered() {
	switch s.Reply.Result {
	case decision.Accepted:
		s.reportEviction()
		s.enter(Confirming, s.now.Add(s.o.Timeout))
	case decision.Unsure:
		s.enter(Confirming, s.now.Add(confirmWithin))
	default:
		s.evictionRefused()
	}
}

func (s *step) confirmSurgeEviction() {
	switch {
	case s.left() && s.Reply.Result == decision.Unsure:
		s.reportEviction()
		s.surged()
	case s.left():
		s.surged()
	case s.o.Expired && s.Reply.Result == decision.Accepted:
		s.rollBack(fmt.Sprintf("its eviction was accepted, but it is still there after %s", s.o.Timeout), Futile)
	case s.o.Expired:
		s.evictionRefused()
	}
}

// evictionRefused goes on surging, and leaves it to the guard when to ask again.
func (s *step) evictionRefused() {
	reply := s.Reply
	s.reportFailure(reply)
	s.do(Postpone{Reply: reply, Budgets: s.Budgets})
	s.Reply = decision.Reply{}
	if s.enter(Surging, s.GiveUpAt); !s.now.Before(s.GiveUpAt) && !s.left() {
		s.rollBack(fmt.Sprintf("it could not be evicted within the surgeTimeout of %s: %s", s.o.SurgeTimeout, reply.Message), Futile)
	}
}

func (s *step) rollBack(cause string, result Result) {
	if s.Cause = cause; result == Futile {
		s.futile(fmt.Sprintf("the surge of %s was rolled back: %s", s.Pod.Key(), cause))
	} else {
		s.Result = result
		s.postponeSurges(decision.Reply{Pod: s.Pod, Result: decision.Failed, Message: cause})
	}
	s.attach()
}

// postponeSurges keeps a cause that the guard does not see from having the pod detached again and again.
func (s *step) postponeSurges(reply decision.Reply) {
	reply.Surge = true
	s.do(Postpone{Reply: reply, Budgets: s.Budgets})
}

func (s *step) attach() {
	request := decision.AttachRequest{ID: s.nextRequest(), Pod: s.Pod}
	if r := s.o.Replacement; r != nil && r.Ready && s.o.OldServes {
		request.Surplus = r
	}
	s.do(Attach{AttachRequest: request})
	s.enter(RollingBack, never)
}

func (s *step) awaitAttach() {
	if s.answered() {
		s.Deadline = s.now.Add(attachRetry)
		if result := s.Reply.Result; result != decision.Accepted && result != decision.Gone && !s.AttachRefused {
			s.AttachRefused = true
			s.report(decision.SurgeAttachFailed, s.Reply.Message)
		}
	}
	switch {
	case s.Reply.Result == "":
	case s.left() || !s.shownDetached():
		s.rolledBack()
	case s.o.Expired:
		s.attach()
	}
}

func (s *step) rolledBack() {
	s.report(decision.SurgeRolledBack, s.Cause)
	s.do(Refund{Case: s.Case, Started: s.Started}, Requeue{Case: s.Case})
	s.enter(Failed, never)
}
