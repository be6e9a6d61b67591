package guard

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

var brake = check{decision.CheckBrake, everyStage, wholePlan, checkBrake}

// brakeMinimum keeps one or two failed nodes from stopping a small cluster.
const brakeMinimum = 3

// Braked reports whether so many nodes are down that evictions could only make it worse.
func (s *State) Braked() bool {
	notReady, inService := s.Cluster.Outage()
	if !s.tooMany(notReady, inService) {
		return false
	}
	if s.Policy.Safety.ZoneFailover {
		failed := s.failedZone()
		return s.tooMany(notReady-failed, inService-failed)
	}
	return true
}

func (s *State) tooMany(notReady, inService int) bool {
	return notReady >= brakeMinimum && notReady > scaled(s.Policy.Safety.MaxUnreadyNodes, inService, false)
}

// failedZone counts the nodes that the one zone with no Ready node adds to the outage.
// It is zero if there are several such zones, or no other, since the fault may then be the control plane's.
func (s *State) failedZone() (nodes int) {
	zones, working := s.Cluster.Domains(corev1.LabelTopologyZone), false
	for _, zone := range zones {
		if slices.ContainsFunc(zone.Nodes, func(node *cluster.NodeInfo) bool { return node.Ready() }) {
			working = true
			continue
		}
		holding := 0
		for _, node := range zone.Nodes {
			if node.MovablePods > 0 {
				holding++
			}
		}
		if holding > 0 && nodes > 0 {
			return 0
		}
		nodes += holding
	}
	if !working {
		return 0
	}
	return nodes
}

func checkBrake(s *State, _ *Candidate) status {
	if !s.Braked() {
		return status{}
	}
	notReady, inService := s.Cluster.Outage()
	return refuse(decision.Refusal{
		Setting: "safety.maxUnreadyNodes", Until: "enough nodes are Ready again",
		Reason: fmt.Sprintf("the outage brake is on: %d of %d nodes are unready and still have pods, and the limit is %s",
			notReady, inService, s.Policy.Safety.MaxUnreadyNodes.String()),
		Wait: decision.Wait{Line: decision.Limit(decision.CheckBrake)},
	})
}
