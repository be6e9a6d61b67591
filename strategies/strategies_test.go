package strategies_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/strategies"
)

// row is one strategy with its args on one cluster, and what it proposes, best first.
type row struct {
	name, args string
	objects    []f.Objects
	want       string
}

// check also holds that every pod that is not proposed has an explanation.
func check(t *testing.T, strategy string, rows []row) {
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			p := f.Policy(strings.TrimSpace(strategy + " " + r.args))
			s := p.Strategies[0]
			scene := &strategies.Scene{
				Cluster: f.ClusterUnder(p, r.objects...), Now: f.Now(), Nodes: p.NodeSelector,
				After: func(cluster.Event, *cluster.Node, *cluster.Taint) time.Duration { return 0 },
			}
			got := []string{}
			for _, target := range s.Targets(scene) {
				for _, proposal := range s.Evaluate(scene, target).Proposals {
					if got = append(got, proposal.Pod.Name); s.TargetOf(proposal.Pod) != target || proposal.Reason == "" {
						t.Errorf("%s is proposed under %s with the reason %q", proposal.Pod.Name, target, proposal.Reason)
					}
				}
			}
			if diff := cmp.Diff(strings.Fields(r.want), got); diff != "" {
				t.Errorf("proposals (-want +got):\n%s", diff)
			}
			for pod := range scene.Cluster.Pods() {
				if why := s.Explain; !slices.Contains(got, pod.Name) && (why(scene, pod) == "" || strings.Contains(why(scene, pod), "%!")) {
					t.Errorf("%s is explained by %q", pod.Name, why(scene, pod))
				}
			}
		})
	}
}

func on(node *corev1.Node, pods ...*corev1.Pod) []f.Objects {
	objects := f.Objects{node, f.Node("spare")}
	for _, pod := range pods {
		objects = append(objects, pod)
	}
	return []f.Objects{objects}
}

func asInit(p *corev1.Pod) {
	p.Status.InitContainerStatuses, p.Status.ContainerStatuses = p.Status.ContainerStatuses, nil
}

func TestPodLifeTime(t *testing.T) {
	asEphemeral := func(p *corev1.Pod) {
		p.Status.EphemeralContainerStatuses, p.Status.ContainerStatuses = p.Status.ContainerStatuses, nil
	}
	completed := func(ago time.Duration) f.PodOption {
		return func(p *corev1.Pod) {
			p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{
				Type: corev1.PodInitialized, Status: corev1.ConditionTrue, Reason: "PodCompleted", LastTransitionTime: metav1.NewTime(f.Now().Add(-ago)),
			})
		}
	}
	a := f.Node("a")
	errors := on(a, f.Pod("main", "a", f.Exited("Error", 3)), f.Pod("init", "a", f.Exited("Error", 3), asInit), f.Pod("debug", "a", f.Exited("Error", 3), asEphemeral))
	owned := on(a, f.Pod("bare", "a"), f.Pod("job", "a", f.Owner("Job", "j")), f.Pod("set", "a", f.Owner("ReplicaSet", "r")))
	unscheduled := on(a, f.Pod("pending", "", f.Phase(corev1.PodPending)))
	check(t, "PodLifeTime", []row{
		{"strictly older, oldest first", "{maxPodLifeTimeSeconds: 60}",
			on(a, f.Pod("at", "a", f.Aged(time.Minute)), f.Pod("over", "a", f.Aged(61*time.Second)), f.Pod("ancient", "a")), "ancient over"},
		{"a huge limit does not overflow", "{maxPodLifeTimeSeconds: 9223372036854775807}", owned, ""},
		{"a container's reason", "{states: [Error]}", errors, "main"},
		{"init containers", "{states: [Error], includingInitContainers: true}", errors, "init main"},
		{"ephemeral containers", "{states: [Error], includingEphemeralContainers: true}", errors, "debug main"},
		{"exit codes never read ephemeral containers", "{exitCodes: [3], includingEphemeralContainers: true}", errors, "main"},
		{"every criterion must hold", "{states: [Error], exitCodes: [4]}", errors, ""},
		{"the pod's reason", "{states: [NodeLost]}", on(a, f.Pod("lost", "a", func(p *corev1.Pod) { p.Status.Reason = "NodeLost" }), f.Pod("fine", "a")), "lost"},
		{"conditions", `{conditions: [{reason: PodCompleted, status: "True", minTimeSinceLastTransitionSeconds: 600}]}`,
			on(a, f.Pod("long-ago", "a", completed(10*time.Minute)), f.Pod("lately", "a", completed(time.Minute)), f.Pod("never", "a")), "long-ago"},
		{"owner kinds included", "{maxPodLifeTimeSeconds: 1, ownerKinds: {include: [Job]}}", owned, "job"},
		{"owner kinds excluded", "{maxPodLifeTimeSeconds: 1, ownerKinds: {exclude: [Job]}}", owned, "bare set"},
		{"namespaces and labels", "{maxPodLifeTimeSeconds: 1, namespaces: {exclude: [system]}, labelSelector: {matchLabels: {a: b}}}",
			on(a, f.Pod("in", "a", f.Label("a", "b")), f.Pod("unlabelled", "a"), f.Pod("elsewhere", "a", f.Label("a", "b"), f.In("system"))), "in"},
		{"a pod with no node, by state and age", "{maxPodLifeTimeSeconds: 1, states: [Pending]}", unscheduled, "pending"},
		{"but not by state alone", "{states: [Pending]}", unscheduled, ""},
		{"nor by age alone", "{maxPodLifeTimeSeconds: 1}", unscheduled, ""},
		{"a NotReady node's pods are not unknown", "{states: [Unknown]}", on(f.Node("a", f.Condition(corev1.ConditionFalse)), f.Pod("p", "a")), ""},
	})
}

