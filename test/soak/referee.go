package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// A request is judged when it arrives, but was decided earlier, on a view that trails the cluster. So the referee
// objects only to what is wrong in every view that Reseat may have had.
const (
	// viewLag bounds the age of Reseat's view. Of its own evictions it knows at once.
	viewLag = 5 * time.Second
	// requestLag bounds the time from a decision to its request's arrival.
	requestLag = 2 * time.Second
)

const detachedLabel = "reseat/detached"

// eviction is a request that the API server accepted.
type eviction struct {
	at              time.Time
	uid             types.UID
	namespace, node string
}

// readySpell is a pod's latest time as Ready; until is zero while that lasts.
type readySpell struct{ since, until time.Time }

type floor struct {
	pods  int
	since time.Time
}

// referee stands between Reseat and the API server, and judges each eviction by its own look at the cluster.
type referee struct {
	client kubernetes.Interface
	// turn lets one eviction through at a time, so that each is judged knowing those before it.
	turn sync.Mutex

	mu sync.Mutex
	// spells and floors are by namespace, and so by workload.
	spells    map[string]map[types.UID]readySpell
	floors    map[string]floor
	evictions []eviction
	// judged counts the evictions that were held to a floor.
	judged int
	// surged counts those of a detached pod.
	surged     int
	lastAction time.Time
	fouls      []error
}

func newReferee(client kubernetes.Interface) *referee {
	return &referee{client: client, spells: map[string]map[types.UID]readySpell{}, floors: map[string]floor{}}
}

// follow notes when pods are Ready, until ctx ends.
func (r *referee) follow(ctx context.Context) {
	note := func(object any, exists bool) {
		if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		pod := object.(*corev1.Pod)
		r.note(pod, exists && scenario.IsReady(pod), time.Now())
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(r.client.CoreV1().RESTClient(), "pods", "", fields.Everything()),
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(pod any) { note(pod, true) },
			UpdateFunc: func(_, pod any) { note(pod, true) },
			DeleteFunc: func(pod any) { note(pod, false) },
		},
	})
	informer.RunWithContext(ctx)
}

func (r *referee) note(pod *corev1.Pod, ready bool, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.spells[pod.Namespace] == nil {
		r.spells[pod.Namespace] = map[types.UID]readySpell{}
	}
	spell, known := r.spells[pod.Namespace][pod.UID]
	if wasReady := known && spell.until.IsZero(); ready && !wasReady {
		r.spells[pod.Namespace][pod.UID] = readySpell{since: now}
	} else if wasReady && !ready {
		r.spells[pod.Namespace][pod.UID] = readySpell{spell.since, now}
	}
}

// setFloor comes before the change to the workload.
func (r *referee) setFloor(workload string, pods int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.floors[workload] = floor{pods, time.Now()}
}

// read takes a line of Reseat's output.
func (r *referee) read(line cluster.LogLine) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch msg := line.Field("msg"); {
	case line.Fields == nil || msg == "Evaluation panicked":
		r.fouls = append(r.fouls, fmt.Errorf("a panic, or a line that is not JSON: %s", line.Text))
	case msg == "Evicted pod" || msg == "Eviction failed" || msg == "Consolidating node" || msg == "Consolidation lifted" ||
		msg == "Pod detached" || msg == "Surge rolled back":
		r.lastAction = line.Time
	}
}

// judge is a cluster.Fault that changes nothing.
func (r *referee) judge(w http.ResponseWriter, request *http.Request, forward http.Handler) {
	arrived := time.Now()
	path := strings.Split(request.URL.Path, "/") // /api/v1/namespaces/NAMESPACE/pods/NAME/eviction
	namespace, name := path[4], path[6]
	r.turn.Lock()
	defer r.turn.Unlock()
	pods, err := r.client.CoreV1().Pods(namespace).List(request.Context(), metav1.ListOptions{})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	answer := httptest.NewRecorder()
	forward.ServeHTTP(answer, request)
	r.record(name, pods.Items, arrived, answer.Code == http.StatusCreated)
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // Reseat may have stopped
}

