package telemetry

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/evict"
	"github.com/reseat/reseat/internal/trim"
)

var (
	strategy = decision.Strategy{Profile: "p", Name: "S"}
	noon     = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
)

func podCase(dryRun bool) decision.Case {
	pod := trim.Pod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "web"}, Spec: corev1.PodSpec{NodeName: "n1"}})
	return decision.Case{Proposal: decision.Proposal{Pod: pod, Reason: "old"}, Strategy: strategy, Trigger: cluster.PodChanged, DryRun: dryRun}
}

func holdOf(c decision.Case, refusal decision.Refusal) decision.Hold {
	return decision.Hold{Target: cluster.NodeTarget("n1"), Cases: []decision.HeldCase{{Case: c, Refusal: refusal}}}
}

func scrape(m *Metrics) string {
	page := httptest.NewRecorder()
	m.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

func TestLogLines(t *testing.T) {
	const pod = `"pod":"ns/web","node":"n1","workload":"ns/Pod/web","profile":"p","strategy":"S","trigger":"PodChanged"`
	log, out := newLogger(t, "json", 3)
	r := NewReporter(log, NewMetrics("test"), nil)
	workload := cluster.Ref{Kind: cluster.KindDeployment, Namespace: "ns", Name: "web"}

	r.Evaluated(decision.Evaluation{Trigger: cluster.NodeReady, Target: "Node/n1", Strategies: []string{"S"}, Examined: 3, Evicted: 1})
	r.Evicted(decision.Eviction{Case: podCase(true), Verdict: decision.Verdict{Prediction: decision.Prediction{Destination: "n2"}, Downtime: true}, Latency: 250 * time.Millisecond})
	r.Held(holdOf(podCase(false), decision.Refusal{Check: decision.CheckWindow, Reason: "closed", Setting: "safety.windows", Wait: decision.Wait{Time: noon}}))
	r.Held(holdOf(podCase(false), decision.Refusal{Check: decision.CheckProtection, Routine: true}))
	r.Held(holdOf(decision.Case{Proposal: decision.Proposal{Drain: &decision.Drain{Node: "n1"}}}, decision.Refusal{Check: decision.CheckBudget, Until: "the PDB allows it"}))
	r.EvictionFailed(podCase(false), decision.Reply{Result: decision.Throttled, Message: "busy", RetryAfter: time.Second})
	r.Replaced(decision.Outcome{Strategy: strategy, Workload: workload, Pod: "ns/web", Node: "n2", Helped: true, Ready: true, UnreadyFor: 2 * time.Second})
	r.BackedOff(decision.Backoff{Strategy: strategy, Workload: workload, Reason: "futile", Until: noon})
	r.BackedOff(decision.Backoff{Strategy: strategy, Reason: "futile", Until: noon})
	r.Consolidating(decision.Consolidation{Strategy: strategy, Node: "n1", Step: decision.ConsolidationEmptied})
	pending := podCase(false).Pod
	r.Consolidating(decision.Consolidation{Strategy: strategy, Node: "n1", For: pending, Step: decision.ConsolidationLifted, Reason: "taken", Futile: true})
	r.Held(holdOf(decision.Case{Proposal: decision.Proposal{Drain: &decision.Drain{For: pending}}}, decision.Refusal{Check: decision.CheckPlacement, Reason: "too large"}))
	r.Braked(true, 3, 10)
	for range 2 {
		r.TaintFailed(decision.Reply{Result: decision.Forbidden, Message: "no"})
	}

	var got []string
	for line := range strings.Lines(out.String()) {
		_, rest, _ := strings.Cut(strings.TrimSuffix(line, "}\n"), `"msg":`)
		got = append(got, rest)
	}
	want := []string{
		`"Evaluated","trigger":"NodeReady","target":"Node/n1","strategies":["S"],"examined":3,"evicted":1,"held":0`,
		`"Evicted pod","dryRun":true,` + pod + `,"reason":"old","destination":"n2","latency":0.25,"downtime":true`,
		`"Pod not evicted",` + pod + `,"check":"window","reason":"closed","until":"2030-01-02T12:00:00Z","setting":"safety.windows","proposal":"old"`,
		`"Node not emptied","node":"n1","profile":"","strategy":"","trigger":"","check":"pdb","reason":"","until":"the PDB allows it"`,
		`"Eviction failed",` + pod + `,"result":"Throttled","error":"busy","retryAfter":1`,
		`"Pod replaced","pod":"ns/web","workload":"ns/Deployment/web","node":"n2","helped":true,"predicted":false,"ready":true,"unreadyFor":2,"profile":"p","strategy":"S"`,
		`"Backing off","profile":"p","strategy":"S","workload":"ns/Deployment/web","reason":"futile","until":"2030-01-02T12:00:00Z"`,
		`"Strategy paused","profile":"p","strategy":"S","reason":"futile","until":"2030-01-02T12:00:00Z"`,
		`"Node emptied","profile":"p","strategy":"S","node":"n1"`,
		`"Room given up","profile":"p","strategy":"S","node":"n1","pod":"ns/web","reason":"taken","futile":true`,
		`"No room made","pod":"ns/web","workload":"ns/Pod/web","profile":"","strategy":"","trigger":"","check":"placement","reason":"too large"`,
		`"Outage brake engaged","unreadyNodes":3,"nodes":10,"setting":"safety.maxUnreadyNodes"`,
		`"Missing permission","rule":"{apiGroups: [\"\"], resources: [nodes], verbs: [get, patch]}",` +
			`"consequence":"consolidation makes only the moves that would help even without the taint reseat/consolidating","error":"no"`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSharedRefusalsAndPacingAreQuiet(t *testing.T) {
	for verbosity, want := range map[int]int{0: 1, 4: 4} {
		log, out := newLogger(t, "json", verbosity)
		m := NewMetrics("test")
		r := NewReporter(log, m, nil)
		shared := holdOf(podCase(false), decision.Refusal{Check: decision.CheckPlacement})
		shared.Cases = append(shared.Cases, shared.Cases[0], shared.Cases[0])
		r.Held(shared)
		r.Held(holdOf(podCase(false), decision.Refusal{Check: decision.CheckAvailability, Pacing: true}))
		first, _, _ := strings.Cut(out.String(), "\n")
		if got := strings.Count(out.String(), "\n"); got != want || !strings.Contains(first, `"count":3,"target":"Node/n1"`) {
			t.Errorf("at -v=%d, want %d lines of which the first counts 3 pods, and got:\n%s", verbosity, want, out)
		}
		if series := `reseat_refusals_total{check="placement",profile="p",strategy="S"} 3`; !strings.Contains(scrape(m), series) {
			t.Errorf("no line %s", series)
		}
	}
}

func TestTextLeadsWithTheDryRun(t *testing.T) {
	for dryRun, want := range map[bool]string{true: "INFO  [dry run] Evicted pod  dryRun=true pod=ns/web ", false: "INFO  Evicted pod  pod=ns/web "} {
		log, out := newLogger(t, "text", 0)
		NewReporter(log, NewMetrics("test"), nil).Evicted(decision.Eviction{Case: podCase(dryRun)})
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in %q", want, out)
		}
	}
}

func TestMetricsFollowTheCluster(t *testing.T) {
	m := NewMetrics("test")
	r := NewReporter(zap.NewNop(), m, nil)
	r.Evicted(decision.Eviction{Case: podCase(false)})
	r.Evicted(decision.Eviction{Case: podCase(true)})
	r.Timed(strategy, time.Millisecond)
	m.PolicyLoaded("first")
	m.PolicyLoaded("second")
	m.PolicyRejected()
	m.SetState(State{Queued: 4, Synced: true})
	page := scrape(m)
	for _, want := range []string{
		`descheduler_pods_evicted_total{namespace="ns",node="n1",profile="p",result="success",strategy="S"} 1`,
		`descheduler_pods_evicted_total{namespace="ns",node="n1",profile="p",result="dry-run",strategy="S"} 1`,
		`reseat_evaluations_total{profile="p",strategy="S"} 1`, `reseat_reaction_seconds_count 1`,
		`reseat_policy_info{hash="second"} 1`, `reseat_policy_reload_failures_total 1`, `reseat_policy_last_reload_successful 0`,
		`reseat_queue_depth 4`, `reseat_synced 1`, `reseat_leader 0`,
	} {
		if !strings.Contains(page, "\n"+want+"\n") {
			t.Errorf("no line %s", want)
		}
	}
	if strings.Contains(page, `hash="first"`) {
		t.Error("the replaced policy still has a series")
	}
	for name, remove := range map[string]func(string){"n1": m.NodeRemoved, "ns": m.NamespaceRemoved} {
		r.Evicted(decision.Eviction{Case: podCase(false)})
		if remove(name); strings.Contains(scrape(m), `"`+name+`"`) {
			t.Errorf("%s still has a series", name)
		}
	}
}

func TestEvents(t *testing.T) {
	written := make(chan string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var e eventsv1.Event
		if err := json.NewDecoder(r.Body).Decode(&e); err != nil {
			t.Error(err)
		}
		written <- fmt.Sprintf("%s %s %s %s: %s", e.Type, e.Reason, e.Action, e.Regarding.Name, e.Note)
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(e)
	}))
	defer server.Close()
	config := &rest.Config{Host: server.URL, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
	recorder := evict.NewRecorder(kubernetes.NewForConfigOrDie(config), zap.NewNop(), "test")
	r := NewReporter(zap.NewNop(), NewMetrics("test"), recorder)

	r.Evicted(decision.Eviction{Case: podCase(false), Verdict: decision.Verdict{Prediction: decision.Prediction{Destination: "n2"}}})
	r.Evicted(decision.Eviction{Case: podCase(true)})
	r.Held(holdOf(podCase(false), decision.Refusal{Check: decision.CheckBudget, Reason: "no allowance"}))
	r.Held(holdOf(podCase(false), decision.Refusal{Reason: "routine", Routine: true}))
	r.EvictionFailed(podCase(false), decision.Reply{Result: decision.Failed, Message: "unasked"})
	r.SetFailureEvents(true)
	r.EvictionFailed(podCase(false), decision.Reply{Result: decision.Failed, Message: "denied"})
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	recorder.Run(ended)

	var got []string
	for len(written) > 0 {
		got = append(got, <-written)
	}
	slices.Sort(got)
	want := []string{
		"Normal NotEvicted Held web: S is held by the pdb check: no allowance",
		"Normal S Descheduled web: pod eviction from n1 node by reseat: old; its replacement is expected on n2",
		"Warning EvictionFailed Descheduled web: pod eviction from n1 node by reseat failed: denied",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
