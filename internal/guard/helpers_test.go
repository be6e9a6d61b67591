package guard

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/forecast"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

var (
	now     = fixture.Now()
	web     = cluster.Ref{Kind: cluster.KindDeployment, Namespace: fixture.Namespace, Name: "web"}
	waiver  = fixture.Annotated(cluster.AnnotationEvict, "true")
	unready = fixture.Phase(corev1.PodRunning)
	daemon  = fixture.Owner("DaemonSet", "web")
)

// row is one case of a check's table. Unless it says otherwise, nodes a, b and c hold Deployment web
// as "a a b", and RemoveDuplicates proposes a required move of web-0.
type row struct {
	name string

	// pods changes all of web's pods.
	pods fixture.PodOption
	// app replaces web, and objects are applied on top.
	app, objects fixture.Objects
	// policy and strategy are entries of fixture.Policy. evictor is the DefaultEvictor's args.
	policy, strategy, evictor string
	moves                     fakeMoves
	kind                      decision.Kind
	// plan proposes to empty node a instead.
	plan bool
	// given has the last word before the verdict.
	given func(*env)

	// want is a phrase of the only refusal's reason. Without it, the row must pass.
	want string
	// check is set where the refusal has another name than the table's.
	check decision.Check
	never bool
	// until, topic and line are what the refusal waits for. Each is compared only if set.
	until       time.Time
	topic, line decision.Topic
}

// run judges each row by one check alone.
func run(t *testing.T, k check, name decision.Check, rows []row) {
	t.Helper()
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			e := r.build()
			got := judge(e.State, Candidate{Proposal: e.proposal, Strategy: e.strategy, Explain: true}, []check{k}).Refusals
			if r.want == "" {
				if len(got) > 0 {
					t.Fatalf("refused: %+v", got)
				}
				return
			}
			if len(got) != 1 {
				t.Fatalf("got %+v, want one refusal with %q", got, r.want)
			}
			if r.check == "" {
				r.check = name
			}
			r.compare(t, got[0])
			if !slices.ContainsFunc(e.explain().Refusals, func(other decision.Refusal) bool { return other.Reason == got[0].Reason }) {
				t.Error("Explain lacks this refusal: is the check in the list?")
			}
		})
	}
}

func (r *row) compare(t *testing.T, got decision.Refusal) {
	t.Helper()
	if got.Check != r.check || !strings.Contains(got.Reason, r.want) {
		t.Errorf("got %s: %q, want %s: %q", got.Check, got.Reason, r.check, r.want)
	}
	if got.Never != r.never {
		t.Errorf("Never = %t, want %t", got.Never, r.never)
	}
	if !r.until.IsZero() && !got.Wait.Time.Equal(r.until) {
		t.Errorf("waits until %s, want %s", got.Wait.Time, r.until)
	}
	if r.topic != (decision.Topic{}) && !slices.Contains(got.Wait.Topics, r.topic) {
		t.Errorf("waits for %v, want %v among them", got.Wait.Topics, r.topic)
	}
	if r.line != (decision.Topic{}) && got.Wait.Line != r.line {
		t.Errorf("waits in line %v, want %v", got.Wait.Line, r.line)
	}
}

// env is a State and the proposal to judge in it.
type env struct {
	*State
	ledger   *ledger.Ledger
	strategy *policy.Strategy
	proposal decision.Proposal
}

func (r *row) build() *env {
	app, entries := r.app, []string{"RemoveDuplicates", r.policy}
	if r.pods != nil {
		app = fixture.App("web", "a a b", r.pods)
	} else if app == nil {
		app = fixture.App("web", "a a b")
	}
	if r.strategy != "" {
		entries[0] = r.strategy
	}
	if r.evictor != "" {
		entries = append(entries, "DefaultEvictor "+r.evictor)
	}
	c, p, l := fixture.Cluster(fixture.Nodes("a b c"), app, r.objects), fixture.Policy(entries...), ledger.New(5*time.Minute)
	l.Configure(p.Safety, now.Add(-24*time.Hour))
	scene := func(*policy.Strategy) *strategies.Scene {
		return &strategies.Scene{Cluster: c, Now: now, Nodes: p.NodeSelector, After: func(cluster.Event, *cluster.Node, *cluster.Taint) time.Duration { return 0 }}
	}
	e := &env{
		State:  &State{Cluster: c, Policy: p, Ledger: l, Moves: r.moves, Forecaster: forecast.New(c, p, scene), Now: now},
		ledger: l, strategy: p.Strategies[0],
	}
	e.proposal = decision.Proposal{Kind: decision.RequiredMove, Pod: e.pod("web-0")}
	if r.kind != "" {
		e.proposal.Kind = r.kind
	}
	if r.plan {
		pods := slices.DeleteFunc(slices.Clone(c.PodsOn("a")), func(pod *cluster.Pod) bool { return pod.NodeBound() })
		slices.SortFunc(pods, func(a, b *cluster.Pod) int { return a.Ref().Compare(b.Ref()) })
		e.proposal = decision.Proposal{Kind: decision.OptionalMove, Drain: &decision.Drain{Node: "a", Pods: pods}}
	}
	if r.given != nil {
		r.given(e)
	}
	return e
}

func (e *env) pod(name string) *cluster.Pod { return e.Cluster.Pod(fixture.Namespace, name) }
func (e *env) judge() decision.Verdict      { return Judge(e.State, e.strategy, e.proposal) }
func (e *env) explain() decision.Verdict    { return Explain(e.State, e.strategy, e.proposal) }

// spent records an optional move of a pod for each of the times ago, oldest first.
func spent(pod string, ago ...time.Duration) func(*env) {
	return func(e *env) {
		for _, d := range ago {
			e.ledger.Spend(&decision.Case{Proposal: decision.Proposal{Kind: decision.OptionalMove, Pod: e.pod(pod)}, Strategy: e.strategy.ID}, now.Add(-d))
		}
	}
}

// replica is one of web's pods, to add or to replace one.
func replica(name, node string, options ...fixture.PodOption) *corev1.Pod {
	own := []fixture.PodOption{fixture.Label("app", "web"), fixture.Owner("ReplicaSet", "web-v1"), fixture.Label("pod-template-hash", "v1")}
	return fixture.Pod(name, node, append(own, options...)...)
}

type fakeMoves struct {
	inFlight, expected, overdue int
	consolidating               string
	cannotTaint                 bool
	surgeForbiddenUntil         time.Time
}

func (m fakeMoves) InFlight() int                     { return m.inFlight }
func (m fakeMoves) Unreplaced(cluster.Ref) (int, int) { return m.expected, m.overdue }
func (m fakeMoves) Consolidating() (string, int) {
	return m.consolidating, min(1, len(m.consolidating))
}
func (m fakeMoves) Planned(node string) (bool, bool) { return node == m.consolidating, false }
func (m fakeMoves) CanTaint() bool                   { return !m.cannotTaint }
func (m fakeMoves) SurgeForbiddenUntil() time.Time   { return m.surgeForbiddenUntil }
func (m fakeMoves) SteeringSuspended() bool          { return false }
