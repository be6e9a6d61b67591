package watch

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/trim"
)

func TestSyncIsGainedAfterEveryPage(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apiServer) {
		s.hold("pods", numbered(1200)...)
		f := startFollower(t, s, quickTiming())
		f.untilSyncs(t, SyncGained)
		if got := podCount(f.model); got != 1200 {
			t.Errorf("%d pods at sync, want 1200", got)
		}
	})
}

func TestEveryKindIsListedAndDeletedUnderOneName(t *testing.T) {
	for _, r := range resources {
		meta := r.example.DeepCopyObject()
		want := cluster.Ref{Kind: r.kind, Name: "x"}
		if namespaced(r) {
			want.Namespace = "ns"
		}
		meta.(metav1.Object).SetName(want.Name)
		meta.(metav1.Object).SetNamespace(want.Namespace)
		if got := trim.Object(meta).Ref(); got != want {
			t.Errorf("the model knows %s as %s", want, got)
		}
	}
}

func TestWatchEventsReachTheModel(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apiServer) {
		s.hold("pods", "old")
		s.hold("replicasets", "web")
		f := startFollower(t, s, quickTiming())
		f.untilSyncs(t, SyncGained)
		web := cluster.Ref{Kind: cluster.KindReplicaSet, Namespace: "ns", Name: "web"}
		if f.model.Owner(web) == nil {
			t.Fatal("the bare ReplicaSet is not in the model")
		}

		adopted := item("replicasets", "web")
		adopted["metadata"].(object)["ownerReferences"] = []object{{"kind": "Deployment", "name": "web", "controller": true}}
		s.push(t, "replicasets", object{"type": "MODIFIED", "object": adopted})
		s.push(t, "pods", object{"type": "ADDED", "object": item("pods", "new")})
		s.push(t, "pods", object{"type": "DELETED", "object": item("pods", "old")})
		f.until(t, "the three changes", func() bool {
			return f.model.Pod("ns", "new") != nil && f.model.Pod("ns", "old") == nil && f.model.Owner(web) == nil
		})
	})
}

func TestExpiredContinueTokenRestartsTheList(t *testing.T) {
	s := newAPIServer(t)
	s.hold("pods", numbered(700)...)
	s.setRefusal(func(r request) int {
		if r.token != "" && len(s.names["pods"]) == 700 {
			s.names["pods"] = s.names["pods"][1:]
			return http.StatusGone
		}
		return 0
	})
	model, err := Snapshot(t.Context(), s.client, zap.NewNop(), nil)
	if err != nil {
		t.Fatal(err)
	}
	if podCount(model) != 699 || model.Pod("ns", "p0") != nil {
		t.Errorf("%d pods, want the 699 of the second list", podCount(model))
	}
}

func TestFailedPageRestartsTheListWithSmallPages(t *testing.T) {
	stale := &corev1.PodList{Items: make([]corev1.Pod, 2*batchSize)}
	for i := range stale.Items {
		stale.Items[i].Namespace, stale.Items[i].Name = "ns", "deleted-"+strconv.Itoa(i)
	}
	page, err := runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), stale)
	if err != nil {
		t.Fatal(err)
	}
	bulky := item("pods", "bulky")
	bulky["metadata"].(object)["annotations"] = object{"padding": strings.Repeat("x", largestText)}
	for name, spoil := range map[string]func(http.ResponseWriter){
		"cut short":          func(w http.ResponseWriter) { _, _ = w.Write(page[:len(page)*3/4]) },
		"connection dropped": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"server's time-out":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) },
		"bulky JSON":         answerWith(http.StatusOK, object{"apiVersion": "v1", "kind": "PodList", "items": []object{bulky}}),
	} {
		t.Run(name, func(t *testing.T) {
			s := newAPIServer(t)
			s.spoil = spoil
			s.hold("pods", numbered(700)...)
			model, err := Snapshot(t.Context(), s.client, zap.NewNop(), nil)
			if err != nil {
				t.Fatal(err)
			}
			if podCount(model) != 700 || model.Pod("ns", "p699") == nil {
				t.Errorf("%d pods, want only the 700 of the second list", podCount(model))
			}
		})
	}
}

