package engine

import (
	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/guard"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/request"
	"github.com/reseat/reseat/strategies"
	"github.com/reseat/reseat/triggers"
)

// PodMoveChanged takes in what the watch shows of the PodMoves.
func (e *Engine) PodMoveChanged(change decision.PodMoveChange) {
	if e.requests.Apply(change); change.Listed || change.Unavailable {
		e.options.AwaitsPodMoves = false
		e.queueRequests()
	}
	if change.Listed {
		e.awaitClaims()
		for _, s := range e.policy.Strategies { // their keys may have been parked before the list came
			if e.requests.UnclaimedBy(s.ID) {
				requestHost{e}.Queue(request.Key{Strategy: s.ID})
			}
		}
	}
	if change.Put == nil { // a surge may have lost its request
		e.moves.Review()
	}
	e.Notice(nil)
}

func (e *Engine) queueRequests() {
	for _, s := range []*policy.Strategy{e.requestedMoves, e.requestedDrains} {
		for _, target := range s.Targets(e.sceneOf(s)) {
			requestHost{e}.Queue(request.Key{Strategy: s.ID, Target: target})
		}
	}
}

func (e *Engine) noticeForDrains(change cluster.Change) {
	if node := (request.Drains{}).Concerns(e.cluster, change); node != "" {
		requestHost{e}.Queue(request.Key{Strategy: decision.RequestedDrain, Target: cluster.NodeTarget(node)})
	}
}

// sceneOf gives all the profiles' forms of a requested strategy one scene.
func (e *Engine) sceneOf(s *policy.Strategy) *strategies.Scene {
	if s.ID.OnRequest() {
		s = e.strategy(s.ID)
	}
	return e.dispatcher.Scene(s)
}

// governing returns the strategy with the settings that hold for a proposal, and any protection of a further profile that holds it.
func (e *Engine) governing(s *policy.Strategy, p *decision.Proposal) (*policy.Strategy, *decision.Refusal) {
	if !s.ID.OnRequest() {
		return s, nil
	}
	forms := e.policy.ForRequest(s, e.cluster, p.Pod)
	for _, form := range forms[1:] {
		if refusals := guard.Protections(e.state(), form, *p); len(refusals) > 0 {
			return forms[0], &refusals[0]
		}
	}
	return forms[0], nil
}

func requestKey(key triggers.Key) request.Key {
	return request.Key{Strategy: key.Strategy.ID, Target: key.Target}
}

// requestHost is the engine as the registry of PodMoves sees it.
type requestHost struct{ *Engine }

// Report implements request.Host, as the methods below do.
func (h requestHost) Report(p decision.Progress) { h.observer.Progressed(p) }

func (h requestHost) Wake(topic decision.Topic) { h.dispatcher.Wake(topic) }

func (h requestHost) Queue(key request.Key) {
	if s := h.strategy(key.Strategy); s != nil && h.options.Runs(s) && (s != h.requestedDrains || !h.options.AwaitsPodMoves) {
		h.dispatcher.Queue(triggers.Key{Strategy: s, Target: key.Target}, cluster.Requested)
	}
}

func (h requestHost) Planned(node string) bool {
	planned, _ := h.moves.Planned(node)
	return planned
}