// outlivedProtection holds for a failed pod that only do-not-disrupt protected, since that ends with the pod's run.
func outlivedProtection(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed && pod.Annotations[doNotDisrupt] != ""
}

// record judges a request to evict one of a workload's pods.
func (r *referee) record(name string, pods []corev1.Pod, at time.Time, accepted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var foul error
	if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == name }); strings.HasPrefix(name, protectedPrefix) && (i < 0 || !outlivedProtection(&pods[i])) {
		foul = errors.New("it is protected")
	} else if i >= 0 && accepted {
		pod := &pods[i]
		r.evictions = append(r.evictions, eviction{at, pod.UID, pod.Namespace, pod.Spec.NodeName})
		foul = errors.Join(r.checkPace(), r.checkFloor(pod, pods, at))
	}
	if foul != nil {
		r.fouls = append(r.fouls, fmt.Errorf("eviction of %s at %s: %w", name, at.UTC().Format(time.RFC3339Nano), foul))
	}
}

// checkPace judges the latest eviction by the rate and the caps.
func (r *referee) checkPace() error {
	latest := r.evictions[len(r.evictions)-1]
	var run, total, onNode, inNamespace int
	for _, e := range slices.Backward(r.evictions) {
		span := latest.at.Sub(e.at) + requestLag
		if run++; float64(run) > burst+evictionsPerSecond*span.Seconds() {
			return fmt.Errorf("%d evictions in %s are over the rate", run, span)
		}
		if span >= capWindow {
			continue
		}
		total++
		if e.node == latest.node {
			onNode++
		}
		if e.namespace == latest.namespace {
			inNamespace++
		}
	}
	if total > capTotal || onNode > capPerNode || inNamespace > capPerNamespace {
		return fmt.Errorf("a cap is broken by %d evictions in all, %d on the node and %d in the namespace", total, onNode, inNamespace)
	}
	return nil
}

// checkFloor holds the eviction of a Ready pod to maxUnavailable or the PDB.
func (r *referee) checkFloor(pod *corev1.Pod, pods []corev1.Pod, at time.Time) error {
	oldest, spells, floor := at.Add(-viewLag), r.spells[pod.Namespace], r.floors[pod.Namespace]
	if pod.Labels[detachedLabel] != "" {
		// A surge loses no replica. Those that were down before it began are not its doing.
		r.surged++
		if record := decision.ReadSurgeRecord(pod.Annotations); floor.since.Before(record.Since) {
			floor.pods = record.Available
		} else {
			floor.pods = 0
		}
	}
	spell, known := spells[pod.UID]
	if !scenario.IsReady(pod) || !known || spell.since.After(oldest) || floor.since.After(oldest) {
		return nil // Reseat may have seen it unready, or another floor
	}
	r.judged++
	mayServe := map[types.UID]bool{}
	for uid, spell := range spells {
		if spell.until.IsZero() || spell.until.After(oldest) {
			mayServe[uid] = true
		}
	}
	for i := range pods { // the referee's watch trails too
		if scenario.IsReady(&pods[i]) {
			mayServe[pods[i].UID] = true
		}
	}
	for _, e := range r.evictions {
		delete(mayServe, e.uid)
	}
	if len(mayServe) < floor.pods {
		return fmt.Errorf("it leaves at most %d Ready pods, and %d must stay", len(mayServe), floor.pods)
	}
	return nil
}

func (r *referee) verdict() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return errors.Join(r.fouls...)
}

type tally struct {
	evictions, judged, surged int
	lastAction                time.Time
}

func (r *referee) tally() tally {
	r.mu.Lock()
	defer r.mu.Unlock()
	return tally{len(r.evictions), r.judged, r.surged, r.lastAction}
}
