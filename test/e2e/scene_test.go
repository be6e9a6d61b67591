package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const (
	agent       = "agent"
	maintenance = "example.com/maintenance"
	zoneLabel   = corev1.LabelTopologyZone
)

type layout = scenario.Layout

// patience bounds a whole test.
const patience = 3 * time.Minute

// scene is one test's use of a cluster. Its methods fail the test.
type scene struct {
	scenario.Stage
	t         *testing.T
	ctx       context.Context
	venue     *venue
	installed *scenario.Installation
}

// begin waits for the venue, empties it, and adds plain nodes with these names.
func begin(t *testing.T, v *venue, nodes ...string) *scene {
	t.Helper()
	t.Parallel()
	v.Lock()
	t.Cleanup(v.Unlock)
	began := time.Now()
	t.Cleanup(func() { t.Logf("held the cluster for %s", time.Since(began).Round(100*time.Millisecond)) })
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	if err := v.prepare(ctx); err != nil {
		t.Fatal(err)
	}
	s := &scene{Stage: v.stage, t: t, ctx: ctx, venue: v, installed: v.installed}
	s.must(s.Create(ctx, scenario.DaemonSet(agent)))
	for _, name := range nodes {
		s.addNodes(cluster.Node{Name: name})
	}
	return s
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// until waits for check to return nil.
func (s *scene) until(check func() error) {
	s.t.Helper()
	s.must(cluster.Until(s.ctx, func(context.Context) error { return check() }))
}

// allowConsolidation adds the component for this test alone.
func (s *scene) allowConsolidation() {
	s.t.Helper()
	s.venue.installed = nil
	var err error
	s.installed, err = s.Install(s.ctx, scenario.Consolidation)
	s.must(err)
}

func inZone(name, zone string) cluster.Node {
	return cluster.Node{Name: name, Labels: map[string]string{zoneLabel: zone}}
}

func withCPU(name, cpu string) cluster.Node {
	return cluster.Node{Name: name, Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}}
}

func (s *scene) addNodes(nodes ...cluster.Node) {
	s.t.Helper()
	for _, node := range nodes {
		s.must(s.AddNode(s.ctx, node))
	}
}

func (s *scene) nodes() []corev1.Node {
	s.t.Helper()
	list, err := s.Client.CoreV1().Nodes().List(s.ctx, metav1.ListOptions{})
	s.must(err)
	return list.Items
}

func (s *scene) awaitAgents() {
	s.t.Helper()
	s.awaitReady(agent, len(s.nodes()))
}

func (s *scene) awaitTaint(name, key string) {
	s.t.Helper()
	s.until(func() error {
		node, err := s.Client.CoreV1().Nodes().Get(s.ctx, name, metav1.GetOptions{})
		if err == nil && !hasTaint(node, key) {
			err = fmt.Errorf("node %s lacks the taint %s", name, key)
		}
		return err
	})
}

func hasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}

func (s *scene) taint(node string) {
	s.t.Helper()
	s.must(s.Taint(s.ctx, node, maintenance))
}

// place starts a Deployment with this layout, and returns its pods' names on each node.
func (s *scene) place(app string, where layout, options ...scenario.Option) map[string][]string {
	s.t.Helper()
	var nodes []string
	for node, n := range where {
		nodes = append(nodes, slices.Repeat([]string{node}, n)...)
	}
	s.must(s.Place(s.ctx, app, nodes, options...))
	return s.podsByNode(app)
}

// ballast takes CPU on nodes with pods that are never evicted.
func (s *scene) ballast(cpu string, where layout) {
	s.t.Helper()
	s.place("ballast", where, scenario.Requests(cpu, "4Gi"), scenario.Annotate("descheduler.alpha.kubernetes.io/evict", "false"))
}

// podsByNode gives names as the log does, namespace/name.
func (s *scene) podsByNode(app string) map[string][]string {
	s.t.Helper()
	pods, err := s.Pods(s.ctx, app)
	s.must(err)
	names := map[string][]string{}
	for _, pod := range pods {
		names[pod.Spec.NodeName] = append(names[pod.Spec.NodeName], pod.Namespace+"/"+pod.Name)
	}
	return names
}

func bare(pod string) string { return filepath.Base(pod) }

func workload(app string) string { return scenario.Namespace + "/Deployment/" + app }

func (s *scene) awaitLayout(app string, want layout) {
	s.t.Helper()
	s.must(s.AwaitLayout(s.ctx, app, want))
}

func (s *scene) awaitReady(app string, n int) []corev1.Pod {
	s.t.Helper()
	pods, err := s.AwaitReady(s.ctx, app, n)
	s.must(err)
	return pods
}

// awaitPending returns the name of a pod that has no node.
func (s *scene) awaitPending(app string) string {
	s.t.Helper()
	var pending []string
	s.until(func() error {
		if pending = s.podsByNode(app)[""]; len(pending) == 0 {
			return errors.New("no pod of " + app + " waits for a node")
		}
		return nil
	})
	return pending[0]
}

func (s *scene) deletePod(pod string) {
	s.t.Helper()
	s.must(s.Client.CoreV1().Pods(scenario.Namespace).Delete(s.ctx, bare(pod), metav1.DeleteOptions{}))
}

func (s *scene) setPodState(pod string, state cluster.PodState) {
	s.t.Helper()
	s.must(s.SetPodState(s.ctx, scenario.Namespace, bare(pod), state))
}

func (s *scene) setPolicy(text string) {
	s.t.Helper()
	s.must(s.installed.SetPolicy(s.ctx, text))
}

func (s *scene) patchPolicyConfigMap(patch string) {
	s.t.Helper()
	_, err := s.Client.CoreV1().ConfigMaps(scenario.ReseatNamespace).Patch(s.ctx, scenario.PolicyConfigMap, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	s.must(err)
}

// writePolicy replaces a file in one step, as a kubelet updates a mounted ConfigMap.
func (s *scene) writePolicy(path, text string) {
	s.t.Helper()
	s.must(os.WriteFile(path+".new", []byte(text), 0o600))
	s.must(os.Rename(path+".new", path))
}

func (s *scene) policyFile(text string) string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "policy.yaml")
	s.writePolicy(path, text)
	return path
}

// awaitOutput waits until kubectl prints all these words.
func (s *scene) awaitOutput(args []string, words ...string) {
	s.t.Helper()
	s.until(func() error {
		output, err := s.Kubectl(s.ctx, args...)
		return errors.Join(err, lacks(output, words...))
	})
}
