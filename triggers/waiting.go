package triggers

import (
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/timers"
)

// parked is a key that waits. The first thing to wake it takes it off every list.
type parked struct {
	key          Key
	event        cluster.Event
	waitingSince time.Time
	wakeAt       time.Time
	topics       []decision.Topic
	lines        []decision.Topic
	rooms        []*cluster.Template
	shifts       []decision.ShiftTest
}

func (p *parked) woken(now time.Time) *cause {
	return &cause{event: p.event, due: now, waitingSince: p.waitingSince}
}

// line is the keys that wait for one shared limit. While it is open they are
// released one by one; the first to find the limit reached again closes it.
type line struct {
	// keys is ordered by how long each has waited.
	keys timers.Heap[*parked]
}

// room is the keys that wait for a node to fit one template.
type room struct {
	template *cluster.Template
	keys     []*parked
}

type waiting struct {
	parked  map[Key]*parked
	times   timers.Heap[*parked]
	byTopic map[decision.Topic][]*parked

	lines      map[decision.Topic]*line
	lineTimes  timers.Heap[decision.Topic]
	open       []decision.Topic
	lastTicket time.Time

	// rooms is in the order in which templates began to wait.
	rooms      []*room
	byTemplate map[*cluster.Template]*room
}

func newWaiting() waiting {
	return waiting{
		parked:     map[Key]*parked{},
		byTopic:    map[decision.Topic][]*parked{},
		lines:      map[decision.Topic]*line{},
		byTemplate: map[*cluster.Template]*room{},
	}
}

// ticket is the time, made unique so that no two keys share a place in line.
func (w *waiting) ticket(now time.Time) time.Time {
	if !now.After(w.lastTicket) {
		now = w.lastTicket.Add(1)
	}
	w.lastTicket = now
	return now
}

func (w *waiting) park(p *parked, waits []decision.Wait) {
	w.parked[p.key] = p
	for _, wait := range waits {
		if wait.Line != (decision.Topic{}) {
			w.joinLine(p, wait)
		} else {
			p.wakeAt = timers.Earliest(p.wakeAt, wait.Time)
		}
		narrow := wait.Narrow()
		if narrow {
			p.shifts = append(p.shifts, wait.Shifts...)
		}
		for _, topic := range wait.Topics {
			if narrow && topic.Kind == decision.TopicScores {
				topic = narrowScores
			}
			// The key is last in every list that it has just joined.
			if keys := w.byTopic[topic]; len(keys) == 0 || keys[len(keys)-1] != p {
				w.byTopic[topic], p.topics = append(keys, p), append(p.topics, topic)
			}
		}
		if t := wait.Room; t != nil && !slices.Contains(p.rooms, t) {
			r := w.byTemplate[t]
			if r == nil {
				r = &room{template: t}
				w.byTemplate[t], w.rooms = r, append(w.rooms, r)
			}
			r.keys, p.rooms = append(r.keys, p), append(p.rooms, t)
		}
	}
	w.times.Set(p, p.wakeAt)
}

func (w *waiting) joinLine(p *parked, wait decision.Wait) {
	if w.lines[wait.Line] == nil {
		w.lines[wait.Line] = &line{}
	}
	if !slices.Contains(p.lines, wait.Line) {
		p.lines = append(p.lines, wait.Line)
		w.lines[wait.Line].keys.Set(p, p.waitingSince)
	}
	w.open = remove(w.open, wait.Line)
	w.lineTimes.Set(wait.Line, wait.Time)
}

func (w *waiting) unpark(key Key) *parked {
	p := w.parked[key]
	if p == nil {
		return nil
	}
	delete(w.parked, key)
	w.times.Stop(p)
	for _, topic := range p.topics {
		if w.byTopic[topic] = remove(w.byTopic[topic], p); len(w.byTopic[topic]) == 0 {
			delete(w.byTopic, topic)
		}
	}
	for _, topic := range p.lines {
		l := w.lines[topic]
		if l.keys.Stop(p); l.keys.Len() == 0 {
			delete(w.lines, topic)
			w.lineTimes.Stop(topic)
			w.open = remove(w.open, topic)
		}
	}
	for _, t := range p.rooms {
		r := w.byTemplate[t]
		if r.keys = remove(r.keys, p); len(r.keys) == 0 {
			delete(w.byTemplate, t)
			w.rooms = remove(w.rooms, r)
		}
	}
	return p
}

// takeTopic returns the keys that wait for a topic. The caller unparks them.
func (w *waiting) takeTopic(topic decision.Topic) []*parked {
	keys := w.byTopic[topic]
	delete(w.byTopic, topic)
	return keys
}

func (w *waiting) openLine(topic decision.Topic) {
	if w.lines[topic] != nil && !slices.Contains(w.open, topic) {
		w.open = append(w.open, topic)
	}
}

func (w *waiting) nextInLine() *parked {
	if len(w.open) == 0 {
		return nil
	}
	return w.lines[w.open[0]].keys.First()
}

func remove[T comparable](items []T, item T) []T {
	if i := slices.Index(items, item); i >= 0 {
		return slices.Delete(items, i, i+1)
	}
	return items
}
