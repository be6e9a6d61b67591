package policy

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// ForRequest returns a strategy that belongs to no profile, as each profile that covers the pod would have it.
// The protections of all of them hold, and the most cautious mode. The first gives the other settings.
func (p *Policy) ForRequest(base *Strategy, c *cluster.Cluster, pod *cluster.Pod) []*Strategy {
	inScope := func(s *Strategy) bool {
		node, why := c.Node(pod.NodeName), s.Scope.Excludes(c, pod)
		return (node == nil || s.Scope.HasNode(node.Node)) && (why == nil || why.Undecided)
	}
	covering := preferring(preferring(p.profiles, inScope), func(s *Strategy) bool {
		ns := cluster.Find[*cluster.Namespace](c, cluster.KindNamespace, "", pod.Namespace)
		return s.Evictor.LabelSelector.Matches(pod.Labels) && (ns == nil || s.Evictor.NamespaceSelector.Matches(ns.Labels))
	})
	// A profile on trial stops no drain, unless there is no other.
	acting := preferring(covering, func(s *Strategy) bool { return s.Mode != DryRun })
	lead := slices.Index(covering, preferring(acting, func(s *Strategy) bool { return s.Scope.limits() })[0])
	covering[0], covering[lead] = covering[lead], covering[0]
	mode := Enforce
	for _, s := range acting {
		mode = moreCautious(mode, s.Mode)
	}
	allowDowntime := !slices.ContainsFunc(covering, func(s *Strategy) bool { return !s.Safety.AllowDowntime })
	for i, profile := range covering {
		s := *profile
		s.ID, s.Strategy, s.Mode, s.Safety.AllowDowntime = base.ID, base.Strategy, mode, allowDowntime
		if why := s.Scope.Excludes(c, pod); why == nil || !why.Undecided { // a scope says what the profile is for, and protects nothing
			s.Scope = Scope{}
		}
		covering[i] = &s
	}
	return covering
}

// preferring returns a copy with those that match, or with all if none does.
func preferring(all []*Strategy, matches func(*Strategy) bool) []*Strategy {
	if kept := slices.DeleteFunc(slices.Clone(all), func(s *Strategy) bool { return !matches(s) }); len(kept) > 0 {
		return kept
	}
	return slices.Clone(all)
}

func (s *Scope) limits() bool {
	return s.Nodes != nil || s.Namespaces != nil || s.Pods != nil || s.PodExpression != nil
}

// completeProfiles adds those of a v1alpha1 policy, where each strategy has an evictor of its own, or else one with the defaults.
func (p *Policy) completeProfiles(r *report) {
	if len(p.profiles) == 0 {
		for _, s := range p.Strategies {
			p.profiles = append(p.profiles, new(*s))
		}
	}
	if len(p.profiles) == 0 {
		p.profiles = []*Strategy{{Evictor: readEvictor(decoder{report: r}, &node{}), Mode: Enforce, Moves: p.Moves, Safety: p.Safety}}
	}
	for _, profile := range p.profiles {
		profile.Mode = moreCautious(profile.Mode, p.Safety.Mode)
	}
}
