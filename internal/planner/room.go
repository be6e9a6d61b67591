package planner

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
)

// RoomGoal asks for the fewest moves off one node that let a Pending pod fit there.
type RoomGoal struct {
	MaxMoves int
	// Nodes lists those that the room may be made on, and that may take the moved pods.
	Nodes []*cluster.NodeInfo
	// MayMove is the strategy's own scope.
	MayMove func(*cluster.Pod) bool
	// Stuck reports whether a node has a pod that should have gone long ago. Its room cannot be counted on.
	Stuck func(*cluster.NodeInfo) bool
}

// Room is the answer for one Pending pod.
type Room struct {
	// Drain is the moves. Where the judge refuses all that would do, it is the fewest of those, so that the guard can say why.
	Drain *decision.Drain
	// Found is set when the judge has accepted it.
	Found bool
	// Reason is why there is no Drain. Needless is set when that is because the pod should get a node without one.
	Reason   string
	Needless bool
	// Waits holds what the pods that were passed over wait for.
	Waits []decision.Wait
}

// roomEffort ends a search with the best that it has.
const roomEffort = 100 * Slice

// MakeRoom finds the moves. While done is false, call it again. goal is asked once.
//
// Every moved pod gets a node, none has a higher priority than the Pending one, and no other Pending pod would take the room first.
func (p *Planner) MakeRoom(pending *cluster.Pod, goal func() RoomGoal) (room Room, done bool) {
	s := p.rooms[pending.UID]
	if s == nil {
		if p.searching = p.placer.Work >= p.limit && p.begun(); p.searching {
			return Room{}, false
		}
		if p.begin(); p.rooms == nil {
			p.rooms = map[types.UID]*roomSearch{}
		}
		s = p.newRoomSearch(pending, goal())
		p.rooms[pending.UID] = s
	}
	if s.layout != nil {
		if !p.run(s) {
			return Room{}, false
		}
		*s = roomSearch{Room: s.answer()} // the sums of every node, for each of many Pending pods, would be large
	}
	if room = s.Room; room.Drain == nil {
		return room, true
	}
	if room.Drain = p.current(room.Drain, pending); room.Drain == nil {
		delete(p.rooms, pending.UID)
		p.searching = true
	}
	return room, room.Drain != nil
}

// current returns a drain with its pods as the model has them now, which a what-if needs. It is nil if one has left.
func (p *Planner) current(planned *decision.Drain, pending *cluster.Pod) *decision.Drain {
	drain := *planned
	drain.For, drain.Pods = pending, nil
	for _, pod := range planned.Pods {
		if pod = p.placer.Cluster.Current(pod); pod == nil || !pod.Movable() {
			return nil
		}
		drain.Pods = append(drain.Pods, pod)
	}
	return &drain
}

// FitsAlready reports whether a Pending pod will fit a node once the pods that are leaving it have gone.
func (p *Planner) FitsAlready(pending *cluster.Pod, node *cluster.NodeInfo) bool {
	return p.placer.FitsWithout(pending, node, nil)
}

// roomSearch goes through the nodes, by the fewest moves that their sums allow.
type roomSearch struct {
	*layout
	RoomGoal
	pending *cluster.Pod
	want    amounts
	hosts   []host
	// gaps holds the room of each node that no other has more of in every dimension.
	gaps   []amounts
	effort int

	// found has passed the judge. refused has not, although the sums have room for its pods, and for stranded they have none.
	found, refused, stranded *decision.Drain
	Room
}

// host is a node that the room might be made on.
type host struct {
	name     string
	fewest   int
	shortage float64
}

func (p *Planner) newRoomSearch(pending *cluster.Pod, goal RoomGoal) *roomSearch {
	s := &roomSearch{layout: p.newLayout(dimensionsOf(p.placer.Cluster, pending.Requests.Extended)), RoomGoal: goal, pending: pending}
	s.want = s.of(&pending.Requests)
	switch unknown := p.placer.PreFilterPending(pending).Unknown; {
	case p.placer.OtherScheduler(pending.Template):
		s.Reason = fmt.Sprintf("its scheduler %s is not one that Reseat can predict (`scheduler.names`)", pending.Scheduler)
	case unknown != "":
		s.Reason = "its placement cannot be predicted: " + unknown
	default:
		s.findHosts()
	}
	return s
}

