package move

import (
	"cmp"
	"fmt"
	"time"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

// confirmWithin is how long the watch gets to bear out a request without an answer, or an answer that the pod is gone,
// or to show that an operator has acted on a request that was refused.
const confirmWithin = 5 * time.Second

// request is the ID of the move's latest write.
func (m *Move) request() decision.ActionID { return decision.ActionID{Owner: m.ID, Serial: m.Writes} }

func (s *step) nextRequest() decision.ActionID {
	s.Writes, s.Reply = s.Writes+1, decision.Reply{}
	return s.request()
}

// answered takes in a reply to the latest write, and reports whether there is one.
func (s *step) answered() bool {
	if s.o.Reply == nil || s.o.Reply.ID != s.request() {
		return false
	}
	s.Reply, s.Latency = *s.o.Reply, s.now.Sub(s.Due)
	return true
}

func (s *step) begin() {
	if s.Verdict.Surge {
		s.detach()
	} else {
		s.evict()
	}
}

func (s *step) evict() {
	s.do(Evict{ID: s.nextRequest(), Case: s.Case, Destination: s.Verdict.Destination, Detached: s.Detached()})
	s.enter(Evicting, never) // the request has a timeout of its own
}

func (s *step) awaitReply() {
	if !s.answered() {
		return
	}
	switch result := s.Reply.Result; {
	case s.Detached():
		s.surgeEvictionAnswered()
	case result == decision.Accepted:
		s.enter(Confirming, s.Started.Add(s.o.Timeout))
		s.reportEviction()
	case result == decision.Evacuating:
		s.awaitMigration()
	case result == decision.Gone:
		s.refund(s.Reply)
		s.enter(Confirming, s.now.Add(confirmWithin))
	case result == decision.Unsure, workload.Evacuates(s.Pod.Template): // its operator may have acted, and left the refusal to a PDB
		s.enter(Confirming, s.now.Add(confirmWithin))
	default:
		s.refund(s.Reply)
		s.retry(s.Reply)
	}
}

// left reports whether the old pod is terminating or gone.
func (s *step) left() bool { return s.o.Old == nil || s.o.Old.Terminating }

func (s *step) confirm() {
	result := s.Reply.Result
	switch left := s.left(); {
	case s.Detached():
		s.confirmSurgeEviction()
	case left && result == decision.Gone:
		s.Cause = "the pod had gone already"
		s.enter(Failed, never)
	case s.operatorActed():
		s.awaitMigration()
	case left:
		s.enter(AwaitingReplacement, s.Started.Add(s.o.Timeout))
		if result == decision.Unsure {
			s.reportEviction()
		}
	case !s.o.Expired:
	case result == decision.Accepted:
		s.futile(fmt.Sprintf("the eviction of %s was accepted, but the pod is still there after %s", s.Pod.Key(), s.o.Timeout))
		s.end()
	case result == decision.Gone:
		s.retry(s.Reply)
	default:
		s.refund(s.Reply)
		s.retry(s.Reply)
	}
}

func (s *step) reportEviction() {
	if !s.Inherited {
		s.do(ReportEviction{Eviction: decision.Eviction{Case: s.Case, Verdict: s.Verdict, Latency: s.Latency, Background: s.Background()}})
	}
}

// refund takes back an eviction that did not happen.
func (s *step) refund(reply decision.Reply) {
	s.do(Refund{Case: s.Case, Started: s.Started})
	s.reportFailure(reply)
}

func (s *step) reportFailure(reply decision.Reply) {
	if !s.Inherited {
		s.do(ReportFailure{Case: s.Case, Reply: reply})
	}
}

// retry ends a move whose pod has stayed. Whether to ask again is for its strategy and the guard to say.
func (s *step) retry(reply decision.Reply) {
	if !s.Inherited {
		s.do(Postpone{Reply: reply, Budgets: s.Budgets})
	}
	s.do(Requeue{Case: s.Case})
	s.Cause = "the eviction was not accepted: " + cmp.Or(reply.Message, "the pod has stayed")
	s.enter(Failed, never)
}