func TestOnlyTheFirstPodListOfAnOlderServerIsCached(t *testing.T) {
	oldEtcd := status(http.StatusInternalServerError)
	oldEtcd["message"] = "a watch stream was requested by the client but the required storage feature RequestWatchProgress is disabled"
	for name, server := range map[string]struct {
		refusal    func(http.ResponseWriter)
		wantCached int
	}{
		"the gate is off": {answerWith(http.StatusUnprocessableEntity, status(http.StatusUnprocessableEntity)), 1},
		"an old etcd":     {answerWith(http.StatusOK, object{"type": "ERROR", "object": oldEtcd}), 1},
		"a cache lags":    {answerWith(http.StatusOK, object{"type": "ERROR", "object": status(http.StatusGatewayTimeout)}), 0},
		"no clear answer": {answerWith(http.StatusServiceUnavailable, status(http.StatusServiceUnavailable)), 0},
	} {
		t.Run(name, func(t *testing.T) {
			s := newAPIServer(t)
			s.noStreaming = server.refusal
			f := startFollower(t, s, quickTiming())
			f.untilSyncs(t, SyncGained)
			s.push(t, "pods", object{"type": "ERROR", "object": status(http.StatusGone)})
			f.untilSyncs(t, SyncGained, SyncLost, SyncGained)
			pods, nodes := s.count(request{resource: "pods", cached: true}), s.count(request{resource: "nodes", cached: true})
			if exact := s.count(request{resource: "pods"}); pods != server.wantCached || exact != 2-pods || nodes != 0 {
				t.Errorf("%d cached and %d consistent lists of pods, and %d cached of nodes", pods, exact, nodes)
			}
		})
	}
}

func TestBrokenWatchLosesSyncUntilItsBacklogIsIn(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apiServer) {
		waits := quickTiming()
		waits.backlog = 300 * time.Millisecond
		f := startFollower(t, s, waits)
		f.untilSyncs(t, SyncGained)

		s.push(t, "pods", object{"type": "ADDED", "object": item("pods", "first")})
		broken := time.Now()
		s.push(t, "pods", nil)
		f.untilSyncs(t, SyncGained, SyncLost, SyncGained)
		if took := time.Since(broken); took < waits.backlog {
			t.Errorf("in sync again after %s, before the backlog had its %s", took, waits.backlog)
		}
		if lists := s.count(request{resource: "pods"}) + s.count(request{resource: "pods", watch: true, streamed: true}); lists != 1 {
			t.Errorf("%d lists, want the watch to resume", lists)
		}
	})
}

func TestRelistIsCoveredByLostSync(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apiServer) {
		s.hold("pods", "gone", "kept")
		f := startFollower(t, s, quickTiming())
		f.untilSyncs(t, SyncGained)

		s.hold("pods", "kept", "new")
		s.push(t, "pods", object{"type": "ERROR", "object": status(http.StatusGone)})
		f.untilSyncs(t, SyncGained, SyncLost)
		if f.model.Pod("ns", "new") != nil {
			t.Error("the list arrived before the loss of sync")
		}
		f.untilSyncs(t, SyncGained, SyncLost, SyncGained)
		if f.model.Pod("ns", "gone") != nil || podCount(f.model) != 2 {
			t.Errorf("pods after the relist: %v", slices.Collect(f.model.Pods()))
		}
	})
}

func TestOnlyTheRoutineTimeOutKeepsSync(t *testing.T) {
	s := newAPIServer(t)
	for seconds, want := range map[int64]bool{0: true, 300: false} {
		routine := !want
		opened, err := openStream(t.Context(), resources[0].watcher(s.client, nil), metav1.ListOptions{TimeoutSeconds: &seconds}, func(apiwatch.Event) bool { return true }, func(r bool) { routine = r })
		if err != nil {
			t.Fatal(err)
		}
		if opened.Stop(); routine != want {
			t.Errorf("an end %d s before the time-out: routine is %v", seconds, routine)
		}
	}

	changes := make(chan Sync, 8)
	state := newSyncState(zap.NewNop(), func(change Sync) { changes <- change })
	for _, r := range resources {
		state.current(r.kind, 0)
	}
	state.staleAfter(cluster.KindPod, time.Hour)
	state.current(cluster.KindPod, 0)
	if len(changes) != 1 || <-changes != SyncGained || len(state.timers) != 0 {
		t.Error("a watch that reopened in time lost sync, or still can")
	}
	state.staleAfter(cluster.KindPod, time.Millisecond)
	if receive(t, changes) != SyncLost {
		t.Error("a watch that did not reopen kept sync")
	}
}