func TestRemoveFailedPods(t *testing.T) {
	failed := f.Phase(corev1.PodFailed)
	pods := on(f.Node("a"), f.Pod("oom", "a", failed, f.Exited("OOMKilled", 137)), f.Pod("init", "a", failed, f.Exited("OOMKilled", 137), asInit),
		f.Pod("job", "a", failed, f.Owner("Job", "j")), f.Pod("young", "a", failed, f.Aged(time.Minute)), f.Pod("running", "a"))
	check(t, "RemoveFailedPods", []row{
		{"an hour by default", "", pods, "init job oom"},
		{"no wait", "{minPodLifetimeSeconds: 0}", pods, "init job oom young"},
		{"reasons", "{reasons: [OOMKilled]}", pods, "oom"},
		{"exit codes, with init containers", "{exitCodes: [137], includingInitContainers: true}", pods, "init oom"},
		{"owner kinds", "{excludeOwnerKinds: [Job]}", pods, "init oom"},
	})
}

func TestRemovePodsHavingTooManyRestarts(t *testing.T) {
	restarted := func(n int32, waiting string) f.PodOption {
		return f.Container(corev1.ContainerStatus{RestartCount: n, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: waiting}}})
	}
	pods := on(f.Node("a"), f.Pod("four", "a", restarted(4, "")), f.Pod("five", "a", restarted(5, "")),
		f.Pod("nine", "a", restarted(9, "CrashLoopBackOff")), f.Pod("init", "a", restarted(7, ""), asInit, f.Phase(corev1.PodPending)))
	check(t, "RemovePodsHavingTooManyRestarts", []row{
		{"most restarts first", "{podRestartThreshold: 5}", pods, "nine five"},
		{"init containers", "{podRestartThreshold: 5, includingInitContainers: true}", pods, "nine init five"},
		{"crash loops only", "{podRestartThreshold: 5, states: [CrashLoopBackOff]}", pods, "nine"},
		{"running only", "{podRestartThreshold: 5, includingInitContainers: true, states: [Running]}", pods, "nine five"},
	})
}

