package strategies

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/cluster"
)

type lifeTimeArgs struct {
	scopeArgs
	MaxPodLifeTimeSeconds        *uint                `json:"maxPodLifeTimeSeconds"`
	States                       []string             `json:"states"`
	Conditions                   []conditionRule      `json:"conditions"`
	ExitCodes                    []int32              `json:"exitCodes"`
	OwnerKinds                   filter[cluster.Kind] `json:"ownerKinds"`
	IncludingInitContainers      bool                 `json:"includingInitContainers"`
	IncludingEphemeralContainers bool                 `json:"includingEphemeralContainers"`
}

type conditionRule struct {
	Type       corev1.PodConditionType `json:"type"`
	Status     corev1.ConditionStatus  `json:"status"`
	Reason     string                  `json:"reason"`
	MinSeconds *uint                   `json:"minTimeSinceLastTransitionSeconds"`
}

// lifeTime removes pods by age and state.
type lifeTime struct {
	cleanup
	args    *lifeTimeArgs
	unknown bool
}

func (a *lifeTimeArgs) Build(problems *Problems) Strategy {
	if a.MaxPodLifeTimeSeconds == nil && len(a.States)+len(a.Conditions)+len(a.ExitCodes) == 0 {
		problems.fail(field.Required(field.NewPath("maxPodLifeTimeSeconds"), "set at least one of maxPodLifeTimeSeconds, states, conditions and exitCodes"))
	}
	oneOf(problems, "states", a.States,
		"Running", "Pending", "Succeeded", "Failed", "Unknown", "NodeAffinity", "NodeLost", "Shutdown",
		"UnexpectedAdmissionError", "PodInitializing", "ContainerCreating", "ImagePullBackOff", "CrashLoopBackOff",
		"CreateContainerConfigError", "ErrImagePull", "CreateContainerError", "InvalidImageName", "OOMKilled",
		"Error", "Completed", "DeadlineExceeded", "Evicted", "ContainerCannotRun", "StartError",
		// Upstream lacks these, which the kubelet reports and kubectl shows.
		"ContainerStatusUnknown", "RunContainerError", "ErrImageNeverPull", "ImageInspectError", "PostStartHookError",
		"Terminated", "NodeShutdown", "OutOfcpu", "OutOfmemory", "OutOfpods")
	for i, rule := range a.Conditions {
		if rule == (conditionRule{}) {
			problems.fail(field.Required(field.NewPath("conditions").Index(i), "set at least one of type, status, reason and minTimeSinceLastTransitionSeconds"))
		}
	}
	a.OwnerKinds.check("ownerKinds", problems)
	l := &lifeTime{args: a, unknown: slices.Contains(a.States, string(corev1.PodUnknown))}
	l.cleanup = cleanup{scope: a.scope(problems), match: l.find, order: oldestFirst}
	return l
}

func (l *lifeTime) Events() []cluster.Event {
	if l.unknown {
		return append(l.cleanup.Events(), cluster.PodUnknown)
	}
	return l.cleanup.Events()
}

func (l *lifeTime) Affected(s *Scene, signal *cluster.Signal) Reach {
	// A pod that has only just become unknown is PodUnknown's business.
	if signal.Event == cluster.PodChanged && l.find(s, signal.Pod).notBefore.After(s.Now) {
		return Reach{}
	}
	return l.cleanup.Affected(s, signal)
}

