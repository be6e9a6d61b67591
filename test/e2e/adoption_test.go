package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestDescribeShowsWhyPodsWentOrStayed(t *testing.T) {
	s := begin(t, steady, "a", "b")
	// The finalizer keeps the evicted pod there to be described.
	evicted := s.Place("web", layout{"a": 1}, func(pod *corev1.Pod) { pod.Finalizers = []string{"example.com/keep"} })["a"][0]
	held := s.Place("cache", layout{"a": 1}, fixture.Scratch)["a"][0]
	r := s.start(onTaints)

	s.Taint("a")
	r.Await("Pod replaced", "pod", evicted)
	s.awaitOutput([]string{"describe", "pod", scenario.Bare(evicted)}, taints, "reseat", "has the taint "+maintenance)
	s.awaitOutput([]string{"describe", "pod", scenario.Bare(held)}, "NotEvicted", "reseat", "PodsWithLocalStorage")
	r.WantEvicted(evicted)
}

func TestSeriesOfADeletedNodeGoAway(t *testing.T) {
	const evictions = "descheduler_pods_evicted_total"
	s := begin(t, steady, "a", "b", "c")
	s.Place("web", layout{"a": 1, "b": 1})
	s.Taint("a")
	s.Taint("b")
	r := s.start(onTaints)
	r.AwaitMetric(1, evictions, `node="a"`, `result="success"`, `strategy="`+taints+`"`, `namespace="default"`)
	r.AwaitMetric(1, evictions, `node="b"`)

	s.Must(s.Client.CoreV1().Nodes().Delete(s.Ctx, "a", metav1.DeleteOptions{}))
	r.AwaitMetric(0, evictions, `node="a"`)
	r.AwaitMetric(1, evictions, `node="b"`)
}

func TestChartInstallsAndEvicts(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.Place("web", layout{"a": 1, "b": 1})
	root, err := scenario.Root()
	s.Must(err)
	_, err = s.Helm(s.Ctx, "upgrade", "--install", "charted", filepath.Join(root, "deploy", "chart"), "--namespace=charted", "--create-namespace")
	s.Must(err)
	s.Installation, err = s.TakeOver(s.Ctx, "charted", "charted-reseat")
	s.Must(err)

	r := s.launch()
	r.Await("Evaluated", "trigger", "Startup")
	s.Taint("a")
	r.Await("Pod replaced", "pod", pods["a"][0], "strategy", taints, "node", "b")
	s.Must(r.Stop(s.Ctx))
	for _, line := range r.Lines(func(line cluster.LogLine) bool { return line.Field("level") != "info" }) {
		if line.Field("msg") != "Ledger not found" { // as on every first start
			t.Errorf("a default installation complains: %s", line.Text)
		}
	}
}

// upstreamPermissions is what the manifests of kubernetes-sigs/descheduler grant.
const upstreamPermissions = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: descheduler-sa, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: descheduler}
rules:
- {apiGroups: [""], resources: [pods, nodes, namespaces, persistentvolumeclaims], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch]}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create, update]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, update]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [descheduler], verbs: [get, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: descheduler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: descheduler}
subjects: [{kind: ServiceAccount, name: descheduler-sa, namespace: kube-system}]
`

func TestUpstreamPermissionsAndFlagsSuffice(t *testing.T) {
	s := begin(t, steady, "a", "b")
	s.Must(s.Apply(s.Ctx, upstreamPermissions))
	account, err := s.ServiceAccount(s.Ctx, metav1.NamespaceSystem, "descheduler-sa")
	s.Must(err)
	pods := s.Place("web", layout{"a": 3})
	lowest, err := s.WatchReady(s.Ctx, "web")
	s.Must(err)

	r := s.launchAs(account, scenario.Binary(),
		"--policy-config-file="+s.policyFile(onTaints.String()), "--descheduling-interval=5m", "--v=3", "--leader-elect=true")
	r.Await("Evaluated", "trigger", "Startup")
	s.Taint("a")
	r.AwaitCount(3, "Pod replaced", "node", "b")
	r.WantEvicted(pods["a"]...)
	if got := lowest(); got != 2 {
		t.Errorf("%d replicas were Ready at the least, want 2", got)
	}
	s.Must(r.Stop(s.Ctx))

	missing := []string{
		"cronjobs", "csinodes", "daemonsets", "deployments", "jobs", "persistentvolumes",
		"replicasets", "replicationcontrollers", "services", "statefulsets", "storageclasses",
	}
	warnings := r.Lines(cluster.Message("Missing permission"))
	for _, resource := range missing {
		if !slices.ContainsFunc(warnings, func(line cluster.LogLine) bool { return strings.Contains(line.Field("rule"), "["+resource+"]") }) {
			t.Errorf("no warning names %s", resource)
		}
	}
	r.WantCount(len(missing), "Missing permission")
}