func TestRemovePodsViolatingNodeTaints(t *testing.T) {
	with := func(taint string) []f.Objects {
		return on(f.Node("a", f.Tainted(taint)), f.Pod("p", "a"), f.Pod("tolerant", "a", f.Tolerates("k")), f.Pod("done", "a", f.Phase(corev1.PodSucceeded)))
	}
	check(t, "RemovePodsViolatingNodeTaints", []row{
		{"NoSchedule", "", with("k=v"), "p"},
		{"NoExecute is Kubernetes' business", "", with("k=v:NoExecute"), ""},
		{"PreferNoSchedule", "", with("k=v:PreferNoSchedule"), ""},
		{"PreferNoSchedule included", "{includePreferNoSchedule: true}", with("k=v:PreferNoSchedule"), "p"},
		{"never Reseat's own", "{includePreferNoSchedule: true}", with(cluster.ConsolidatingTaint + ":PreferNoSchedule"), ""},
		{"excluded by key", "{excludedTaints: [k]}", with("k=v"), ""},
		{"excluded with another value", "{excludedTaints: [k=w]}", with("k=v"), "p"},
		{"included with its value", "{includedTaints: [k=v]}", with("k=v"), "p"},
		{"an empty list includes none", "{includedTaints: []}", with("k=v"), ""},
		{"lowest priority first", "", on(f.Node("a", f.Tainted("k")), f.Pod("high", "a", f.Priority(9)), f.Pod("low", "a", f.Priority(1))), "low high"},
	})
}

func TestRemovePodsViolatingNodeAffinity(t *testing.T) {
	selecting := func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{"disk": "ssd"} }
	pods := on(f.Node("a"), f.Pod("requires", "a", f.Requires("disk", "ssd")), f.Pod("selects", "a", selecting),
		f.Pod("prefers", "a", f.Prefers(corev1.LabelHostname, "spare")), f.Pod("dreams", "a", f.Prefers("disk", "ssd")))
	check(t, "RemovePodsViolatingNodeAffinity", []row{
		{"required", "{nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution]}", pods, "requires"},
		{"preferred", "{nodeAffinityType: [preferredDuringSchedulingIgnoredDuringExecution]}", pods, "prefers"},
	})
}

func TestRemovePodsViolatingInterPodAntiAffinity(t *testing.T) {
	avoids, web := f.Avoids("web", corev1.LabelTopologyZone), f.Label("app", "web")
	everywhere := func(p *corev1.Pod) {
		p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].NamespaceSelector = &metav1.LabelSelector{}
	}
	terminating := func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(f.Now())) }
	near := func(pods ...*corev1.Pod) []f.Objects {
		return append(on(f.Node("a", f.Zone("x")), pods...), f.Nodes("b", f.Zone("x")))
	}
	check(t, "RemovePodsViolatingInterPodAntiAffinity", []row{
		{"the whole domain", "", near(f.Pod("p", "a", avoids), f.Pod("q", "b", web)), "p"},
		{"not itself", "", near(f.Pod("p", "a", avoids, web)), ""},
		{"a terminating pod is no conflict", "", near(f.Pod("p", "a", avoids), f.Pod("q", "b", web, terminating)), ""},
		{"another namespace", "", near(f.Pod("p", "a", avoids), f.Pod("p", "b", web, f.In("other"))), ""},
		{"selected, under the same name", "", near(f.Pod("p", "a", avoids, everywhere), f.Pod("p", "b", web, f.In("other"))), "p"},
		{"preferred only when asked", "", near(f.Pod("p", "a", f.Dislikes("web", corev1.LabelTopologyZone)), f.Pod("q", "b", web)), ""},
	})
}

func TestRemoveDuplicates(t *testing.T) {
	image := func(p *corev1.Pod) { p.Spec.Containers[0].Image = "other:1" }
	owner := f.Owner("ReplicaSet", "r")
	check(t, "RemoveDuplicates", []row{
		{"the most crowded node first", "", []f.Objects{f.Nodes("a b c d e"), f.App("web", "a a b b b")}, "web-2 web-3 web-4 web-0 web-1"},
		{"other images are no duplicates", "", on(f.Node("a"), f.Pod("p", "a", owner), f.Pod("q", "a", owner, image)), ""},
		{"one feasible node", "", []f.Objects{f.Nodes("a"), f.Nodes("b", f.Cordoned), f.App("web", "a a")}, ""},
		{"namespaces", "{namespaces: {include: [shop]}}", []f.Objects{f.Nodes("a b"), f.App("web", "a a"), f.App("cart", "a a", f.In("shop"))}, "cart-0 cart-1"},
	})
}

