// Package request keeps the moves that have a PodMove before they start: those that operators ask for, and those that
// wait for their approval. It is pure, and tells its Host of every change.
package request

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Key is one strategy's look at one target.
type Key struct {
	Strategy decision.Strategy
	Target   cluster.Target
}

// Host is the Registry's way to the engine.
type Host interface {
	Report(decision.Progress)
	// Queue has a key evaluated soon, and Wake those that wait for a topic.
	Queue(Key)
	Wake(decision.Topic)
	// Planned reports whether a node has a plan under way.
	Planned(node string) bool
}

// entry is one PodMove that has not ended.
type entry struct {
	decision.PodMove
	// seen is when this process learnt of it.
	seen time.Time
	// key is the evaluation that stands behind it. It is zero while none has claimed it.
	key Key
	// last is its latest case, and told what its status was last set to.
	last decision.Case
	told news
	// shown is set once the watch has had it.
	shown bool
	// moving is set while a move follows it. ended is a request that the watch still shows as open.
	moving, ended bool
	// proposed is set when it counts against MaxProposals.
	proposed bool
}

// news is what makes two states of a waiting move the same. Their figures may differ.
type news struct {
	phase          decision.Phase
	check          decision.Check
	setting, until string
	stuck          bool
}

// Registry holds the open PodMoves.
type Registry struct {
	cluster *cluster.Cluster
	clock   clock.PassiveClock
	host    Host

	entries map[types.NamespacedName]*entry
	// byPod, byKey and byPlan index those that Reseat has made.
	byPod     map[types.UID]*entry
	byKey     map[Key]map[*entry]struct{}
	byPlan    map[string]map[*entry]struct{}
	proposals int
	// declined holds, by pod, the proposals that someone has deleted.
	declined map[types.UID][]decision.PodMove
	// listed is set once the PodMoves in the cluster are known.
	listed bool
	// adopted holds those of the moves that this process took over at its start, and whether each still goes on.
	adopted map[types.NamespacedName]bool
	serial  uint64
}

// NewRegistry returns one that knows no PodMove yet.
func NewRegistry(c *cluster.Cluster, clock clock.PassiveClock, host Host) *Registry {
	return &Registry{
		cluster: c, clock: clock, host: host, entries: map[types.NamespacedName]*entry{}, byPod: map[types.UID]*entry{},
		byKey: map[Key]map[*entry]struct{}{}, byPlan: map[string]map[*entry]struct{}{}, adopted: map[types.NamespacedName]bool{},
		declined: map[types.UID][]decision.PodMove{},
	}
}

func objectOf(c *decision.Case) types.NamespacedName {
	return types.NamespacedName{Namespace: c.Pod.Namespace, Name: c.PodMove}
}

// Adopt hears of the moves that were under way when this process began.
func (r *Registry) Adopt(cases []decision.Case) {
	for i := range cases {
		r.adopted[objectOf(&cases[i])] = true
	}
}

// Apply takes in what the watch shows.
func (r *Registry) Apply(change decision.PodMoveChange) {
	switch {
	case change.Put != nil:
		r.put(*change.Put)
	case change.Listed:
		r.listed = true
		r.host.Wake(slots)
	case r.entries[change.Gone] != nil:
		r.gone(r.entries[change.Gone])
	}
}

func (r *Registry) put(m decision.PodMove) {
	e := r.entries[m.NamespacedName]
	if e != nil && e.shown && e.UID != m.UID {
		r.gone(e)
		e = nil
	}
	if e == nil {
		r.add(m)
		return
	}
	if e.shown, e.UID = true, m.UID; e.Approved != m.Approved {
		e.Approved = m.Approved
		r.approvalChanged(e)
	}
}

func (r *Registry) add(m decision.PodMove) {
	moving, adopted := r.adopted[m.NamespacedName]
	e := &entry{PodMove: m, seen: r.clock.Now(), shown: true, moving: moving}
	pod, _ := r.podOf(e)
	stayed := pod != nil && pod.Live()
	switch {
	case slices.ContainsFunc(r.declined[m.PodUID], func(d decision.PodMove) bool { return d.NamespacedName == m.NamespacedName }):
		r.end(e, decision.PhaseWithdrawn, "it was declined") // a write that was under way has made it again
		return
	case !m.Requested && (!m.Inherited || adopted): // this process writes it, or has done with it
		return
	case m.Requested:
		e.key, r.entries[m.NamespacedName] = Key{decision.RequestedMove, requestTarget(m.NamespacedName)}, e
		if e.ended = adopted && !moving && !stayed; adopted || stayed || m.Phase.Waiting() {
			r.host.Queue(e.key)
			return
		}
	case m.Phase.Waiting() && r.byPod[m.PodUID] == nil:
		e.proposed = m.Approved || m.Plan != "" || m.Phase == decision.PhaseAwaitingApproval
		r.index(e)
		return
	case m.Phase.Waiting():
		r.end(e, decision.PhaseWithdrawn, "another PodMove already covers its pod")
		return
	}
	if m.Landed && !stayed {
		r.end(e, decision.PhaseSucceeded, "Reseat restarted after the replacement had a node, and did not see it become Ready")
	} else {
		r.end(e, decision.PhaseFailed, "Reseat restarted during the move, and does not know its outcome")
	}
}

