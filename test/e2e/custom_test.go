package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/scenario"
)

// define installs a CRD without a schema.
func (s *environment) define(group, kind, subresources string) {
	s.T.Helper()
	plural := strings.ToLower(kind) + "s"
	s.apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %s.%s}, spec: {
  group: %[2]s, scope: Namespaced, names: {kind: %[3]s, plural: %[1]s},
  versions: [{name: v1alpha1, served: true, storage: true, subresources: {%[4]s}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
		plural, group, kind, subresources))
	s.awaitOutput([]string{"get", plural + "." + group})
}

func TestAScaleGivesTheReplicaCount(t *testing.T) {
	s := begin(t, steady, "a", "b")
	s.define("example.com", "Database", "scale: {specReplicasPath: .spec.instances, statusReplicasPath: .status.instances}")
	s.apply("{apiVersion: example.com/v1alpha1, kind: Database, metadata: {name: db}, spec: {instances: 3}}")
	uid := types.UID(s.kubectl("get", "databases", "db", "-o", "jsonpath={.metadata.uid}"))
	instance := func(name, node string) *corev1.Pod {
		pod := operated{"example.com/v1alpha1", "Database", "db"}.pod(name, node)
		pod.OwnerReferences[0].UID = uid
		return pod
	}
	s.Must(s.Create(s.Ctx, instance("db-1", "a"), instance("db-2", "b")))
	s.AwaitReady("db", 2)
	s.Taint("a")
	r := s.start(onTaints)
	r.WantWords(r.Await("Pod not evicted", "pod", "default/db-1", "check", "availability"), "reason", "2 of 3 replicas are Ready")
	r.WantEvicted()

	s.Must(s.Create(s.Ctx, instance("db-3", "b")))
	r.Await("Evicted pod", "pod", "default/db-1")
	r.WantCount(0, "Missing permission")
}

func TestARolloutIsReadOnceAPodNeedsIt(t *testing.T) {
	s := begin(t, steady, "a")
	s.define("argoproj.io", "Rollout", "")
	rollout := func(current string) {
		s.apply("{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}, spec: {replicas: 1}, status: {stableRS: v1, currentPodHash: " + current + "}}")
	}
	rollout("v2")
	r := s.start(onTaints)

	// A PodGroup's CRD is not installed, which is no fault.
	s.Must(s.Create(s.Ctx, scenario.Deployment("gang", 1, fixture.Label("scheduling.x-k8s.io/pod-group", "g"), fixture.Tolerates(maintenance))))
	set := scenario.ReplicaSet("web", "web-v1", 1, fixture.Label("rollouts-pod-template-hash", "v1"))
	s.Must(s.Create(s.Ctx, set))
	s.AwaitLayout("web", layout{"a": 1})
	pod := s.PodNames("web")[0]
	s.AddPlainNodes("b")
	s.Taint("a")
	r.WantWords(r.Await("Pod not evicted", "pod", pod, "check", "rollout"), "reason", "Rollout web is rolling out")
	r.WantEvicted()

	rollout("v1")
	r.Await("Pod replaced", "pod", pod, "node", "b")
	r.WantCount(0, "Missing permission")
	r.WantCount(0, "Cannot read from the API server")
}
