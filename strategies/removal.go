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
	return !pod.Booked && !pod.Simulated && !pod.Leaving() && c.covers(pod.Template) && reachable(s, pod)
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
	return fmt.Sprintf("it matches but is not old enough; it is due at %s", found.due.UTC().Format(time.RFC3339))
}

func oldestFirst(a, b *cluster.Pod) int { return cmp.Compare(a.Created, b.Created) }

// unknownRipeAt is when a pod that has been unknown since then counts as lost.
func (s *Scene) unknownRipeAt(node *cluster.Node, since time.Time) time.Time {
	return s.ripeAt(cluster.PodUnknown, node, nil, latest(since, s.BrakeReleased))
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// defaultTolerance is how long Kubernetes itself leaves a pod on a lost node.
const defaultTolerance = 300 * time.Second

var unreachable = cluster.Taint{Taint: corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}}

// onLostNode adds what holds for any removal from a node whose kubelet does not answer.
func onLostNode(s *Scene, proposal *decision.Proposal, node *cluster.Node) {
	pod := proposal.Pod
	proposal.NotBefore = latest(proposal.NotBefore, s.unknownRipeAt(node, node.ConditionSince))
	proposal.Note = fmt.Sprintf("the pod remains Terminating until node %s returns, is deleted or is tainted %s", node.Name, corev1.TaintNodeOutOfService)
	proposal.Objection = stuckReplacement(s.Cluster, pod)
	for i := range pod.Tolerations {
		if rules := (cluster.Rules{Tolerations: pod.Tolerations[i : i+1]}); !rules.Tolerates(&unreachable) {
			continue
		}
		if seconds := pod.Tolerations[i].TolerationSeconds; seconds == nil {
			proposal.Objection = fmt.Sprintf("the pod tolerates %s for ever", unreachable.Key)
		} else if tolerance := secondsOf(*seconds); tolerance > defaultTolerance {
			proposal.NotBefore = latest(proposal.NotBefore, node.ConditionSince.Add(tolerance))
			proposal.Reason += fmt.Sprintf("; the pod tolerates that for %s", tolerance)
		}
		return // Kubernetes too reads only the first toleration that matches
	}
}

// stuckReplacement says why a replacement could not start while the old pod is Terminating.
func stuckReplacement(c *cluster.Cluster, pod *cluster.Pod) string {
	const remedy = "; taint the node " + corev1.TaintNodeOutOfService + " once it is known to be down"
	if pod.OwnedBy(cluster.KindStatefulSet) {
		return "a StatefulSet replaces a pod only when it is gone, which it cannot be on a lost node" + remedy
	}
	for _, name := range pod.Claims {
		claim := cluster.Find[*cluster.Claim](c, cluster.KindClaim, pod.Namespace, name)
		if claim == nil {
			return fmt.Sprintf("volume %s cannot be read, so it may still be attached to the lost node", name)
		}
		if claim.SingleNode {
			return fmt.Sprintf("ReadWriteOnce volume %s stays attached to the lost node, so a replacement could not start", name) + remedy
		}
	}
	return ""
}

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

// roles says which containers besides the regular ones a rule reads.
type roles struct{ init, ephemeral bool }

// find returns the first container of those roles that matches, or nil.
func (r roles) find(pod *cluster.Pod, matches func(*cluster.Container) bool) *cluster.Container {
	for i := range pod.Detail.Containers {
		c := &pod.Detail.Containers[i]
		if (c.Role == cluster.Regular || (c.Role == cluster.Init && r.init) || (c.Role == cluster.Ephemeral && r.ephemeral)) && matches(c) {
			return c
		}
	}
	return nil
}

// reasonIn describes the pod's or a container's reason that is listed, or returns nothing.
func (r roles) reasonIn(pod *cluster.Pod, reasons []string) string {
	if reason := pod.Detail.Reason; reason != "" && slices.Contains(reasons, reason) {
		return "its status reason is " + reason
	}
	if c := r.find(pod, func(c *cluster.Container) bool { return c.Reason != "" && slices.Contains(reasons, c.Reason) }); c != nil {
		return "its container " + c.Name + " reports " + c.Reason
	}
	return ""
}

// exitCodeIn describes a container that ended with a listed code, or returns nothing.
func (r roles) exitCodeIn(pod *cluster.Pod, codes []int32) string {
	r.ephemeral = false // upstream never reads their exit codes
	if c := r.find(pod, func(c *cluster.Container) bool { return c.Terminated && slices.Contains(codes, c.ExitCode) }); c != nil {
		return fmt.Sprintf("its container %s exited with code %d", c.Name, c.ExitCode)
	}
	return ""
}

// missing is the finding for a criterion that the pod does not meet.
func missing[T any](format string, value T) finding {
	return finding{miss: func() string { return fmt.Sprintf(format, value) }}
}
