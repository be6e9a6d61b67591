package report_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	f "github.com/reseat/reseat/internal/fixture"
)

const nodeMillis = 16_000

// fleet builds a cluster of 16-CPU nodes in three zones.
type fleet struct {
	objects f.Objects
	random  *rand.Rand
	// used is in millicores, by node.
	used []int
	apps int
}

// newFleet taints one node in so many, or none for zero.
func newFleet(nodes, taintEvery int) *fleet {
	fl := &fleet{random: rand.New(rand.NewPCG(1, 0)), used: make([]int, nodes)}
	for i := range nodes {
		options := []f.NodeOption{f.Zone("abc"[i%3:][:1]), f.Cores("16"), func(n *corev1.Node) { n.Status.Allocatable["memory"] = resource.MustParse("64Gi") }}
		if taintEvery > 0 && i%taintEvery == 1 {
			options = append(options, f.Tainted("maintenance"))
		}
		fl.objects = append(fl.objects, f.Node(fleetNode(i), options...))
	}
	return fl
}

func fleetNode(i int) string {
	if i < 0 {
		return "none"
	}
	return fmt.Sprintf("node-%04d", i)
}

func (fl *fleet) nextApp() string { return fmt.Sprintf("app-%05d", fl.apps) }

// deploy adds a Deployment with a pod on each of the nodes. On node -1 a pod is Pending.
func (fl *fleet) deploy(on []int, millis int, options ...f.PodOption) {
	names := make([]string, len(on))
	for i, node := range on {
		if names[i] = fleetNode(node); node >= 0 {
			fl.used[node] += millis
		}
	}
	common := []f.PodOption{f.In(fmt.Sprint("team-", fl.apps%100)), f.Requests(fmt.Sprint(millis, "m"), fmt.Sprint(3*millis, "Mi"))}
	fl.objects = append(fl.objects, f.App(fl.nextApp(), strings.Join(names, " "), append(common, options...)...)...)
	fl.apps++
}

// populate gives each node 30 pods of many sizes. A quarter of the apps spread over zones, and a tenth avoid their own replicas.
func (fl *fleet) populate(replicas func() int, more func(app string, replicas int) f.PodOption) *fleet {
	for next := 0; next < 30*len(fl.used); {
		on := make([]int, replicas())
		for i := range on {
			on[i], next = next%len(fl.used), next+1
		}
		var options []f.PodOption
		if draw := fl.random.IntN(20); draw < 5 {
			options = append(options, f.Spread(corev1.LabelTopologyZone, corev1.DoNotSchedule))
		} else if draw < 7 {
			options = append(options, f.Avoids(fl.nextApp(), corev1.LabelHostname))
		}
		if more != nil {
			options = append(options, more(fl.nextApp(), len(on)))
		}
		fl.deploy(on, 50+fl.random.IntN(350), options...)
	}
	return fl
}

// budgeted gives each app a PDB, and a Service if asked.
func (fl *fleet) budgeted(namespace func(app string) string, served bool) *fleet {
	return fl.populate(func() int { return 3 }, func(app string, replicas int) f.PodOption {
		budget := f.Budget(app, app, int32(replicas), int32(replicas-1))
		budget.Namespace = namespace(app)
		if fl.objects = append(fl.objects, budget); served {
			fl.objects = append(fl.objects, &corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Namespace: budget.Namespace, Name: app}, Spec: corev1.ServiceSpec{Selector: map[string]string{"app": app}},
			})
		}
		return f.In(budget.Namespace)
	})
}

// fill deals apps of 2 to 20 replicas round the nodes, until each is within 100m of its percentage.
func (fl *fleet) fill(percent func(node int) int, options func() []f.PodOption) *fleet {
	limits := make([]int, len(fl.used))
	for i := range limits {
		limits[i] = nodeMillis * percent(i) / 100
	}
	for next := 0; ; {
		millis, replicas := []int{100, 100, 250, 250, 500, 500, 1000}[fl.random.IntN(7)], []int{2, 3, 3, 6, 6, 10, 20}[fl.random.IntN(7)]
		var on []int
		for tried := 0; tried < len(limits) && len(on) < replicas; tried, next = tried+1, (next+1)%len(limits) {
			if fl.used[next]+millis <= limits[next] {
				on = append(on, next)
			}
		}
		switch {
		case len(on) > 0 && options != nil:
			fl.deploy(on, millis, options()...)
		case len(on) > 0:
			fl.deploy(on, millis)
		case millis == 100:
			return fl
		}
	}
}

// fillFirst leaves the nodes from the nth on empty.
func (fl *fleet) fillFirst(n, least, most int) *fleet {
	return fl.fill(func(node int) int {
		if node >= n {
			return 0
		}
		return least + fl.random.IntN(most-least+1)
	}, nil)
}

// backlog adds five Pending pods for each node, which are too large for a full one.
func (fl *fleet) backlog(options ...f.PodOption) *fleet {
	for range fl.used {
		fl.deploy(slices.Repeat([]int{-1}, 5), 3000+fl.random.IntN(3000), append(options, f.Unschedulable)...)
	}
	return fl
}

// oneApp deals a workload that spreads over zones round the nodes of two of them.
func (fl *fleet) oneApp(replicas int, options ...f.PodOption) *fleet {
	var on []int
	for node := 0; len(on) < replicas; node = (node + 1) % len(fl.used) {
		if node%3 != 2 {
			on = append(on, node)
		}
	}
	fl.deploy(on, 250, append(options, f.Spread(corev1.LabelTopologyZone, corev1.DoNotSchedule))...)
	return fl
}