func TestMissingPermissionIsReportedOnceAndDoesNotFlap(t *testing.T) {
	const budgets = "poddisruptionbudgets"
	for name, refuse := range map[string]func(request) int{
		"none": forbid(budgets),
		"only list": func(r request) int {
			if !r.watch {
				return 0
			}
			return forbid(budgets)(r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newAPIServer(t)
			s.hold(budgets, "web")
			s.setRefusal(refuse)
			f := startFollower(t, s, quickTiming())
			budget := func() *cluster.Budget { return cluster.Find[*cluster.Budget](f.model, cluster.KindBudget, "ns", "web") }
			f.untilSyncs(t, SyncGained)
			f.until(t, "retries", func() bool { return s.count(request{resource: budgets, watch: true}) > 3 })
			if f.model.Readable(cluster.KindBudget) || budget() != nil {
				t.Error("the model claims to know the PDBs")
			}

			s.setRefusal(nil)
			f.until(t, "readable PDBs", func() bool { return f.model.Readable(cluster.KindBudget) })
			if budget() == nil || len(f.syncs) != 1 {
				t.Errorf("PDB %v and syncs %v once readable", budget(), f.syncs)
			}
			warnings := f.logs.FilterMessage("Missing permission").All()
			want := `{apiGroups: ["policy"], resources: [poddisruptionbudgets], verbs: [list, watch]}`
			if len(warnings) != 1 || warnings[0].ContextMap()["rule"] != want {
				t.Errorf("warnings: %v", warnings)
			}
		})
	}
}

func TestTransientDenialOnlyLosesSync(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apiServer) {
		waits := quickTiming()
		waits.denial = time.Hour
		f := startFollower(t, s, waits)
		f.untilSyncs(t, SyncGained)

		s.setRefusal(forbid("services"))
		s.push(t, "services", nil)
		f.until(t, "retries", func() bool { return s.count(request{resource: "services"}) > 3 })
		if !f.model.Readable(cluster.KindService) || !slices.Equal(f.syncs, []Sync{SyncGained, SyncLost}) {
			t.Errorf("the 403 was believed at once; syncs %v", f.syncs)
		}
		s.setRefusal(nil)
		f.untilSyncs(t, SyncGained, SyncLost, SyncGained)
	})
}

func TestForbiddenPodsAreFatalOnlyAtStart(t *testing.T) {
	s := newAPIServer(t)
	s.setRefusal(forbid("pods"))
	f := startFollower(t, s, quickTiming())
	f.until(t, "the end", func() bool { return len(f.ended) > 0 })
	if err := <-f.ended; err == nil || !strings.Contains(err.Error(), "resources: [pods], verbs: [list, watch]") {
		t.Errorf("got %v, want the rule", err)
	}

	s = newAPIServer(t)
	f = startFollower(t, s, quickTiming())
	f.untilSyncs(t, SyncGained)
	s.setRefusal(forbid("pods"))
	s.push(t, "pods", nil)
	f.until(t, "the error", func() bool { return f.logs.Len() > 0 })
	lists := s.count(request{resource: "pods"})
	f.until(t, "retries", func() bool { return s.count(request{resource: "pods"}) > lists+3 })
	if f.logs.FilterLevelExact(zap.ErrorLevel).Len() != 1 || !slices.Equal(f.syncs, []Sync{SyncGained, SyncLost}) {
		t.Errorf("syncs %v, log %v", f.syncs, f.logs.All())
	}
	s.setRefusal(nil)
	f.untilSyncs(t, SyncGained, SyncLost, SyncGained)
}

func TestOutageIsLoggedOnce(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apiServer) {
		s.setRefusal(func(request) int { return http.StatusServiceUnavailable })
		f := startFollower(t, s, quickTiming())
		f.until(t, "retries", func() bool { return s.count(request{resource: "pods"}) > 3 })
		s.setRefusal(nil)
		f.untilSyncs(t, SyncGained)
		if all := f.logs.All(); len(all) != 2 || all[0].Level != zap.ErrorLevel || all[1].Message != "API server readable again" {
			t.Errorf("log: %v", all)
		}
	})
}

func TestSnapshotFollowsTheRulesForMissingPermissions(t *testing.T) {
	s := newAPIServer(t)
	s.hold("nodes", "a")
	s.hold("pods", numbered(501)...)
	s.setRefusal(forbid("csinodes"))
	core, logs := observer.New(zap.InfoLevel)
	objects := 0
	model, err := Snapshot(t.Context(), s.client, zap.New(core), func(n int) { objects = n })
	if err != nil {
		t.Fatal(err)
	}
	if objects != 502 || model.Readable(cluster.KindCSINode) || logs.Len() != 1 {
		t.Errorf("%d objects, log %v", objects, logs.All())
	}

	s.setRefusal(forbid("nodes"))
	if _, err := Snapshot(t.Context(), s.client, zap.NewNop(), nil); err == nil || !strings.Contains(err.Error(), "resources: [nodes]") {
		t.Errorf("got %v, want the rule", err)
	}
}

func TestAServerThatStreamsIsAskedForNoList(t *testing.T) {
	s := newAPIServer(t)
	s.noStreaming = nil
	s.hold("pods", "web")
	f := startFollower(t, s, quickTiming())
	f.untilSyncs(t, SyncGained)
	if lists := s.count(request{resource: "pods"}) + s.count(request{resource: "pods", cached: true}); lists != 0 || f.model.Pod("ns", "web") == nil {
		t.Errorf("%d lists, and the pod is %v", lists, f.model.Pod("ns", "web"))
	}
}

