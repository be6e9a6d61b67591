package scenario

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
)

// Maintenance is the key of the taint that Test.Taint sets.
const Maintenance = "example.com/maintenance"

// Test is one test's use of an Environment. Its own methods end the test on an error.
// They name a pod as the log does, namespace/name.
type Test struct {
	Environment
	T            *testing.T
	Ctx          context.Context
	Installation *Installation

	borrowed *installed
	proxies  []*cluster.Proxy
}

// Must ends the test on an error.
func (s *Test) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Until waits for check to return nil.
func (s *Test) Until(check func() error) {
	s.T.Helper()
	s.Must(cluster.Until(s.Ctx, func(context.Context) error { return check() }))
}

// InstallWith installs these folders of deploy/components, in place of the pool's, for this test alone.
func (s *Test) InstallWith(components ...string) {
	s.T.Helper()
	s.borrowed.installation = nil
	var err error
	s.Installation, err = s.Install(s.Ctx, components...)
	s.Must(err)
}

// SetPolicy writes the policy's ConfigMap.
func (s *Test) SetPolicy(text string) {
	s.T.Helper()
	s.Must(s.Installation.SetPolicy(s.Ctx, text))
}

// AddNodes returns once pods can be scheduled on the nodes.
func (s *Test) AddNodes(nodes ...cluster.Node) {
	s.T.Helper()
	for _, node := range nodes {
		s.Must(s.AddNode(s.Ctx, node))
	}
}

// AddPlainNodes adds nodes that have only a name.
func (s *Test) AddPlainNodes(names ...string) {
	s.T.Helper()
	for _, name := range names {
		s.AddNodes(cluster.Node{Name: name})
	}
}

// Nodes lists the nodes.
func (s *Test) Nodes() []corev1.Node {
	s.T.Helper()
	list, err := s.Client.CoreV1().Nodes().List(s.Ctx, metav1.ListOptions{})
	s.Must(err)
	return list.Items
}

// HasTaint reports whether a node has a taint with this key.
func HasTaint(node *corev1.Node, key string) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}

// Taint gives a node the Maintenance taint.
func (s *Test) Taint(node string) {
	s.T.Helper()
	s.Must(s.Environment.Taint(s.Ctx, node, Maintenance))
}

// Place starts a Deployment with this layout, and returns its pods on each node.
func (s *Test) Place(app string, where Layout, options ...fixture.PodOption) map[string][]string {
	s.T.Helper()
	var nodes []string
	for _, node := range slices.Sorted(maps.Keys(where)) {
		nodes = append(nodes, slices.Repeat([]string{node}, where[node])...)
	}
	s.Must(s.Environment.Place(s.Ctx, app, nodes, options...))
	return s.PodsByNode(app)
}

// PodsByNode returns a workload's pods that are not terminating. Those with no node are under "".
func (s *Test) PodsByNode(app string) map[string][]string {
	s.T.Helper()
	pods, err := s.Pods(s.Ctx, app)
	s.Must(err)
	names := map[string][]string{}
	for _, pod := range pods {
		names[pod.Spec.NodeName] = append(names[pod.Spec.NodeName], pod.Namespace+"/"+pod.Name)
	}
	return names
}

// PodNames returns the same pods as one list.
func (s *Test) PodNames(app string) []string {
	s.T.Helper()
	return slices.Concat(slices.Collect(maps.Values(s.PodsByNode(app)))...)
}

// Bare returns a pod's name without its namespace.
func Bare(pod string) string { return path.Base(pod) }

// AwaitLayout waits until a workload's pods are all Ready, and laid out like this.
func (s *Test) AwaitLayout(app string, want Layout) {
	s.T.Helper()
	s.Must(s.Environment.AwaitLayout(s.Ctx, app, want))
}

// AwaitReady waits until a workload has exactly n pods, all Ready, and returns them.
func (s *Test) AwaitReady(app string, n int) []corev1.Pod {
	s.T.Helper()
	pods, err := s.Environment.AwaitReady(s.Ctx, app, n)
	s.Must(err)
	return pods
}

// AwaitPending returns a pod that has no node, once there is one.
func (s *Test) AwaitPending(app string) string {
	s.T.Helper()
	var pending []string
	s.Until(func() error {
		if pending = s.PodsByNode(app)[""]; len(pending) == 0 {
			return errors.New("no pod of " + app + " waits for a node")
		}
		return nil
	})
	return pending[0]
}

// AwaitUnschedulable returns a pod that fits no node, once there is one. A pod that is only Pending may be about to get a node.
func (s *Test) AwaitUnschedulable(app string) (name string) {
	s.T.Helper()
	s.Until(func() error {
		pods, err := s.Pods(s.Ctx, app)
		for i := range pods {
			if IsUnschedulable(&pods[i]) {
				name = pods[i].Namespace + "/" + pods[i].Name
				return nil
			}
		}
		return errors.Join(err, errors.New("no pod of "+app+" is unschedulable"))
	})
	return name
}

// Bind acts as the scheduler of a workload whose pods name one that does not run. It gives one Pending pod a node.
func (s *Test) Bind(app, node string) {
	s.T.Helper()
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: Bare(s.AwaitPending(app))}, Target: corev1.ObjectReference{Kind: "Node", Name: node}}
	s.Must(s.Client.CoreV1().Pods(Namespace).Bind(s.Ctx, binding, metav1.CreateOptions{}))
}

// KeepAvailable fails the test if the workload has fewer Ready pods at any moment from now on.
func (s *Test) KeepAvailable(app string, fewest int) {
	s.T.Helper()
	lowest, err := s.WatchReady(s.Ctx, app)
	s.Must(err)
	s.T.Cleanup(func() {
		if got := lowest(); got < fewest {
			s.T.Errorf("%s was down to %d Ready pods, want at least %d", app, got, fewest)
		}
	})
}

// Lacks returns an error unless the text holds all the words.
func Lacks(text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return fmt.Errorf("%q is not in %q", word, text)
		}
	}
	return nil
}
