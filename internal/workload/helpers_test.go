package workload_test

import (
	"reflect"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
	"github.com/reseat/reseat/internal/workload"
)

func ref(kind cluster.Kind, name string) cluster.Ref {
	return cluster.Ref{Kind: kind, Namespace: fixture.Namespace, Name: name}
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: fixture.Namespace, Name: name}
}

// ownedBy sets the owner "web", of a kind in any API group.
func ownedBy(apiVersion, kind string) fixture.PodOption {
	return func(p *corev1.Pod) {
		fixture.Owner(kind, "web")(p)
		p.OwnerReferences[0].APIVersion = apiVersion
	}
}

func terminating(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(fixture.Now())) }

func pod(name, node string, options ...fixture.PodOption) *cluster.Pod {
	return trim.Pod(fixture.Pod(name, node, options...))
}

// load looks up the workload "web" of a kind, in a cluster with node a.
func load(kind cluster.Kind, objects ...runtime.Object) workload.Workload {
	return workload.Of(fixture.Cluster(fixture.Nodes("a"), objects), ref(kind, "web"))
}

// wantOwner compares what is read of the owner "web".
func wantOwner(t *testing.T, object runtime.Object, kind cluster.Kind, want cluster.Owner) {
	t.Helper()
	want.Workload = ref(kind, "web")
	if got := workload.ReadOwner(object); got == nil || !reflect.DeepEqual(*got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// wantIdentity compares the workload, which must be called "web", and the revision of a pod.
func wantIdentity(t *testing.T, kind cluster.Kind, revision string, options ...fixture.PodOption) {
	t.Helper()
	if got := pod("web-0", "a", options...); got.Workload != ref(kind, "web") || got.Revision != revision {
		t.Errorf("got %#v at %q, want %s web at %q", got.Workload, got.Revision, kind, revision)
	}
}

// wantAwaited says whether the kind may wait for a terminating pod to be gone before it makes another.
func wantAwaited(t *testing.T, kind cluster.Kind, want bool) {
	t.Helper()
	w := load(kind, fixture.Pod("web-0", "a", ownedBy(kind.Group()+"/v1", kind.Name()), terminating))
	if len(slices.Collect(w.Pods())) != 1 {
		t.Fatalf("the pod does not belong to %#v", w.Ref)
	}
	if got := w.Replicas(fixture.Now()).Awaited == 1; got != want {
		t.Errorf("a terminating pod of a %s is awaited: %t, want %t", kind, got, want)
	}
}

func rollingOut(w workload.Workload) bool {
	rolling, _ := w.RollingOut(fixture.Now())
	return rolling
}