func (s *roomSearch) findHosts() {
	for _, node := range s.placer.Cluster.Nodes() {
		if s.placer.Work++; s.suits(node) && slices.Max(s.shortage(node)) <= 0 && s.placer.FitsWithout(s.pending, node, nil) {
			s.Reason, s.Needless = fmt.Sprintf("it needs no move: it fits node %s, once any pods that are leaving it have gone", node.Name), true
			return
		}
	}
	couldRun, fewest := false, never
	for _, node := range s.Nodes {
		b := s.binFor(node, nil)
		if b.open = true; !slices.ContainsFunc(s.gaps, func(gap amounts) bool { return gap.covers(b.free) }) {
			s.gaps = append(slices.DeleteFunc(s.gaps, b.free.covers), slices.Clone(b.free))
		}
		if s.placer.Work += len(node.Pods); !s.suits(node) {
			continue
		}
		shortage := s.shortage(node)
		next := host{node.Name, max(1, s.fewestMoves(s.movable(node), shortage)), shortage.shareOf(b.size)}
		if couldRun, fewest = true, min(fewest, next.fewest); next.fewest <= s.MaxMoves {
			s.hosts = append(s.hosts, next)
		}
	}
	slices.SortFunc(s.hosts, func(a, b host) int {
		return cmp.Or(cmp.Compare(a.fewest, b.fewest), cmp.Compare(a.shortage, b.shortage), cmp.Compare(a.name, b.name))
	})
	switch {
	case !couldRun && slices.ContainsFunc(s.Nodes, func(node *cluster.NodeInfo) bool { return s.pending.CouldRun(node.Node) && s.Stuck(node) }):
		s.Reason = "each node that could run it has a pod that is stuck in Terminating"
	case !couldRun:
		s.Reason = "no available node could run it, even if it were empty"
	case fewest != never && fewest > s.MaxMoves:
		s.Reason = fmt.Sprintf("it needs at least %d moves, and `maxMoves` is %d", fewest, s.MaxMoves)
	}
}

// suits reports whether the node could run the pod if it were empty. A DaemonSet's pod has one node.
func (s *roomSearch) suits(node *cluster.NodeInfo) bool {
	return (!s.pending.NodeBound() || s.pending.Detail.Nominated == node.Name) && s.pending.CouldRun(node.Node) && !s.Stuck(node)
}

// shortage is what the node lacks for the pod, once the pods that are leaving have gone.
func (s *roomSearch) shortage(node *cluster.NodeInfo) amounts {
	shortage := make(amounts, len(s.want))
	for i, name := range s.dimensions {
		if s.want[i] > 0 {
			shortage[i] = s.want[i] + node.Load.Get(name) - node.Allocatable.Get(name)
		}
	}
	return shortage
}

// movable leaves out the Pending pod's own replicas: it would only swap one for another.
func (s *roomSearch) movable(node *cluster.NodeInfo) []*cluster.Pod {
	return slices.DeleteFunc(slices.Clone(node.Pods), func(pod *cluster.Pod) bool {
		return !pod.Movable() || pod.NodeBound() || pod.Priority > s.pending.Priority || pod.Workload == s.pending.Workload || !s.MayMove(pod)
	})
}

func (*roomSearch) pause() {}

func (s *roomSearch) step() bool {
	if len(s.hosts) == 0 || s.effort > roomEffort || (s.found != nil && len(s.found.Pods) <= s.hosts[0].fewest) {
		return false
	}
	began := s.placer.Work
	if node := s.placer.Cluster.Node(s.hosts[0].name); node != nil {
		s.tryHost(node)
	}
	s.hosts, s.effort = s.hosts[1:], s.effort+s.placer.Work-began
	return true
}

func (s *roomSearch) tryHost(node *cluster.NodeInfo) {
	most := s.MaxMoves
	if s.found != nil {
		most = len(s.found.Pods) - 1
	}
	all := s.movable(node)
	s.placer.Work += len(all) * (1 + len(s.gaps)/sumsPerTest)
	free := slices.DeleteFunc(slices.Clone(all), func(pod *cluster.Pod) bool {
		want := s.of(&pod.Requests)
		return !slices.ContainsFunc(s.gaps, func(gap amounts) bool { return gap.covers(want) })
	})
	if s.enough(node, free, most) {
		allowed := slices.DeleteFunc(slices.Clone(free), func(pod *cluster.Pod) bool { return s.held(node, pod) })
		for pods := range s.subsets(node, allowed, most) {
			if drain := s.tryMoves(node, pods); drain != nil {
				s.found = drain
				return
			}
		}
		if s.found == nil && s.refused == nil {
			s.refused = s.unjudged(node, free)
		}
	}
	if cmp.Or(s.found, s.refused, s.stranded) == nil {
		s.stranded = s.unjudged(node, all)
	}
}