func (r *Registry) gone(e *entry) {
	if e.proposed && e.Strategy != decision.RequestedDrain { // a drain is cancelled on its node
		r.decline(e)
	}
	r.remove(e)
	if e.key != (Key{}) {
		r.host.Queue(e.key)
	}
}

func (r *Registry) index(e *entry) {
	r.entries[e.NamespacedName], r.byPod[e.PodUID] = e, e
	join(r.byKey, e.key, e)
	if e.Plan != "" {
		join(r.byPlan, e.Plan, e)
	}
	if e.proposed {
		r.proposals++
	}
}

func (r *Registry) remove(e *entry) {
	if r.entries[e.NamespacedName] != e {
		return
	}
	if delete(r.entries, e.NamespacedName); e.Requested {
		return
	}
	delete(r.byPod, e.PodUID)
	leave(r.byKey, e.key, e)
	leave(r.byPlan, e.Plan, e)
	r.host.Wake(decision.PodMoveTopic(e.NamespacedName))
	if e.proposed {
		r.proposals--
		r.host.Wake(slots)
	}
}

func join[K comparable](index map[K]map[*entry]struct{}, key K, e *entry) {
	if index[key] == nil {
		index[key] = map[*entry]struct{}{}
	}
	index[key][e] = struct{}{}
}

func leave[K comparable](index map[K]map[*entry]struct{}, key K, e *entry) {
	if delete(index[key], e); len(index[key]) == 0 {
		delete(index, key)
	}
}

// NewName returns a name for a PodMove of the pod.
func (r *Registry) NewName(pod *cluster.Pod) string {
	const suffix = 8
	r.serial++
	digest := sha256.Sum256(fmt.Append(nil, pod.UID, " ", r.clock.Now().UnixNano(), r.serial))
	prefix := strings.TrimRight(pod.Name[:min(len(pod.Name), validation.DNS1123SubdomainMaxLength-suffix-1)], ".-")
	return prefix + "-" + hex.EncodeToString(digest[:suffix/2])
}

// entryOf returns a case's open PodMove, or nil.
func (r *Registry) entryOf(c *decision.Case) *entry {
	if c.Strategy == decision.RequestedMove {
		return r.entries[objectOf(c)]
	}
	if e := r.byPod[c.Pod.UID]; e != nil && e.Strategy == c.Strategy {
		return e
	}
	return nil
}

// Started hears that a move begins, and returns the name of the PodMove that it has waited as, if any.
func (r *Registry) Started(c *decision.Case) string {
	e := r.entryOf(c)
	if e == nil {
		return ""
	}
	e.moving, e.last, e.told = true, *c, news{}
	return e.Name
}

// Moved passes on a move's progress. stays is set when it has ended with its pod in place, so that a PodMove waits again.
// A move that has not waited gets its PodMove only once the pod is touched, or each refused eviction would leave one.
func (r *Registry) Moved(p decision.Progress, stays, untouched bool) {
	object := objectOf(&p.Case)
	if r.adopted[object] && p.Phase.Ended() {
		r.adopted[object] = false
	}
	e := r.followed(&p.Case)
	switch {
	case e == nil && r.declinedAs(p.Strategy, p.Pod) == p.PodMove:
	case e == nil && p.Strategy == decision.RequestedMove && (r.listed || stays): // its request was deleted, or will wait again
	case e == nil && !untouched:
		p.Object = object
	case e == nil:
	case stays:
		e.moving, e.last = false, p.Case
		r.host.Report(p)
		r.tell(e, decision.Progress{Phase: decision.PhasePending, Message: p.Message})
		return
	default:
		if p.Object, p.Request, p.Plan = object, e.request(), e.Plan; p.Phase.Ended() {
			r.close(e)
		}
	}
	r.host.Report(p)
}

// followed returns the open PodMove that a move has started from, or nil. Another may have taken its name since.
func (r *Registry) followed(c *decision.Case) *entry {
	if e := r.entries[objectOf(c)]; e != nil && e.moving && e.Pod == c.Pod.Name {
		return e
	}
	return nil
}

func (e *entry) request() types.UID {
	if e.Requested {
		return e.UID
	}
	return ""
}

// tell sets a PodMove's status, if that is news.
func (r *Registry) tell(e *entry, p decision.Progress) {
	told := news{phase: p.Phase}
	if refusal := p.Refusal; refusal != nil {
		told.stuck = refusal.Stuck
		told.check, told.setting, told.until, p.Message = refusal.Check, refusal.Setting, refusal.Until, cmp.Or(p.Message, refusal.Reason)
	}
	if told == e.told {
		return
	}
	e.told = told
	p.Case, p.Object, p.Request, p.Plan, p.At = e.last, e.NamespacedName, e.request(), e.Plan, r.clock.Now()
	r.host.Report(p)
}

func (r *Registry) end(e *entry, phase decision.Phase, message string) {
	r.tell(e, decision.Progress{Phase: phase, Message: message})
	r.close(e)
}

// close keeps a request until the watch shows it ended, so that an older version cannot start it again.
func (r *Registry) close(e *entry) {
	if e.ended, e.moving = true, false; !e.Requested {
		r.remove(e)
	}
}
