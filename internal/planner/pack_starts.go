package planner

import "slices"

// neighbourhood gives the attempts in turn: the lower bound in each style, and then, while the effort lasts, the best
// plan so far with one more node going, or with one that goes and one that stays exchanged.
func (s *packSearch) neighbourhood() func() (start, bool) {
	ways, bound := styles[:1], s.lowerBound()
	if s.steered {
		ways = styles
	}
	going, around, tried := bound, s.best, 0
	// The candidate at goes is to go and, unless it is past the end, the one at stays is to stay.
	n := len(s.candidates)
	goes, stays := n-1, n+1
	return func() (start, bool) {
		reached := slices.Equal(s.best.going, bound)
		if tried < len(ways) && (tried == 0 || s.effort < searchEffort || (around.going == nil && !reached)) {
			tried++
			return start{going, ways[tried-1]}, n > 0
		}
		if around != s.best {
			around, goes, stays = s.best, n-1, n+1
		}
		for around.going != nil && s.effort < searchEffort {
			if stays--; stays < 0 {
				goes, stays = goes-1, n
			}
			if s.effort++; goes < 0 {
				break
			}
			if around.going[goes] || (stays < n && !around.going[stays]) {
				continue
			}
			going = slices.Clone(around.going)
			if going[goes] = true; stays < n {
				going[stays] = false
			}
			if s.effort += n; s.allows(going) {
				tried = 1
				return start{going, ways[0]}, true
			}
		}
		return start{}, false
	}
}

// lowerBound has every node go that the quotas allow, and then keeps as many as the sums of the pods call for.
func (s *packSearch) lowerBound() []bool {
	going, taken := make([]bool, len(s.candidates)), map[*Quota]int{}
	for i, next := range slices.Backward(s.candidates) {
		going[i] = next.take(taken)
	}
	spare := s.spare(going)
	for i, next := range s.candidates {
		helps := false
		for d, amount := range spare {
			helps = helps || (amount < 0 && next.size[d] > 0)
		}
		if going[i] && helps && len(next.items) > 0 {
			going[i] = false
			next.addTo(spare, 1)
		}
	}
	return going
}

// allows reports whether the quotas and the sums leave it possible that these nodes go.
func (s *packSearch) allows(going []bool) bool {
	taken := map[*Quota]int{}
	for i, next := range s.candidates {
		if going[i] && !next.take(taken) {
			return false
		}
	}
	return slices.Min(s.spare(going)) >= 0
}

// spare is the room that would be left on the nodes that stay. Below zero, some is lacking.
func (s *packSearch) spare(going []bool) amounts {
	spare := make(amounts, len(s.dimensions))
	for _, b := range s.bins {
		b.addRoomTo(spare, 1)
	}
	for i, next := range s.candidates {
		if going[i] {
			next.addTo(spare, -1)
		}
	}
	return spare
}

// addRoomTo adds the room that a node had before the search sent it any pod.
func (b *bin) addRoomTo(sum amounts, sign int64) {
	if !b.open {
		return
	}
	for d, free := range b.free {
		for _, it := range b.arrivals {
			free += it.want[d]
		}
		sum[d] += sign * max(0, free)
	}
}

// addTo adds the room that is gained when the node stays: its own, and what its pods would have taken elsewhere.
func (c *candidate) addTo(spare amounts, sign int64) {
	c.addRoomTo(spare, sign)
	for _, it := range c.items {
		spare.add(it.want, sign)
	}
}

// take counts the node against its quotas, unless one is used up.
func (c *candidate) take(taken map[*Quota]int) bool {
	if slices.ContainsFunc(c.Quotas, func(q *Quota) bool { return taken[q] >= q.Most }) {
		return false
	}
	for _, q := range c.Quotas {
		taken[q]++
	}
	return true
}