// unjudged returns the fewest of the pods that would have to leave, wherever they would go, or nil.
func (s *roomSearch) unjudged(node *cluster.NodeInfo, among []*cluster.Pod) *decision.Drain {
	for pods := range s.subsets(node, among, s.MaxMoves) {
		if !s.taken(node, pods) {
			return &decision.Drain{Node: node.Name, Pods: pods, For: s.pending}
		}
	}
	return nil
}

// held reports whether the judge keeps a pod where it is, or has no node for it even if it moves alone.
func (s *roomSearch) held(node *cluster.NodeInfo, pod *cluster.Pod) bool {
	s.placer.Work += ratingEffort
	if refusal := s.judge.Holds(&decision.Drain{Node: node.Name, Pods: []*cluster.Pod{pod}, For: s.pending}); refusal != nil {
		s.Waits = append(s.Waits, refusal.Wait)
		return true
	}
	return s.destinations(node, []*cluster.Pod{pod}) == nil
}

func (s *roomSearch) tryMoves(node *cluster.NodeInfo, pods []*cluster.Pod) *decision.Drain {
	drain := &decision.Drain{Node: node.Name, Pods: pods, For: s.pending, Destinations: s.destinations(node, pods)}
	if drain.Destinations == nil || s.taken(node, pods) {
		return nil
	}
	if refusal := s.judge.Misplaces(drain); refusal != nil {
		s.Waits = append(s.Waits, refusal.Wait)
		return nil
	}
	return drain
}

// destinations is nil unless every pod gets a node.
func (s *roomSearch) destinations(node *cluster.NodeInfo, pods []*cluster.Pod) map[types.UID]string {
	whatIf := s.placer.Cluster.WhatIf()
	defer whatIf.Undo()
	whatIf.Close(node, cluster.MakingRoomTaint, false)
	from := s.byName[node.Name]
	from.going = true
	var items []*item
	defer func() {
		for _, it := range items {
			s.unassign(it)
		}
		from.going = false
	}()
	for _, pod := range pods {
		if items = append(items, s.newItem(pod, from)); s.place(items[len(items)-1]) != placed {
			return nil
		}
	}
	return destinationsOf(items)
}

// taken reports whether another Pending pod would get the room: one that is ahead in the queue, or that fits a move earlier.
func (s *roomSearch) taken(node *cluster.NodeInfo, pods []*cluster.Pod) bool {
	whatIf := s.placer.Cluster.WhatIf()
	defer whatIf.Undo()
	// One that fits already is kept off the node by something that Reseat cannot see, or is about to be placed.
	rivals := slices.DeleteFunc(s.placer.Pending(), func(rival *cluster.Pod) bool {
		return rival.Workload == s.pending.Workload || s.placer.Fits(rival, node)
	})
	placement.Vacate(whatIf, node, pods[:len(pods)-1])
	rivals = slices.DeleteFunc(rivals, func(rival *cluster.Pod) bool {
		return placement.QueueOrder(rival, s.pending) > 0 && !s.placer.Fits(rival, node)
	})
	placement.Vacate(whatIf, node, pods)
	for _, rival := range rivals {
		if !s.placer.Fits(rival, node) {
			continue
		}
		if whatIf.Reserve(rival, node.Name); !s.placer.Fits(s.pending, node) {
			s.Reason = cmp.Or(s.Reason, fmt.Sprintf("pod %s, which is Pending too, would take the room on node %s first", rival.Key(), node.Name))
			return true
		}
	}
	return false
}

func (s *roomSearch) answer() Room {
	room := s.Room
	room.Found = s.found != nil
	if room.Drain = cmp.Or(s.found, s.refused); room.Drain == nil && room.Reason == "" {
		room.Drain = s.stranded
	}
	switch {
	case room.Drain != nil:
		room.Reason = ""
	case room.Reason == "":
		room.Reason = fmt.Sprintf("no node would fit it even after %s: a scheduling rule is in the way, or pods that may not move (DaemonSet pods, higher priorities, or pods outside the strategy's scope)",
			decision.Count(s.MaxMoves, "move"))
	}
	return room
}
