// Package guard decides whether a proposal is carried out: one ordered list of
// checks from proposal to verdict, and the ledger that they read. A check that
// cannot decide refuses.
package guard

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

// podChecks is in the order in which checks run: first those whose answer lasts
// longest, so that the log gives the lasting cause, and placement, the dearest, last.
var podChecks = []func(*inquiry){
	(*inquiry).protections,
	(*inquiry).ripeness,
	(*inquiry).pause,
	(*inquiry).brake,
	(*inquiry).windows,
	(*inquiry).backoff,
	(*inquiry).retry,
	(*inquiry).caps,
	(*inquiry).churn,
	(*inquiry).rollout,
	(*inquiry).availability,
	(*inquiry).inFlight,
	(*inquiry).rate,
	(*inquiry).placement,
}

// Progress is what the guard needs to know of the evictions under way.
type Progress interface {
	// InFlight counts the evictions whose replacement has no node yet.
	InFlight() int
	// Unreplaced counts a workload's evictions whose replacement does not exist yet.
	Unreplaced(cluster.Ref) int
	// Consolidating names a node whose consolidation has not ended, if there is one.
	Consolidating() string
	// CanTaint is false once Reseat has learnt that it may not patch nodes.
	CanTaint() bool
}

// Guard judges proposals under one policy.
type Guard struct {
	Cluster  *cluster.Cluster
	Policy   *policy.Policy
	Ledger   *Ledger
	Progress Progress
	// Scene returns a strategy's view of the cluster, and with it the time.
	Scene func(*policy.Strategy) *strategies.Scene
	// Self is Reseat's own pod.
	Self types.NamespacedName
	// Paused is the pause annotation.
	Paused bool

	placer placement.Placer
	counts counts
}

// inquiry is one proposal on its way through the checks.
type inquiry struct {
	*Guard
	decision.Proposal
	strategy *policy.Strategy
	now      time.Time
	// thorough asks for every refusal, not only the first.
	thorough bool
	verdict  decision.Verdict
}

// Judge returns the verdict, with the first refusal. It spends nothing.
func (g *Guard) Judge(s *policy.Strategy, proposal decision.Proposal) decision.Verdict {
	return g.inquire(s, proposal, false).judge()
}

// Explain returns the verdict with every refusal, and the nodes that were ruled out.
func (g *Guard) Explain(s *policy.Strategy, proposal decision.Proposal) decision.Verdict {
	return g.inquire(s, proposal, true).judge()
}

// Protections returns what would protect a pod from a proposal of the given kind.
func (g *Guard) Protections(s *policy.Strategy, pod *cluster.Pod, kind decision.Kind) []decision.Refusal {
	q := g.inquire(s, decision.Proposal{Kind: kind, Pod: pod}, true)
	q.protections()
	return q.verdict.Refusals
}

// Effort is a running count of the nodes that predictions have tested.
func (g *Guard) Effort() int { return g.placer.Work }

func (g *Guard) inquire(s *policy.Strategy, proposal decision.Proposal, thorough bool) *inquiry {
	g.placer.Cluster, g.placer.Config = g.Cluster, placement.Config(g.Policy.Scheduler)
	return &inquiry{Guard: g, Proposal: proposal, strategy: s, now: g.Scene(s).Now, thorough: thorough}
}

func (q *inquiry) judge() decision.Verdict {
	if q.Drain != nil {
		q.drain()
	} else {
		q.run(podChecks...)
	}
	return q.verdict
}

func (q *inquiry) run(checks ...func(*inquiry)) {
	for _, check := range checks {
		if q.decided() {
			return
		}
		check(q)
	}
}

func (q *inquiry) decided() bool { return len(q.verdict.Refusals) > 0 && !q.thorough }

func (q *inquiry) refuse(refusal decision.Refusal) {
	if q.decided() {
		return
	}
	if q.Pod != nil { // whatever else it waits for, a change to the pod may change the answer
		refusal.Wait.Topics = append(refusal.Wait.Topics, decision.Topic(q.Pod.Ref()))
	}
	q.verdict.Refusals = append(q.verdict.Refusals, refusal)
}

func on(topics ...decision.Topic) decision.Wait { return decision.Wait{Topics: topics} }

// anyOf is the topic for every object of a kind in a namespace.
func anyOf(kind cluster.Kind, namespace string) decision.Topic {
	return decision.Topic{Kind: kind, Namespace: namespace}
}

// Limit is the line of the keys that a check's shared limit holds.
func Limit(check decision.Check) decision.Topic {
	return decision.Topic{Kind: decision.TopicLimit, Name: string(check)}
}

func clockTime(t time.Time) string { return t.UTC().Format(time.RFC3339) }