func TestOnlyAChangeThatTheModelReadsIsNews(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apiServer) {
		s.hold("pods", "web")
		f := startFollower(t, s, quickTiming())
		f.untilSyncs(t, SyncGained)
		f.model.Loaded()
		for _, key := range []string{"example.com/seen", "example.com/seen-again", cluster.AnnotationEvict} {
			annotated := item("pods", "web")
			annotated["metadata"].(object)["annotations"] = object{key: "false"}
			s.push(t, "pods", object{"type": "MODIFIED", "object": annotated})
		}
		f.until(t, "the protection", func() bool { return f.model.Pod("ns", "web").Marks.Has(cluster.MarkNeverEvict) })
		if changes := f.model.TakeChanges(); len(changes) != 1 {
			t.Errorf("the model recorded %d changes", len(changes))
		}
	})
}

func TestARelistLeavesTheModelItsUnchangedObjects(t *testing.T) {
	eachServer(t, func(t *testing.T, s *apiServer) {
		s.hold("pods", "same", "gone")
		f := startFollower(t, s, quickTiming())
		f.untilSyncs(t, SyncGained)
		same := f.model.Pod("ns", "same")
		s.hold("pods", "same", "new")
		s.push(t, "pods", object{"type": "ERROR", "object": status(http.StatusGone)})
		f.untilSyncs(t, SyncGained, SyncLost, SyncGained)
		if f.model.Pod("ns", "same") != same || f.model.Pod("ns", "gone") != nil || f.model.Pod("ns", "new") == nil {
			t.Errorf("the model has %v", slices.Collect(f.model.Pods()))
		}
	})
}

func TestAnInformersStoreKeepsNothing(t *testing.T) {
	var got []cluster.Update
	h := &handler{store: cache.NewStore(cache.MetaNamespaceKeyFunc), emit: func(updates ...cluster.Update) { got = append(got, updates...) }}
	e := newEntry(cluster.KindPod, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "web"}}, nil)
	if err := h.store.Add(e); err != nil {
		t.Fatal(err)
	}
	if h.OnAdd(e, false); len(got) != 1 || got[0] != e.update || len(h.store.List()) > 0 {
		t.Errorf("sent %v and kept %v", got, h.store.List())
	}
}

func TestAListingKeepsOnlyWhatItsLastAttemptEndsWith(t *testing.T) {
	model := cluster.New()
	items := &listing{kind: cluster.KindPod, emit: func(updates ...cluster.Update) {
		for _, update := range updates {
			model.Apply(update, time.Time{})
		}
	}}
	take := func(change apiwatch.EventType, name, node string) {
		items.take(apiwatch.Event{Type: change, Object: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name}, Spec: corev1.PodSpec{NodeName: node}}})
	}
	items.begin()
	for _, name := range numbered(batchSize + 1) {
		take(apiwatch.Added, name, "")
	}
	items.begin()
	take(apiwatch.Added, "p0", "")
	take(apiwatch.Added, "p1", "")
	take(apiwatch.Modified, "p0", "a")
	take(apiwatch.Deleted, "p1", "")
	items.end()
	if pod := model.Pod("ns", "p0"); podCount(model) != 1 || pod == nil || pod.NodeName != "a" {
		t.Errorf("%d pods, and p0 is %v", podCount(model), pod)
	}
}

func TestAStreamingListThatBreaksOffIsNotRepeated(t *testing.T) {
	gone, lagging := status(http.StatusGone), status(http.StatusGatewayTimeout)
	gone["reason"], lagging["reason"] = "Expired", "Timeout"
	lagging["details"] = object{"causes": []object{{"reason": "ResourceVersionTooLarge"}}}
	var running context.Context
	for name, answer := range map[string]func(http.ResponseWriter){
		"it ends before its bookmark": func(w http.ResponseWriter) { w.WriteHeader(http.StatusOK) },
		"it has expired":              answerWith(http.StatusOK, object{"type": "ERROR", "object": gone}),
		"the cache lags":              answerWith(http.StatusOK, object{"type": "ERROR", "object": lagging}),
		"it falls silent": func(w http.ResponseWriter) {
			_ = http.NewResponseController(w).Flush()
			<-running.Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			running = t.Context()
			s, waits := newAPIServer(t), quickTiming()
			s.noStreaming, waits.silence = answer, 50*time.Millisecond
			s.hold("pods", "p0", "p1")
			f := startFollower(t, s, waits)
			f.untilSyncs(t, SyncGained)
			if got := podCount(f.model); got != 2 {
				t.Errorf("%d pods, want the 2 of the plain list", got)
			}
		})
	}
}
