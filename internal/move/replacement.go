package move

import (
	"fmt"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/decision"
)

// missingFor bounds how long a replacement that never came is waited for.
const missingFor = 24 * time.Hour

func (s *step) awaitReplacement() {
	switch {
	case s.Expects == NoReplacement, s.Replacement == nil && s.o.Owner == WantsNone:
		s.end()
	case placed(s.Replacement):
		s.enter(AwaitingReady, never)
	case s.Replacement != nil && (s.o.Expired || s.Phase == Unschedulable):
		s.futile(fmt.Sprintf("the replacement of %s found no node within %s", s.Pod.Key(), s.o.Timeout))
		s.enter(Unschedulable, never)
	case s.o.Expired:
		s.missReplacement()
	case s.Deadline.IsZero():
		// The Pending replacement has gone, and the slot must not be kept for ever if no other comes.
		s.Deadline = s.now.Add(s.o.Timeout)
	}
}

func (s *step) missReplacement() {
	switch {
	case s.terminating():
		s.futile(fmt.Sprintf("%s is still terminating after %s, and has no replacement", s.Pod.Key(), s.o.Timeout))
	case s.o.Owner == MayReplace:
		s.end()
		return
	default:
		s.futile(fmt.Sprintf("no replacement of %s was created within %s", s.Pod.Key(), s.o.Timeout))
	}
	s.reportOutcome()
	s.enter(Missing, s.Started.Add(missingFor))
}

func (s *step) terminating() bool { return s.o.Old != nil && s.o.Old.Terminating }

// awaitMissing lasts while a replacement is on its way, or nothing else shows the gap.
// Counting only the pods that are left would let one go after another.
func (s *step) awaitMissing() {
	waits := s.Replacement != nil || s.o.Owner == OwesReplacement || (s.terminating() && s.o.Owner != WantsNone)
	if !waits || placed(s.Replacement) || s.o.Expired {
		s.end()
	}
}

func (s *step) awaitReady() {
	if s.Result == Undecided {
		s.judge()
	} else if s.o.Expired {
		if s.Deadline = never; s.Result == Provisional {
			s.helped()
		}
	}
	if s.o.Replacement != nil {
		if s.Replacement = s.o.Replacement; !s.Replacement.Ready {
			return
		}
	}
	s.reportOutcome()
	if s.Result == Provisional {
		s.enter(Verifying, s.Deadline)
	} else {
		s.end()
	}
}

// judge goes by where the replacement has landed.
func (s *step) judge() {
	switch fault := s.landingFault(); {
	case s.cameBack() && s.Kind == decision.RequiredMove && s.o.Landing.Violation == "":
		s.Result, s.Cause = Moot, fault
	case fault != "":
		s.futile(fault)
	case s.BadState:
		s.Result, s.Deadline = Provisional, s.now.Add(s.o.Timeout).Add(s.MatchFor)
	default:
		s.helped()
	}
}

func (s *step) cameBack() bool {
	return s.Replacement.NodeName == s.Pod.NodeName && s.Kind != decision.Removal
}

// landingFault says why the replacement's node is of no use, if it is not.
func (s *step) landingFault() string {
	switch pod, landed, landing := s.Pod.Key(), s.Replacement.NodeName, s.o.Landing; {
	case s.cameBack():
		return fmt.Sprintf("the replacement of %s came back to node %s, for a reason that Reseat cannot see", pod, landed)
	case s.To != "" && landed != s.To:
		return fmt.Sprintf("the replacement of %s landed on node %s, and not on %s", pod, landed, s.To)
	case landing.Violation != "":
		return fmt.Sprintf("the replacement of %s landed on node %s and breaks the same rule: %s", pod, landed, landing.Violation)
	case landing.Skews != "":
		return fmt.Sprintf("the replacement of %s landed on node %s, which breaks the spread over %s without the old pod", pod, landed, landing.Skews)
	case landing.NoGain:
		return fmt.Sprintf("the replacement of %s landed on node %s, which did not help", pod, landed)
	}
	return ""
}

func (s *step) verify() {
	if s.o.Expired {
		s.helped()
		s.end()
	}
}

// relapse finds a removal futile when its strategy wants the replacement too.
func (s *step) relapse() {
	if s.Replacement == nil || (s.Result != Undecided && s.Result != Provisional) {
		return
	}
	s.futile(fmt.Sprintf("%s replaced %s and is no better: %s", s.Replacement.Key(), s.Pod.Key(), s.o.Relapse))
	if s.Phase == Verifying {
		s.end()
	}
}

func (s *step) reportOutcome() {
	outcome := decision.Outcome{
		Strategy: s.Strategy, Workload: s.Pod.Workload, Pod: s.Pod.Key(), From: s.Pod.NodeName,
		Helped: s.Result == Helped || s.Result == Provisional, UnreadyFor: s.now.Sub(s.Started), DryRun: s.DryRun,
	}
	if outcome.Surge = s.Verdict.Surge; outcome.Surge {
		outcome.UnreadyFor = 0
	}
	if r := s.Replacement; r != nil {
		outcome.Replacement, outcome.Node, outcome.Ready = r.Key(), r.NodeName, r.Ready
		outcome.Predicted = slices.Contains(s.Verdict.Likely, r.NodeName)
	}
	s.do(ReportOutcome{Outcome: outcome})
}
