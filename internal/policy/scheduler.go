package policy

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

const (
	leastAllocated = "LeastAllocated"
	mostAllocated  = "MostAllocated"
)

type schedulerBlock struct {
	ScoringStrategy    string                            `json:"scoringStrategy"`
	DefaultConstraints []corev1.TopologySpreadConstraint `json:"defaultConstraints"`
	Names              []string                          `json:"names"`
}

func defaultScheduler() schedulerBlock { return schedulerBlock{ScoringStrategy: leastAllocated} }

func (b *schedulerBlock) read(r *report, at *node) Scheduler {
	oneOf(r, at.get("scoringStrategy"), b.ScoringStrategy, leastAllocated, mostAllocated)
	scheduler := Scheduler{MostAllocated: b.ScoringStrategy == mostAllocated, Names: b.Names}
	checkSchedulerNames(r, at.get("names"), b.Names)
	seen := map[[2]string]bool{}
	for i := range b.DefaultConstraints {
		constraint, item := &b.DefaultConstraints[i], at.get("defaultConstraints").item(i)
		checkConstraint(r, item, constraint)
		identity := [2]string{constraint.TopologyKey, string(constraint.WhenUnsatisfiable)}
		if seen[identity] {
			r.fail(item, "repeats the topologyKey and whenUnsatisfiable of an earlier constraint")
		}
		seen[identity] = true
		scheduler.DefaultConstraints = append(scheduler.DefaultConstraints, cluster.NewSpread(constraint))
	}
	return scheduler
}

// checkSchedulerNames allows any other text, as the API server does in a pod's schedulerName.
func checkSchedulerNames(r *report, at *node, names []string) {
	if !checkLength(r, at) {
		return
	}
	for i, name := range names {
		switch item := at.item(i); {
		case name == "" || strings.ContainsAny(name, ", *"):
			r.fail(item, "%s is not a scheduler's name; give one name an entry, as pods have it in spec.schedulerName", quote(name))
		case name == corev1.DefaultSchedulerName:
			r.warn(item, "has no effect: %s always counts", name)
		case slices.Contains(names[:i], name):
			r.warn(item, "%s is listed twice", quote(name))
		}
	}
}

func checkConstraint(r *report, at *node, c *corev1.TopologySpreadConstraint) {
	checkCount(r, at.get("maxSkew"), c.MaxSkew, 1)
	checkLabelKey(r, at.get("topologyKey"), c.TopologyKey)
	oneOf(r, at.get("whenUnsatisfiable"), c.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	if c.MinDomains != nil {
		checkCount(r, at.get("minDomains"), *c.MinDomains, 1)
		if c.WhenUnsatisfiable == corev1.ScheduleAnyway {
			r.fail(at.get("minDomains"), "needs whenUnsatisfiable: %s", corev1.DoNotSchedule)
		}
	}
	checkInclusion := func(key string, policy *corev1.NodeInclusionPolicy) {
		if policy != nil {
			oneOf(r, at.get(key), *policy, corev1.NodeInclusionPolicyHonor, corev1.NodeInclusionPolicyIgnore)
		}
	}
	checkInclusion("nodeAffinityPolicy", c.NodeAffinityPolicy)
	checkInclusion("nodeTaintsPolicy", c.NodeTaintsPolicy)
	if c.LabelSelector != nil {
		r.fail(at.get("labelSelector"), "cannot be set: as in the scheduler, each pod's owner and Services supply the selector")
	}
	if len(c.MatchLabelKeys) > 0 {
		r.warn(at.get("matchLabelKeys"), "has no effect: as in the scheduler, each pod's owner and Services supply the selector")
	}
}
