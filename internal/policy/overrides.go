package policy

import (
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// profileSafety is the keys of safety that a profile may override.
type profileSafety struct {
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
	Churn          churnBlock          `json:"churn"`
	Windows        []windowEntry       `json:"windows"`
	AllowDowntime  bool                `json:"allowDowntime"`
}

// profileSettings is the moves and safety blocks as they hold for one profile.
type profileSettings struct {
	moves  Moves
	safety Safety
}

// readOverrides lays a profile's keys over the policy's, one by one. A list replaces a list.
func (d decoder) readOverrides(profile *node, moves Moves, safety Safety) profileSettings {
	d.own = true
	if at := profile.get("moves"); at.isSet() {
		block := movesBlock(moves)
		d.decode(at, &block)
		moves = block.read(d.report, at)
	}
	at := profile.get("safety")
	if !at.isSet() {
		return profileSettings{moves, safety}
	}
	rejectClusterWideKeys(d.report, at)
	block := profileSafety{Churn: churnBlock{int32(safety.ChurnMovesPerReplica), safety.ChurnPer}, AllowDowntime: safety.AllowDowntime}
	d.decode(at, &block)
	if block.MaxUnavailable != nil {
		safety.MaxUnavailable = *block.MaxUnavailable
		checkMaxUnavailable(d.report, at, safety.MaxUnavailable)
	}
	if checkSet(d.report, at, "windows", "to have none, write []"); at.get("windows").isSet() {
		safety.Windows = readWindows(d.report, at.get("windows"), block.Windows)
	}
	if at.get("churn").isSet() {
		block.Churn.check(d.report, at.get("churn"))
	}
	checkAllowDowntime(d.report, at)
	safety.ChurnMovesPerReplica, safety.ChurnPer, safety.AllowDowntime = int(block.Churn.MovesPerReplica), block.Churn.Per, block.AllowDowntime
	return profileSettings{moves, safety}
}

func rejectClusterWideKeys(r *report, safety *node) {
	overridable := keysOf(reflect.TypeFor[profileSafety]()).names()
	for _, name := range keysOf(reflect.TypeFor[safetyBlock]()).names() {
		at := safety.find(name)
		switch {
		case at == nil || slices.Contains(overridable, name):
			continue
		case name == "mode":
			r.fail(at, "belongs directly in the profile, beside its name")
		default:
			r.fail(at, "holds for all profiles, so it belongs under safety %s; a profile can set %s", topLevel(at), list(overridable, "and"))
		}
		safety.remove(name)
	}
}

// Steers reports whether any profile asks for steering.
func (p *Policy) Steers() bool {
	return slices.ContainsFunc(p.profiles, func(s *Strategy) bool { return s.Moves.Steer })
}

// LongestChurnPer is how far back any profile counts optional moves.
func (p *Policy) LongestChurnPer() time.Duration {
	longest := p.Safety.ChurnPer
	for _, s := range p.Strategies {
		longest = max(longest, s.Safety.ChurnPer)
	}
	return longest
}
