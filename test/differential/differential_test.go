// Package differential holds internal/placement to the real kube-scheduler, on seeded random clusters and pods.
package differential

import (
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	model "github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/trim"
	"github.com/reseat/reseat/test/cluster"
)

var (
	firstSeed = flag.Uint64("seed", 1, "seed of the first random cluster; each further cluster takes the next")
	minPods   = flag.Int("pods", 300, "how many pods to schedule at least")
)

const (
	podsPerCluster = 60
	// The scheduler breaks ties at random, so a seed does not fix which features are decisive. A run goes on until all
	// have been, for up to this many more pods.
	extraPods = 1500
)

func TestPlacementAgreesWithTheScheduler(t *testing.T) {
	c := cluster.StartForTest(t, cluster.Options{NoScheduler: true, NoControllerManager: true, NoKubelets: true})
	shared := createShared(t, c)
	tally := &tally{features: features, unproven: slices.Concat(scorePlugins, slices.Sorted(maps.Keys(features)))}
	oldScheduler := cluster.Minor(t) < 34
	if oldScheduler {
		t.Log("No pod has a sidecar or is BestEffort: an older scheduler scores both otherwise, and overlooks a sidecar's host ports.")
		tally.unproven = slices.DeleteFunc(tally.unproven, func(name string) bool { return name == "sidecar" || name == "sidecar's host port" })
	}
	seed := *firstSeed
	for ; tally.pods < *minPods || (len(tally.unproven) > 0 && tally.pods < *minPods+extraPods && !t.Failed()); seed++ {
		rc := &randomCluster{
			dice: dice{rand.New(rand.NewPCG(seed, 0))}, t: t, client: c.Client, profile: profiles[seed%uint64(len(profiles))],
			objects: slices.Clone(shared), owners: map[string]*metav1.OwnerReference{}, oldScheduler: oldScheduler,
		}
		rc.populate(c.Version)
		// The pods' owners must exist before the scheduler starts.
		pods := make([]*corev1.Pod, podsPerCluster)
		for i := range pods {
			pods[i] = rc.newPod()
		}
		s := startScheduler(t, c)
		for _, pod := range pods {
			asked, answered := rc.schedule(s, pod)
			tally.compare(t, seed, asked, answered)
		}
		s.Kill()
		must(t, c.Reset(t.Context()))
	}
	tally.finish(t, c.Version, seed-1)
}

// createShared makes what outlives a random cluster.
func createShared(t *testing.T, c *cluster.Cluster) []runtime.Object {
	rc := &randomCluster{t: t}
	for _, name := range namespaces {
		add(rc, c.Client.CoreV1().Namespaces(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"team": teams[name]}}})
	}
	add(rc, c.Client.NodeV1().RuntimeClasses(), &nodev1.RuntimeClass{
		ObjectMeta: metav1.ObjectMeta{Name: sandbox}, Handler: sandbox,
		Overhead: &nodev1.Overhead{PodFixed: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("750m"), corev1.ResourceMemory: resource.MustParse("900Mi")}},
	})
	return rc.objects
}

// schedule hands one pod to the scheduler. It stays if it is bound; otherwise it goes, or it might be bound later.
func (rc *randomCluster) schedule(s scheduler, pod *corev1.Pod) (sample, answer) {
	pods, from := rc.client.CoreV1().Pods(pod.Namespace), s.Len()
	asked := sample{pod: create(rc, pods, pod), objects: rc.objects, config: rc.profile.config}
	answered := s.await(rc.t, from, pod)
	if answered.node == "" {
		must(rc.t, pods.Delete(rc.t.Context(), pod.Name, metav1.DeleteOptions{}))
	} else {
		bound := asked.pod.DeepCopy()
		bound.Spec.NodeName = answered.node
		rc.objects = append(rc.objects, bound)
	}
	return asked, answered
}

// scores holds each feasible node's distance below the best score, which is all that matters of a score.
type scores map[string]int64

func (s scores) belowBest() scores {
	if len(s) > 0 {
		best := slices.Max(slices.Collect(maps.Values(s)))
		for node := range s {
			s[node] = best - s[node]
		}
	}
	return s
}

// sameChoice reports whether the same nodes are feasible, and the same ones best.
func (s scores) sameChoice(other scores) bool {
	return maps.EqualFunc(s, other, func(a, b int64) bool { return (a == 0) == (b == 0) })
}

// predict also returns why each other node is ruled out.
func (s sample) predict() (predicted scores, ruledOut map[string]string) {
	c := model.New()
	for _, object := range s.objects {
		if trimmed := trim.Object(object); trimmed != nil {
			c.Apply(trimmed, time.Time{})
		}
	}
	cycle := (&placement.Placer{Cluster: c, Config: s.config}).PreFilter(trim.Pod(s.pod).Template)
	predicted, ruledOut = scores{}, map[string]string{}
	for _, scored := range cycle.Rank(cycle.Feasible()) {
		predicted[scored.Node.Name] = scored.Score
	}
	for _, node := range c.Nodes() {
		if why := cycle.Why(node); why != "" {
			ruledOut[node.Name] = why
		}
	}
	return predicted.belowBest(), ruledOut
}

type tally struct {
	figures
	features map[string]func(*sample)
	// unproven holds the features and score plugins that have not been decisive yet.
	unproven []string
}

type figures struct {
	pods, bound, withChoice                                    int
	sameSchedulability, chosenFeasible, chosenBest, sameScores int
}

func (n *tally) finish(t *testing.T, version string, lastSeed uint64) {
	t.Logf("kube-scheduler %s, seeds %d to %d: %+v", version, *firstSeed, lastSeed, n.figures)
	if len(n.unproven) > 0 {
		t.Errorf("never decisive: %q", n.unproven)
	}
}

// compare demands the same feasible nodes with the same scores, which implies each of the weaker figures.
func (n *tally) compare(t *testing.T, seed uint64, asked sample, answered answer) {
	predicted, ruledOut := asked.predict()
	actual := answered.scores("")
	below, feasible := predicted[answered.node]
	count := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	n.pods++
	count(&n.bound, answered.node != "")
	count(&n.withChoice, len(actual) > 1)
	count(&n.sameSchedulability, (len(predicted) > 0) == (answered.node != ""))
	count(&n.chosenFeasible, feasible)
	count(&n.chosenBest, feasible && below == 0)
	if !maps.Equal(predicted, actual) || below != 0 {
		spec, err := yaml.Marshal(asked.pod.Spec)
		must(t, err)
		t.Errorf("seed %d, pod %s/%s %v\nbelow the best score:\n  model     %v\n  scheduler %v\nruled out: %q\nplugins: %v\n%s\n%s",
			seed, asked.pod.Namespace, asked.pod.Name, asked.pod.Labels, predicted, actual, ruledOut, answered.plugins, answered.line, spec)
		return
	}
	n.sameScores++
	n.unproven = slices.DeleteFunc(n.unproven, func(name string) bool {
		hide, ok := n.features[name]
		if !ok {
			return !answered.scores(name).sameChoice(actual)
		}
		blind := asked
		hide(&blind)
		guessed, _ := blind.predict()
		return !guessed.sameChoice(actual)
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
