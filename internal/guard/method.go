package guard

import (
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/internal/workload"
)

// method is how one pod would go. The zero value is a plain eviction.
type method struct {
	// wanted is set when the policy would have the pod surge.
	wanted bool
	// obstacle is why it cannot. The placement check may be the one to find that.
	obstacle *decision.Refusal
}

func (m *method) surges() bool { return m != nil && m.wanted && m.obstacle == nil }

// methodOf decides between a surge and an eviction, as far as that does not depend on placement.
func methodOf(s *State, strategy *policy.Strategy, p *decision.Proposal) *method {
	m := &method{wanted: p.SurgeOnly || wantsSurge(s, strategy.Moves.Surge, p)}
	if m.wanted {
		m.obstacle = surgeObstacle(s, strategy.Moves, p.Pod)
	}
	return m
}

func wantsSurge(s *State, setting policy.Surge, p *decision.Proposal) bool {
	pod := p.Pod
	if setting == policy.SurgeNever || !worthSurging(s, p) {
		return false
	}
	if w := workload.Of(s.Cluster, pod.Workload); w.AsksForSurge() || (setting == policy.SurgeAlways && w.Ref.Kind == cluster.KindDeployment) {
		return true
	}
	replicas, desired := s.peers(pod)
	// The PDB's status trails a pod that has just become Ready, so its pods are counted.
	closed := func(pdb *cluster.Budget) bool {
		return s.healthy(pdb)-replicas.Detached+replicas.StandingIn <= pdb.DesiredHealthy
	}
	return s.othersAvailable(pod, replicas) <= 0 || (replicas.Available >= desired && slices.ContainsFunc(s.Cluster.Budgets(pod.Template), closed))
}

// worthSurging is false for a pod that serves nobody, or that goes because it is broken.
func worthSurging(s *State, p *decision.Proposal) bool {
	return !p.BadState && p.Replaceable() && !p.Pod.NodeBound() && !workload.Evacuates(p.Pod.Template) && workload.Available(s.Cluster, p.Pod)
}

// surgeObstacle is why a pod cannot surge for as long as it and its workload stay as they are, or nil.
func surgeObstacle(s *State, moves policy.Moves, pod *cluster.Pod) *decision.Refusal {
	refusal := &decision.Refusal{Reason: workloadObstacle(s, moves, pod), Wait: decision.On(decision.Topic(pod.Workload),
		decision.AnyOf(cluster.KindService, pod.Namespace), decision.AnyOf(cluster.KindClaim, pod.Namespace), decision.AnyOf(cluster.KindBudget, pod.Namespace))}
	switch retryAt := s.Moves.SurgeForbiddenUntil(); {
	case refusal.Reason != "":
	case moves.Surge == policy.SurgeNever:
		refusal.Reason, refusal.Setting = "moves.surge is Never", "moves.surge"
	case retryAt.After(s.Now):
		refusal.Reason, refusal.Setting, refusal.Wait.Time = "Reseat may not patch pods", "the chart's permissions.surge", retryAt
	default:
		return nil
	}
	return refusal
}

func workloadObstacle(s *State, moves policy.Moves, pod *cluster.Pod) string {
	w := workload.Of(s.Cluster, pod.Workload)
	if obstacle := w.SurgeObstacle(pod); obstacle != "" {
		return obstacle
	}
	for _, pdb := range s.Cluster.Budgets(pod.Template) {
		if pdb.Forbids != "" && !w.AsksForSurge() {
			return fmt.Sprintf("PodDisruptionBudget %s has %s, so Reseat leaves the pod alone unless the Deployment is annotated %s: \"true\"", pdb.Name, pdb.Forbids, cluster.AnnotationSurge)
		}
	}
	switch timeout := moves.SurgeTimeout; {
	case w.Owner.MinReady >= timeout:
		return fmt.Sprintf("its minReadySeconds of %s would outlast the surgeTimeout of %s", w.Owner.MinReady, timeout)
	case !w.Owner.RollingOut && w.HasOtherRevision(pod):
		return fmt.Sprintf("Deployment %s has pods of several revisions", w.Ref.Name)
	}
	return ""
}

// unlessSurged completes the refusal of an eviction that a surge would get past.
func unlessSurged(s *State, c *Candidate, refusal decision.Refusal) decision.Refusal {
	if c.method == nil || c.method.surges() || !worthSurging(s, &c.Proposal) {
		return refusal
	}
	obstacle := c.method.obstacle
	if obstacle == nil {
		obstacle = surgeObstacle(s, c.Strategy.Moves, c.Pod)
	}
	if obstacle == nil {
		return refusal
	}
	if obstacle.Setting == "moves.surge" {
		refusal.Reason += "; with moves.surge, its replacement would start first"
	} else {
		refusal.Reason += "; moves.surge cannot help, as " + obstacle.Reason
	}
	if obstacle.Setting != "" {
		refusal.Setting += ", or " + obstacle.Setting
	}
	refusal.RuledOut = obstacle.RuledOut
	return refusal
}

// awaitSurge has a refused eviction also wait for whatever could turn it into a surge.
func awaitSurge(s *State, c *Candidate, refusal *decision.Refusal) {
	surgeCouldLift := refusal.Check == decision.CheckBudget || refusal.Check == decision.CheckAvailability || refusal.Check == decision.CheckPlacement
	if c.Strategy.Moves.Surge == policy.SurgeNever || !surgeCouldLift || c.Pod.Workload.Kind != cluster.KindDeployment {
		return
	}
	wait := &refusal.Wait
	wait.Line, wait.Topics = decision.Topic{}, append(wait.Topics, decision.Topic(c.Pod.Workload)) // these checks' only line is the workload
	if refusal.Check == decision.CheckBudget {
		wait.Time = timers.Earliest(wait.Time, s.replicas(c.Pod.Workload).NextAvailable)
	}
	if c.method != nil && c.method.obstacle != nil {
		other := &c.method.obstacle.Wait
		wait.Time, wait.Topics = timers.Earliest(wait.Time, other.Time), append(wait.Topics, other.Topics...)
		if wait.Shifts = append(wait.Shifts, other.Shifts...); wait.Room == nil {
			wait.Room = other.Room
		}
	}
}
