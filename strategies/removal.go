package strategies

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// finding is a removal rule's answer for one pod.
type finding struct {
	// miss says why the rule does not match. It is nil for a match.
	miss func() string
	// reason says why it does.
	reason func() string
	// due is when the pod will be old enough.
	due time.Time
	// dueBy is the arg that sets that.
	dueBy string
	// notBefore is when an unknown pod will have been so for long enough.
	notBefore time.Time
	badState  bool
}

// cleanup is what the strategies that remove pods have in common. Unlike the
// others, they reach nodes that are not Ready.
type cleanup struct {
	byNode
	scope
	match func(*Scene, *cluster.Pod) finding
	// order puts the most urgent pod first.
	order func(a, b *cluster.Pod) int
}

func (c *cleanup) Events() []cluster.Event {
	return []cluster.Event{cluster.PodPlaced, cluster.PodChanged, cluster.NodeChanged, cluster.NodeReady}
}

func (c *cleanup) Affected(s *Scene, signal *cluster.Signal) Reach {
	if pod := signal.Pod; pod != nil {
		if c.considers(s, pod) && c.match(s, pod).miss == nil {
			return onNode(pod.NodeName)
		}
		return Reach{}
	}
	if signal.Event == cluster.PodUnknown || signal.OldNode == nil || !s.Nodes.Matches(signal.OldNode.Labels) {
		return onNode(signal.Node.Name)
	}
	return Reach{}
}

// Targets puts the node with the oldest pod first, so that under a cap the oldest go first.
func (c *cleanup) Targets(s *Scene) []cluster.Target {
	targets := append(c.byNode.Targets(s), cluster.NodeTarget(""))
	oldest := make(map[string]cluster.Stamp, len(targets))
	for _, target := range targets {
		stamp := cluster.StampOf(s.Now)
		for _, pod := range s.Cluster.PodsOn(target.Name) {
			if !pod.NodeBound() {
				stamp = min(stamp, pod.Created)
			}
		}
		oldest[target.Name] = stamp
	}
	slices.SortStableFunc(targets, func(a, b cluster.Target) int { return cmp.Compare(oldest[a.Name], oldest[b.Name]) })
	return targets
}

func (c *cleanup) considers(s *Scene, pod *cluster.Pod) bool {
	return !pod.Reserved && !pod.Simulated && !pod.Leaving() && c.covers(pod.Template) && reachable(s, pod)
}

func reachable(s *Scene, pod *cluster.Pod) bool {
	if pod.NodeName == "" {
		return s.Nodes.Empty() // with a nodeSelector, the pod may belong to another pool
	}
	node := s.Cluster.Node(pod.NodeName)
	return node != nil && s.Nodes.Matches(node.Labels)
}

func (c *cleanup) Evaluate(s *Scene, target cluster.Target) Result {
	var result Result
	for _, pod := range s.Cluster.PodsOn(target.Name) {
		if !c.considers(s, pod) {
			continue
		}
		result.Examined++
		switch found := c.match(s, pod); {
		case found.miss != nil:
		case found.due.After(s.Now):
			if result.Next.IsZero() || found.due.Before(result.Next) {
				result.Next = found.due
			}
		default:
			proposal := decision.Proposal{Kind: decision.Removal, Pod: pod, Reason: found.reason(), NotBefore: found.notBefore, BadState: found.badState}
			if node := s.Cluster.Node(pod.NodeName); node != nil && node.Lost() && !pod.Finished() {
				onLostNode(s, &proposal, node.Node)
			}
			result.Proposals = append(result.Proposals, proposal)
		}
	}
	slices.SortFunc(result.Proposals, func(a, b decision.Proposal) int { return cmp.Or(c.order(a.Pod, b.Pod), byName(a.Pod, b.Pod)) })
	return result
}

// Waiting tells of the pods that are in a bad state and not yet old enough. A healthy pod only ages, which is no wait.
func (c *cleanup) Waiting(s *Scene, target cluster.Target) (all []decision.Waiting) {
	for _, pod := range s.Cluster.PodsOn(target.Name) {
		if pod.Ready || pod.Phase == corev1.PodSucceeded || !c.considers(s, pod) {
			continue
		}
		if found := c.match(s, pod); found.miss == nil && (found.badState || pod.Finished()) && found.due.After(s.Now) {
			all = append(all, decision.Waiting{
				Pods: []*cluster.Pod{pod}, Until: latest(found.due, found.notBefore), Setting: found.dueBy,
				Reason: fmt.Sprintf("%s, but `%s` has not passed", found.reason(), found.dueBy),
			})
		}
	}
	return all
}

func (c *cleanup) Explain(s *Scene, pod *cluster.Pod) string {
	if why := c.uncovered(pod); why != "" {
		return why
	}
	if !reachable(s, pod) {
		return fmt.Sprintf("the pod is on no node that the policy's nodeSelector %q matches", s.Nodes)
	}
	found := c.match(s, pod)
	if found.miss != nil {
		return found.miss()
	}
	return fmt.Sprintf("it matches, but is not old enough until %s", found.due.UTC().Format(time.RFC3339))
}

func oldestFirst(a, b *cluster.Pod) int { return cmp.Compare(a.Created, b.Created) }

// secondsOf converts without overflow: a huge value means a century.
func secondsOf[N int64 | uint](n N) time.Duration {
	const century = 100 * 365 * 24 * 3600
	return time.Duration(min(n, century)) * time.Second
}

// ageOf is exact to the second, as the limits are, until that gets hard to read.
func ageOf(s *Scene, pod *cluster.Pod) string { return span(s.Now.Sub(pod.Created.Time())) }

func span(d time.Duration) string {
	if d < 48*time.Hour {
		return d.Truncate(time.Second).String()
	}
	return duration.HumanDuration(d)
}

// missing is the finding for a criterion that the pod does not meet.
func missing[T any](format string, value T) finding {
	return finding{miss: func() string { return fmt.Sprintf(format, value) }}
}