func (l *lifeTime) find(s *Scene, pod *cluster.Pod) finding {
	a := l.args
	if kinds := a.OwnerKinds; pod.OwnedBy(kinds.Exclude...) || (len(kinds.Include) > 0 && !pod.OwnedBy(kinds.Include...)) {
		return missing("`ownerKinds` leaves out the pods of a %s", pod.Workload.Kind.Name())
	}
	// A pod that has no node is taken only when the policy names that state and gives it time to be scheduled.
	if pod.NodeName == "" && !pod.Finished() && !l.asksForUnscheduled() {
		return missing("the pod has no node; only a rule with both a state and an age, such as %s with `maxPodLifeTimeSeconds`, removes it", corev1.PodPending)
	}
	var found finding
	var state, exit, condition string
	if len(a.States) > 0 {
		if state, found.notBefore = l.state(s, pod); state == "" {
			return finding{miss: func() string { return fmt.Sprintf("it is %s and in none of the `states` %v", pod.Phase, a.States) }}
		}
	}
	if len(a.ExitCodes) > 0 {
		if exit = l.roles().exitCodeIn(pod, a.ExitCodes); exit == "" {
			return missing("no container has ended with one of the `exitCodes` %v", a.ExitCodes)
		}
	}
	if len(a.Conditions) > 0 {
		if condition, found.due = l.condition(pod); condition == "" {
			return missing("none of its %d conditions matches `conditions`", len(pod.Conditions))
		}
		found.dueBy = "minTimeSinceLastTransitionSeconds"
	}
	if a.MaxPodLifeTimeSeconds != nil {
		if pod.Created == 0 {
			return missing("pod %s has no creation time", pod.Name)
		}
		// The age in whole seconds must be strictly greater.
		if due := pod.Created.Time().Add(secondsOf(*a.MaxPodLifeTimeSeconds) + time.Second); due.After(found.due) {
			found.due, found.dueBy = due, "maxPodLifeTimeSeconds"
		}
	}
	// Running for long enough is age, not a fault that a replacement could share.
	found.badState = state+exit+condition != "" && (a.MaxPodLifeTimeSeconds == nil || !pod.Ready)
	found.reason = func() string {
		parts := []string{state, exit, condition}
		if a.MaxPodLifeTimeSeconds != nil {
			parts = append(parts, fmt.Sprintf("it is %s old, and its lifetime is %s", ageOf(s, pod), span(secondsOf(*a.MaxPodLifeTimeSeconds))))
		}
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " and ")
	}
	return found
}

func (l *lifeTime) asksForUnscheduled() bool {
	a := l.args
	aged := a.MaxPodLifeTimeSeconds != nil ||
		(len(a.Conditions) > 0 && !slices.ContainsFunc(a.Conditions, func(c conditionRule) bool { return c.MinSeconds == nil }))
	return aged && len(a.States)+len(a.Conditions) > 0
}

func (l *lifeTime) roles() roles {
	return roles{l.args.IncludingInitContainers, l.args.IncludingEphemeralContainers}
}

// state describes the listed state that the pod is in, and for Unknown says when that counts.
func (l *lifeTime) state(s *Scene, pod *cluster.Pod) (string, time.Time) {
	if pod.Phase != corev1.PodUnknown && slices.Contains(l.args.States, string(pod.Phase)) {
		return "its phase is " + string(pod.Phase), time.Time{}
	}
	if l.unknown {
		var node *cluster.Node
		if info := s.Cluster.Node(pod.NodeName); info != nil {
			node = info.Node
		}
		if pod.Detail.Unknown != "" {
			return pod.Detail.Unknown, s.lostAt(node, pod.Detail.UnknownSince.Time())
		}
		if node != nil && node.Lost() {
			return "the Ready condition of its node " + node.Name + " is Unknown", s.lostAt(node, node.ConditionSince)
		}
		if c := l.roles().find(pod, (*cluster.Container).Lost); c != nil {
			return "its container " + c.Name + " reports " + c.Reason, time.Time{}
		}
	}
	return l.roles().reasonIn(pod, l.args.States), time.Time{}
}

// condition describes the matching condition that is old enough soonest, and says when that is.
func (l *lifeTime) condition(pod *cluster.Pod) (description string, due time.Time) {
	for _, rule := range l.args.Conditions {
		for _, condition := range pod.Conditions {
			state := condition.State.Value()
			if (rule.Type != "" && rule.Type != state.Type) || (rule.Status != "" && rule.Status != state.Status) ||
				(rule.Reason != "" && rule.Reason != state.Reason) || (rule.MinSeconds != nil && condition.Since == 0) {
				continue
			}
			var at time.Time
			if rule.MinSeconds != nil {
				at = condition.Since.Time().Add(secondsOf(*rule.MinSeconds))
			}
			if description == "" || at.Before(due) {
				description, due = strings.TrimSuffix(fmt.Sprintf("its condition %s is %s (%s)", state.Type, state.Status, state.Reason), " ()"), at
			}
		}
	}
	return description, due
}
