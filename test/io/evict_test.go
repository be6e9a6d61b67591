package io_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap/zaptest"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/evict"
	"github.com/reseat/reseat/internal/trim"
	testcluster "github.com/reseat/reseat/test/cluster"
)

func evictOnce(t *testing.T, client kubernetes.Interface, pod *corev1.Pod, grace *int64) decision.Reply {
	t.Helper()
	replies := make(chan decision.Reply)
	evict.New(client, replies).Evict(t.Context(), decision.Request{Pod: trim.Pod(pod), GracePeriodSeconds: grace})
	return receive(t, replies)
}

// budget makes a PDB for the pod. With no allowance given, its status stays stale.
func budget(t *testing.T, pod *corev1.Pod, allowed *int32) {
	t.Helper()
	budgets := shared.Client.PolicyV1().PodDisruptionBudgets(pod.Namespace)
	pdb, err := budgets.Create(t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "budget-"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, MinAvailable: new(intstr.FromInt32(1))},
	}, metav1.CreateOptions{})
	must(t, err)
	if allowed != nil {
		pdb.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: pdb.Generation, DisruptionsAllowed: *allowed, DesiredHealthy: 1, CurrentHealthy: 1 + *allowed}
		_, err = budgets.UpdateStatus(t.Context(), pdb, metav1.UpdateOptions{})
		must(t, err)
	}
}

func TestEvictionReplies(t *testing.T) {
	ns, nobody, proxy := namespace(t), account(t), startProxy(t)
	proxy.Intercept(testcluster.Request.IsEviction, -1, testcluster.DropReply)
	none, one := new(int32(0)), new(int32(1))
	for i, c := range []struct {
		name       string
		prepare    func(*testing.T, *corev1.Pod)
		client     kubernetes.Interface
		want       decision.Result
		says       string
		retryAfter time.Duration
		evicted    bool
	}{
		{name: "accepted", want: decision.Accepted, evicted: true},
		{name: "open PDB", prepare: func(t *testing.T, p *corev1.Pod) { budget(t, p, one) }, want: decision.Accepted, evicted: true},
		{name: "no such pod", prepare: func(_ *testing.T, p *corev1.Pod) { p.Name += "-absent" }, want: decision.Gone},
		{name: "another pod of that name", prepare: func(_ *testing.T, p *corev1.Pod) { p.UID = "earlier" }, want: decision.Gone},
		{name: "another pod of that name, under a PDB", prepare: func(t *testing.T, p *corev1.Pod) { budget(t, p, one); p.UID = "earlier" }, want: decision.Gone},
		{name: "closed PDB", prepare: func(t *testing.T, p *corev1.Pod) { budget(t, p, none) }, want: decision.BudgetClosed, says: "budget-"},
		{name: "stale PDB", prepare: func(t *testing.T, p *corev1.Pod) { budget(t, p, nil) }, want: decision.BudgetClosed, retryAfter: 10 * time.Second},
		{name: "two PDBs", prepare: func(t *testing.T, p *corev1.Pod) { budget(t, p, one); budget(t, p, one) }, want: decision.SeveralBudgets},
		{name: "no permission", client: nobody.Client, want: decision.Forbidden, says: "pods/eviction"},
		{name: "lost reply", client: proxy.Client, want: decision.Unsure, evicted: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			name := fmt.Sprint("pod-", i)
			pod := runningPod(t, ns, name)
			if c.prepare != nil {
				c.prepare(t, pod)
			}
			if c.client == nil {
				c.client = shared.Client
			}
			if got := evictOnce(t, c.client, pod, nil); got.Result != c.want || !strings.Contains(got.Message, c.says) || got.RetryAfter != c.retryAfter {
				t.Errorf("got %s, %q, retry after %s", got.Result, got.Message, got.RetryAfter)
			}
			after, err := shared.Client.CoreV1().Pods(ns).Get(t.Context(), name, metav1.GetOptions{})
			must(t, err)
			if evicted := after.DeletionTimestamp != nil; evicted != c.evicted {
				t.Errorf("terminating is %v", evicted)
			}
		})
	}
}

