package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const (
	agent       = "agent"
	maintenance = scenario.Maintenance
	zoneLabel   = corev1.LabelTopologyZone
)

type layout = scenario.Layout

// environment is one test's cluster, in which every node runs a DaemonSet's pod.
type environment struct{ *scenario.Test }

// begin makes the test parallel, waits for a cluster of the pool, and adds plain nodes with these names.
func begin(t *testing.T, pool *scenario.Pool, nodes ...string) *environment {
	t.Helper()
	t.Parallel()
	s := &environment{pool.Borrow(t)}
	s.Must(s.Create(s.Ctx, scenario.DaemonSet(agent)))
	s.AddPlainNodes(nodes...)
	return s
}

// start runs the Deployment's command with this policy, and returns once it has looked at the whole cluster.
func (s *environment) start(policy fmt.Stringer, args ...string) *scenario.Reseat {
	s.T.Helper()
	s.SetPolicy(policy.String())
	r := s.launch(args...)
	r.Await("Evaluated", "trigger", "Startup")
	return r
}

// launch runs the Deployment's command, and does not wait.
func (s *environment) launch(args ...string) *scenario.Reseat {
	s.T.Helper()
	s.AwaitReady(agent, len(s.Nodes()))
	return s.Launch(s.NewProxy(s.Installation.Access), args...)
}

// launchAs runs a program with this identity and only these args, and does not wait.
func (s *environment) launchAs(identity cluster.Access, program string, args ...string) *scenario.Reseat {
	s.T.Helper()
	s.AwaitReady(agent, len(s.Nodes()))
	return s.LaunchCommand(s.NewProxy(identity), program, args...)
}

func inZone(name, zone string) cluster.Node {
	return cluster.Node{Name: name, Labels: map[string]string{zoneLabel: zone}}
}

func withCPU(name, cpu string) cluster.Node {
	return cluster.Node{Name: name, Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}}
}

func (s *environment) awaitTaint(name, key string) {
	s.T.Helper()
	s.Until(func() error {
		node, err := s.Client.CoreV1().Nodes().Get(s.Ctx, name, metav1.GetOptions{})
		if err == nil && !scenario.HasTaint(node, key) {
			err = fmt.Errorf("node %s lacks the taint %s", name, key)
		}
		return err
	})
}

// ballast takes CPU on nodes with pods that are never evicted.
func (s *environment) ballast(cpu string, where layout) {
	s.T.Helper()
	s.Place("ballast", where, fixture.Requests(cpu, "4Gi"), fixture.Annotated("descheduler.alpha.kubernetes.io/evict", "false"))
}

func workload(app string) string { return scenario.Namespace + "/Deployment/" + app }

func (s *environment) deletePod(pod string) {
	s.T.Helper()
	s.Must(s.Client.CoreV1().Pods(scenario.Namespace).Delete(s.Ctx, scenario.Bare(pod), metav1.DeleteOptions{}))
}

func (s *environment) setPodState(pod string, state cluster.PodState) {
	s.T.Helper()
	s.Must(s.SetPodState(s.Ctx, scenario.Namespace, scenario.Bare(pod), state))
}

func (s *environment) patchPolicyConfigMap(patch string) {
	s.T.Helper()
	_, err := s.Client.CoreV1().ConfigMaps(scenario.ReseatNamespace).Patch(s.Ctx, scenario.PolicyConfigMap, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	s.Must(err)
}

// writePolicy replaces a file in one step, as a kubelet updates a mounted ConfigMap.
func (s *environment) writePolicy(path, text string) {
	s.T.Helper()
	s.Must(os.WriteFile(path+".new", []byte(text), 0o600))
	s.Must(os.Rename(path+".new", path))
}

func (s *environment) policyFile(text string) string {
	s.T.Helper()
	path := filepath.Join(s.T.TempDir(), "policy.yaml")
	s.writePolicy(path, text)
	return path
}

// awaitOutput waits until kubectl prints all these words.
func (s *environment) awaitOutput(args []string, words ...string) {
	s.T.Helper()
	s.Until(func() error {
		output, err := s.Kubectl(s.Ctx, args...)
		return errors.Join(err, scenario.Lacks(output, words...))
	})
}

func (s *environment) kubectl(args ...string) string {
	s.T.Helper()
	output, err := s.Kubectl(s.Ctx, args...)
	s.Must(err)
	return output
}

// apply creates or changes the objects of a manifest.
func (s *environment) apply(manifest string) {
	s.T.Helper()
	// Without the "---", kubectl 1.30 takes YAML in flow style for JSON.
	s.kubectl("apply", "--server-side", "--force-conflicts", "--validate=false", "-f", s.policyFile("---\n"+manifest))
}
