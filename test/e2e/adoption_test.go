package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestDescribeShowsWhyPodsWentOrStayed(t *testing.T) {
	s := begin(t, steady, "a", "b")
	// The finalizer keeps the evicted pod there to be described.
	evicted := s.place("web", layout{"a": 1}, func(pod *corev1.PodTemplateSpec) { pod.Finalizers = []string{"example.com/keep"} })["a"][0]
	held := s.place("cache", layout{"a": 1}, scratchVolume)["a"][0]
	r := s.start(onTaints)

	s.taint("a")
	r.await("Pod replaced", "pod", evicted)
	s.awaitOutput([]string{"describe", "pod", bare(evicted)}, taints, "reseat", "has the taint "+maintenance)
	s.awaitOutput([]string{"describe", "pod", bare(held)}, "NotEvicted", "reseat", "PodsWithLocalStorage")
	r.wantEvicted(evicted)
}

func TestSeriesOfADeletedNodeGoAway(t *testing.T) {
	const evictions = "descheduler_pods_evicted_total"
	s := begin(t, steady, "a", "b", "c")
	s.place("web", layout{"a": 1, "b": 1})
	s.taint("a")
	s.taint("b")
	r := s.start(onTaints)
	r.awaitMetric(1, evictions, `node="a"`, `result="success"`, `strategy="`+taints+`"`, `namespace="default"`)
	r.awaitMetric(1, evictions, `node="b"`)

	s.must(s.Client.CoreV1().Nodes().Delete(s.ctx, "a", metav1.DeleteOptions{}))
	r.awaitMetric(0, evictions, `node="a"`)
	r.awaitMetric(1, evictions, `node="b"`)
}

func TestChartInstallsAndEvicts(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.place("web", layout{"a": 1, "b": 1})
	root, err := scenario.Root()
	s.must(err)
	_, err = s.Helm(s.ctx, "upgrade", "--install", "charted", filepath.Join(root, "deploy", "chart"), "--namespace=charted", "--create-namespace")
	s.must(err)
	s.installed, err = s.TakeOver(s.ctx, "charted", "charted-reseat")
	s.must(err)

	r := s.launch()
	r.await("Evaluated", "trigger", "Startup")
	s.taint("a")
	r.await("Pod replaced", "pod", pods["a"][0], "strategy", taints, "node", "b")
	s.must(r.Stop(s.ctx))
	for _, line := range r.Lines(func(line cluster.LogLine) bool { return line.Field("level") != "info" }) {
		if line.Field("msg") != "Ledger not found" { // as on every first start
			t.Errorf("a default installation complains: %s", line.Text)
		}
	}
}

// upstreamRights is what the manifests of kubernetes-sigs/descheduler grant.
const upstreamRights = `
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

func TestUpstreamRightsAndFlagsSuffice(t *testing.T) {
	s := begin(t, steady, "a", "b")
	s.must(s.Apply(s.ctx, upstreamRights))
	account, err := s.ServiceAccount(s.ctx, metav1.NamespaceSystem, "descheduler-sa")
	s.must(err)
	pods := s.place("web", layout{"a": 3})
	lowest, err := s.WatchReady(s.ctx, "web")
	s.must(err)

	r := s.launchAs(account, s.StartReseat, cluster.ReseatOptions{Binary: binary, Args: []string{
		"--policy-config-file=" + s.policyFile(onTaints.String()), "--descheduling-interval=5m", "--v=3", "--leader-elect=true",
	}})
	r.await("Evaluated", "trigger", "Startup")
	s.taint("a")
	r.awaitCount(3, "Pod replaced", "node", "b")
	r.wantEvicted(pods["a"]...)
	if got := lowest(); got != 2 {
		t.Errorf("%d replicas were Ready at the least, want 2", got)
	}
	s.must(r.Stop(s.ctx))

	missing := []string{"csinodes", "deployments", "persistentvolumes", "replicasets", "replicationcontrollers", "services", "statefulsets", "storageclasses"}
	warnings := r.Lines(cluster.Message("Missing permission"))
	for _, resource := range missing {
		if !slices.ContainsFunc(warnings, func(line cluster.LogLine) bool { return strings.Contains(line.Field("rule"), "["+resource+"]") }) {
			t.Errorf("no warning names %s", resource)
		}
	}
	r.wantCount(len(missing), "Missing permission")
}