// This is why a dry run counts for itself.
func TestServerSideDryRunSpendsNoAllowance(t *testing.T) {
	pod := runningPod(t, namespace(t), "web")
	budget(t, pod, new(int32(1)))
	must(t, shared.Client.PolicyV1().Evictions(pod.Namespace).Evict(t.Context(), &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
	}))
	if got := evictOnce(t, shared.Client, pod, nil); got.Result != decision.Accepted {
		t.Errorf("got %+v", got)
	}
}

// This is why a terminating pod is never evicted.
func TestEvictingATerminatingPodWithoutGraceDeletesIt(t *testing.T) {
	pod := runningPod(t, namespace(t), "web")
	evictOnce(t, shared.Client, pod, nil)
	evictOnce(t, shared.Client, pod, new(int64(0)))
	if _, err := shared.Client.CoreV1().Pods(pod.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, want the pod gone", err)
	}
}

func TestTaintKeepsOthersAndItsOrder(t *testing.T) {
	ctx, nodes, proxy := t.Context(), shared.Client.CoreV1().Nodes(), startProxy(t)
	node, err := nodes.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{GenerateName: "node-"}}, metav1.CreateOptions{})
	must(t, err)
	proxy.Intercept(func(r testcluster.Request) bool { return r.Method == http.MethodPatch }, 1,
		func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			theirs := []byte(`{"spec":{"taints":[{"key":"theirs","effect":"NoSchedule"}]}}`)
			if _, err := nodes.Patch(ctx, node.Name, types.MergePatchType, theirs, metav1.PatchOptions{}); err != nil {
				t.Error(err)
			}
			forward.ServeHTTP(w, r)
		})
	replies := make(chan decision.Reply)
	writer := evict.New(proxy.Client, replies)
	const key = "reseat/consolidating"
	apply := func(steps ...bool) []corev1.Taint {
		for _, on := range steps {
			writer.Taint(ctx, decision.TaintRequest{Node: node.Name, Key: map[bool]string{true: key}[on]})
		}
		for _, on := range steps {
			if got, want := receive(t, replies), (decision.Reply{Node: node.Name, Tainted: on, Result: decision.Accepted}); got != want {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
		after, err := nodes.Get(ctx, node.Name, metav1.GetOptions{})
		must(t, err)
		return after.Spec.Taints
	}

	got := apply(true, false, true, true)
	if len(got) != 2 || got[0].Key != "theirs" || got[1].ToString() != "reseat/consolidating:PreferNoSchedule" || got[1].TimeAdded == nil {
		t.Errorf("taints: %v", got)
	}
	if got := apply(false); len(got) != 1 || got[0].Key != "theirs" {
		t.Errorf("taints: %v", got)
	}
	writer.Taint(ctx, decision.TaintRequest{Node: "absent", Key: key})
	if got := receive(t, replies); got.Result != decision.Gone {
		t.Errorf("for an absent node: %+v", got)
	}
	evict.New(account(t, allow("", "nodes", "get")).Client, replies).Taint(ctx, decision.TaintRequest{Node: node.Name, Key: key})
	if got := receive(t, replies); got.Result != decision.Forbidden {
		t.Errorf("without the permission to patch: %+v", got)
	}
}

func TestEventsNeedOnlyCreate(t *testing.T) {
	ns := namespace(t)
	recorder := evict.NewRecorder(account(t, allow("events.k8s.io", "events", "create")).Client, zaptest.NewLogger(t), ns)
	background(t, recorder.Run)
	longest := strings.Repeat("a.", 126) + "a"
	recorder.Record(corev1.ObjectReference{Kind: "Pod", Namespace: ns, Name: longest}, corev1.EventTypeNormal, ns, evict.ActionDescheduled, strings.Repeat("€", 999))
	recorder.Record(corev1.ObjectReference{Kind: "Node", Name: "n1"}, corev1.EventTypeNormal, ns, "Held", "a note")
	eventually(t, func(ctx context.Context) error {
		events, err := shared.Client.EventsV1().Events("").List(ctx, metav1.ListOptions{FieldSelector: "reason=" + ns})
		if err == nil && len(events.Items) != 2 {
			return fmt.Errorf("%d Events, want 2", len(events.Items))
		}
		return err
	})
}