func TestTopologySpreadCountsAsTheSchedulerDoes(t *testing.T) {
	hard := f.Spread(corev1.LabelTopologyZone, corev1.DoNotSchedule)
	with := func(change func(*corev1.TopologySpreadConstraint)) f.PodOption {
		return func(p *corev1.Pod) { change(&p.Spec.TopologySpreadConstraints[0]) }
	}
	skew2 := with(func(c *corev1.TopologySpreadConstraint) { c.MaxSkew = 2 })
	minDomains := with(func(c *corev1.TopologySpreadConstraint) { c.MinDomains = new(int32(3)) })
	byRevision := with(func(c *corev1.TopologySpreadConstraint) { c.MatchLabelKeys = []string{"pod-template-hash"} })
	honourTaints := with(func(c *corev1.TopologySpreadConstraint) { c.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor) })
	ignoreAffinity := with(func(c *corev1.TopologySpreadConstraint) { c.NodeAffinityPolicy = new(corev1.NodeInclusionPolicyIgnore) })
	zones := slices.Concat(f.Nodes("a", f.Zone("a"), f.Labelled("os", "w")), f.Nodes("b", f.Zone("b"), f.Labelled("os", "w")))
	other := f.Pods("old", "b b", f.Label("app", "web"), f.Label("pod-template-hash", "v0"))
	otherOn := func(options ...f.NodeOption) f.Objects {
		return slices.Concat(f.Nodes("b2", append(options, f.Zone("b"))...), f.Pods("old", "b2 b2", f.Label("app", "web")))
	}
	windows := f.Requires("os", "w")
	check(t, "RemovePodsViolatingTopologySpreadConstraint", []row{
		{"only the crowded domain", "", []f.Objects{zones, f.App("web", "a a a b", hard)}, "web-0 web-1 web-2"},
		{"within maxSkew", "", []f.Objects{zones, f.App("web", "a a a b", hard, skew2)}, ""},
		{"minDomains measures from zero", "", []f.Objects{zones, f.App("web", "a a a b", hard, skew2, minDomains)}, "web-0 web-1 web-2"},
		{"pods without the constraint count", "", []f.Objects{zones, other, f.App("web", "a a", hard)}, ""},
		{"unless matchLabelKeys leaves them out", "", []f.Objects{zones, other, f.App("web", "a a", hard, byRevision)}, "web-0 web-1"},
		{"a tainted node's pods count", "", []f.Objects{zones, otherOn(f.Tainted("k")), f.App("web", "a a", hard)}, ""},
		{"unless taints are honoured", "", []f.Objects{zones, otherOn(f.Tainted("k")), f.App("web", "a a", hard, honourTaints)}, "web-0 web-1"},
		{"an unselected node's pods do not", "", []f.Objects{zones, otherOn(), f.App("web", "a a", hard, windows)}, "web-0 web-1"},
		{"unless affinity is ignored", "", []f.Objects{zones, otherOn(), f.App("web", "a a", hard, windows, ignoreAffinity)}, ""},
		{"a dead zone is nowhere to go", "", []f.Objects{zones, f.Nodes("c", f.Zone("c"), f.Condition(corev1.ConditionUnknown)), f.App("web", "a a b b", hard)}, ""},
	})
}

func TestReturnPodsToToleratedNodes(t *testing.T) {
	wildcard := f.Tolerating(corev1.Toleration{Operator: corev1.TolerationOpExists})
	pods := on(f.Node("spot", f.Tainted("pool=spot")), f.Pod("away", "spare", f.Tolerates("pool")), f.Pod("home", "spot", f.Tolerates("pool")),
		f.Pod("wildcard", "spare", wildcard), f.Pod("plain", "spare"))
	check(t, "ReturnPodsToToleratedNodes", []row{
		{"by key only", "", pods, "away"},
		{"includedTaints", "{includedTaints: [pool=gpu]}", pods, ""},
		{"not for Kubernetes' own taints", "", on(f.Node("a", f.Tainted(corev1.TaintNodeDiskPressure)), f.Pod("p", "spare", f.Tolerates(corev1.TaintNodeDiskPressure))), ""},
	})
}
