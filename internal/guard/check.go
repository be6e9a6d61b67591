package guard

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/workload"
)

// check is one reason to hold a proposal back.
type check struct {
	// name is what logs and metrics show. Several checks may share one.
	name    decision.Check
	stages  stage
	subject subject
	run     func(*State, *Candidate) status
}

// stage is a set of the moments at which a check runs.
type stage uint8

const (
	// admit is before a plan begins. Pacing is left to each move's own turn.
	admit stage = 1 << iota
	// start is before a move takes its first step.
	start
	// evict is just before the eviction.
	evict

	everyStage = admit | start | evict
)

// subject is what a check looks at when a plan is admitted.
type subject uint8

const (
	// eachPod runs the check for every pod of the plan: a node that keeps one pod is not freed.
	eachPod subject = iota
	// wholePlan runs it once, with no pod.
	wholePlan
)

// Candidate is a proposal and who made it.
type Candidate struct {
	decision.Proposal
	Strategy *policy.Strategy
	// Explain asks for every refusal, not only the first.
	Explain bool
	// method is the pod's, and nil once it is detached. methods has one for each pod of a plan.
	method  *method
	methods []*method
}

// surges counts the pods that would surge.
func (c *Candidate) surges() (n int) {
	if c.method.surges() {
		return 1
	}
	for _, m := range c.methods {
		if m.surges() {
			n++
		}
	}
	return n
}

// keepsServing reports whether the pod goes only once its replacement is available.
func (c *Candidate) keepsServing() bool { return c.method.surges() || c.Pod.Surging }

// status is a check's answer. The zero value passes.
type status struct {
	refusals   []decision.Refusal
	prediction *decision.Prediction
}

func refuse(refusal decision.Refusal) status { return status{refusals: []decision.Refusal{refusal}} }

func (s *status) refuse(refusal decision.Refusal) { s.refusals = append(s.refusals, refusal) }

// apply runs the check on its subject, and signs the refusals.
func (k *check) apply(s *State, c *Candidate) status {
	if c.Drain != nil && k.subject == eachPod {
		return c.eachPod(func(pod *Candidate) status { return k.apply(s, pod) })
	}
	answer := k.run(s, c)
	for i := range answer.refusals {
		refusal := &answer.refusals[i]
		refusal.Check = cmp.Or(refusal.Check, k.name)
		if c.Pod != nil { // whatever else it waits for, a change to the pod or its custom owners may change the answer
			refusal.Wait.Topics = append(refusal.Wait.Topics, decision.Topic(c.Pod.Ref()))
			awaitSurge(s, c, refusal)
			leaveLineIfOwnLimits(s, c, &refusal.Wait)
			for _, owner := range workload.CustomOwners(c.Pod.Template) {
				refusal.Wait.Topics = append(refusal.Wait.Topics, decision.Topic(owner))
			}
		}
	}
	return answer
}

// eachPod judges the moves of a plan, and takes over their refusals.
func (c *Candidate) eachPod(judge func(*Candidate) status) (all status) {
	for i, pod := range c.Drain.Pods {
		proposal := decision.Proposal{Kind: decision.OptionalMove, Pod: pod, Destination: c.Drain.Destinations[pod.UID], FillTo: c.FillTo}
		move := Candidate{Proposal: proposal, Strategy: c.Strategy, Explain: c.Explain, method: c.methods[i]}
		for _, refusal := range judge(&move).refusals {
			loss := "would not be freed"
			if c.Drain.For != nil {
				loss = "would not have room"
			}
			refusal.Reason = fmt.Sprintf("node %s %s, as pod %s stays: %s", c.Drain.Node, loss, pod.Key(), refusal.Reason)
			all.refuse(refusal)
		}
		if len(all.refusals) > 0 && !c.Explain {
			break
		}
	}
	return all
}

// protection is a refusal that only a change to the pod, the topics or the policy lifts.
func (c *Candidate) protection(reason, setting string, topics ...decision.Topic) decision.Refusal {
	return decision.Refusal{Reason: reason, Setting: setting, Never: true, Routine: c.Pod.NodeBound(), Wait: decision.On(topics...)}
}

// waived reports whether the pod's author has given up its protections. That never widens the operator's scope.
func (c *Candidate) waived() bool { return c.Pod.Marks.Has(cluster.MarkEvict) }

// scaled resolves a count or a percentage. The policy has checked it, and an error would give zero.
func scaled(value intstr.IntOrString, total int, roundUp bool) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(&value, total, roundUp)
	return n
}
