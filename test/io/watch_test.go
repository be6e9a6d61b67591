package io_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/cluster"
	testcluster "github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/watch"
)

type follower struct {
	model    *cluster.Cluster
	messages chan watch.Message
	logs     *observer.ObservedLogs
}

func follow(t *testing.T, client kubernetes.Interface) *follower {
	core, logs := observer.New(zap.InfoLevel)
	f := &follower{cluster.New(), make(chan watch.Message), logs}
	background(t, func(ctx context.Context) {
		if err := watch.Cluster(ctx, client, zap.New(core), f.messages); err != nil {
			t.Error(err)
		}
	})
	return f
}

func (f *follower) until(t *testing.T, want watch.Sync) {
	t.Helper()
	for {
		message := receive(t, f.messages)
		for _, update := range message.Updates {
			f.model.Apply(update, message.At)
		}
		if message.Sync == want {
			return
		}
	}
}

func TestRelistDropsAPodThatWentUnseen(t *testing.T) {
	ns, proxy := namespace(t), startProxy(t)
	runningPod(t, ns, "gone")
	runningPod(t, ns, "kept")
	f := follow(t, proxy.Client)
	f.until(t, watch.SyncGained)
	if f.model.Pod(ns, "gone") == nil {
		t.Fatal("the pod was not listed")
	}

	proxy.FreezeWatches()
	must(t, shared.Client.CoreV1().Pods(ns).Delete(t.Context(), "gone", *metav1.NewDeleteOptions(0)))
	proxy.ExpireWatches()
	f.until(t, watch.SyncLost)
	f.until(t, watch.SyncGained)
	if f.model.Pod(ns, "gone") != nil || f.model.Pod(ns, "kept") == nil {
		t.Error("the model differs from the cluster after the relist")
	}
}

func TestChangesDuringAnOutageArriveBeforeSync(t *testing.T) {
	ns, proxy := namespace(t), startProxy(t)
	f := follow(t, proxy.Client)
	f.until(t, watch.SyncGained)

	proxy.Cut()
	f.until(t, watch.SyncLost)
	runningPod(t, ns, "new")
	eventually(t, func(context.Context) error {
		if f.logs.Len() == 0 {
			return errors.New("the outage is not logged")
		}
		return nil
	})
	proxy.Restore()
	f.until(t, watch.SyncGained)
	if f.model.Pod(ns, "new") == nil || f.logs.FilterLevelExact(zap.ErrorLevel).Len() != 1 {
		t.Errorf("pod %v, log %v", f.model.Pod(ns, "new"), f.logs.All())
	}
}

func TestWatchUnderUpstreamsRole(t *testing.T) {
	const read = "get list watch"
	f := follow(t, account(t, allow("", "pods nodes namespaces persistentvolumeclaims", read),
		allow("scheduling.k8s.io", "priorityclasses", read), allow("policy", "poddisruptionbudgets", read)).Client)
	f.until(t, watch.SyncGained)
	if !f.model.Readable(cluster.KindBudget) || f.model.Readable(cluster.KindDeployment) || f.model.Readable(cluster.KindVolume) {
		t.Error("the model is wrong about what it can know")
	}
	if got := f.logs.FilterMessage("Missing permission").Len(); got != 11 || f.logs.Len() != got {
		t.Errorf("want one warning for each of 11 kinds: %v", f.logs.All())
	}
}

func TestDumpFromKubectlMatchesASnapshot(t *testing.T) {
	ns := namespace(t)
	runningPod(t, ns, "web")
	must(t, shared.AddNode(t.Context(), testcluster.Node{Name: ns}))
	snapshot, err := watch.Snapshot(t.Context(), shared.Client, zap.NewNop(), nil)
	must(t, err)
	_, err = watch.Dump(nil, nil, nil)
	_, command, _ := strings.Cut(err.Error(), "kubectl ")

	for _, format := range []string{"json", "yaml"} {
		text, err := shared.Kubectl(t.Context(), append(strings.Fields(command), "-o", format)...)
		must(t, err)
		dump, err := watch.Dump([]string{"-"}, strings.NewReader(text), nil)
		must(t, err)
		if pod := dump.Cluster.Pod(ns, "web"); pod == nil || pod.Template != snapshot.Pod(ns, "web").Template || dump.Cluster.Node(ns) == nil {
			t.Errorf("%s: the pod or the node differs", format)
		}
	}
}

func TestPolicyConfigMap(t *testing.T) {
	ctx, ns, proxy := t.Context(), namespace(t), startProxy(t)
	maps, states := shared.Client.CoreV1().ConfigMaps(ns), make(chan watch.PolicyText)
	background(t, func(ctx context.Context) { watch.PolicyConfigMap(ctx, proxy.Client, ns, "policy", states) })
	next := func(want string) {
		t.Helper()
		s := receive(t, states)
		if got := fmt.Sprintf("%s paused=%v missing=%v err=%v", s.Text, s.Paused, s.Missing, s.Err != nil); got != want || s.Object.Name != "policy" {
			t.Fatalf("got %q (%v), want %q", got, s.Err, want)
		}
	}
	patch := func(text string) {
		_, err := maps.Patch(ctx, "policy", types.MergePatchType, []byte(text), metav1.PatchOptions{})
		must(t, err)
	}

	next(" paused=false missing=true err=false")
	for _, name := range []string{"other", "policy"} {
		_, err := maps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"policy.yaml": name}}, metav1.CreateOptions{})
		must(t, err)
	}
	next("policy paused=false missing=false err=false")
	patch(`{"metadata":{"labels":{"unrelated":"edit"}}}`)
	patch(`{"metadata":{"annotations":{"reseat/paused":"true"}}}`)
	next("policy paused=true missing=false err=false")
	proxy.FreezeWatches()
	patch(`{"data":{"policy.yaml":"unseen"}}`)
	proxy.ExpireWatches()
	next("unseen paused=true missing=false err=false")
	patch(`{"data":{"policy.yaml":null}}`)
	next(" paused=true missing=false err=true")
	must(t, maps.Delete(ctx, "policy", metav1.DeleteOptions{}))
	next(" paused=true missing=true err=false")
}

func TestPolicyConfigMapPermissions(t *testing.T) {
	byName := allow("", "configmaps", "list watch")
	byName.ResourceNames = []string{"policy"}
	client := account(t, byName).Client
	for name, denied := range map[string]bool{"policy": false, "other": true} {
		states := make(chan watch.PolicyText)
		background(t, func(ctx context.Context) { watch.PolicyConfigMap(ctx, client, "default", name, states) })
		if got := receive(t, states); got.Missing == denied || strings.Contains(fmt.Sprint(got.Err), "resources: [configmaps]") != denied {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAPIServerRestartIsNoMissingPermission(t *testing.T) {
	ns := namespace(t)
	f := follow(t, account(t, allow("*", "*", "list watch")).Client)
	f.until(t, watch.SyncGained)

	shared.StopAPIServer()
	f.until(t, watch.SyncLost)
	must(t, shared.StartAPIServer(t.Context()))
	runningPod(t, ns, "new")
	f.until(t, watch.SyncGained)
	if f.model.Pod(ns, "new") == nil || f.logs.FilterMessage("Missing permission").Len() > 0 {
		t.Errorf("pod %v, log %v", f.model.Pod(ns, "new"), f.logs.All())
	}
}
