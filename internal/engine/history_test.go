package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
)

var (
	nodeNames = []string{"n0", "n1", "n2", "n3", "n4", "n5"}
	appNames  = []string{"api", "db", "web", "cache", "batch", "logs"}
	appKinds  = map[string]cluster.Kind{
		"api": cluster.KindDeployment, "web": cluster.KindDeployment, "cache": cluster.KindDeployment,
		"db": cluster.KindStatefulSet, "batch": cluster.KindJob, "logs": cluster.KindDaemonSet,
	}

	strategyChoices = [][]string{
		{taints, taints + " {includePreferNoSchedule: true}"},
		{duplicates},
		{spread, softSpread, spreadWithoutRoom},
		{antiAffinity, antiAffinity + " {includePreferred: true}"},
		{"RemovePodsViolatingNodeAffinity {nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution, preferredDuringSchedulingIgnoredDuringExecution]}"},
		{podAffinity, preferredPodAffinity},
		{"ReturnPodsToToleratedNodes"},
		{low, "LowNodeUtilization {useDeviationThresholds: true, thresholds: {cpu: 10}, targetThresholds: {cpu: 10}}"},
		{high, highWith("parallelNodes: 2, fillTo: {cpu: 80}")},
		{makeRoom},
		{unblock},
		{unknownPods},
		{matching(moveOffFaulty), matching(moveOffFaulty+", for: 90s", removeCrashed), matching(moveBigOffSSD, removeCrashed+", for: 4m"), matching(moveOffFaulty, moveBigOffSSD+", for: 30s", removeCrashedOnFaulty)},
		{"RemoveFailedPods"},
		{"RemovePodsHavingTooManyRestarts {podRestartThreshold: 5}"},
	}

	scopes = []string{
		"{nodeSelector: disk=ssd}", "{nodeSelector: disk!=ssd}", "{nodeSelector: " + zone + "=x}", "{namespaceSelector: team=a}", "{namespaceSelector: team!=a, podSelector: app!=db}",
		"{podSelector: 'app in (web, db)'}", `{podExpression: 'object.metadata.labels["app"] != "api"', nodeSelector: ` + zone + "!=y}",
	}
	ownMoves = []string{"", "moves: {surge: Always}, ", "moves: {surge: Never, steer: true}, "}

	nodeTraits = map[string]f.NodeOption{
		"small": f.Cores("2"), "large": f.Cores("8"), "ssd": f.Labelled("disk", "ssd"), "cordoned": f.Cordoned,
		"spot": f.Tainted("pool=spot"), "broken": f.Tainted("broken"), "old": f.Tainted("old:PreferNoSchedule"),
		"not ready": f.Condition(corev1.ConditionFalse), "kept": annotated(scaleDownDisabled, "true"), "faulty": faultyNode,
	}

	podTraits = map[string]f.PodOption{
		"big": f.CPU("1200m"), "medium": f.CPU("600m"), "tolerates spot": f.Tolerates("pool"), "scratch": f.Scratch, "port": f.HostPort(80),
		"zone spread": f.Spread(zone, corev1.DoNotSchedule), "soft zone spread": f.Spread(zone, corev1.ScheduleAnyway),
		"host spread": f.Spread(host, corev1.DoNotSchedule), "requires ssd": f.Requires("disk", "ssd"), "prefers ssd": f.Prefers("disk", "ssd"),
		"avoids web": f.Avoids("web", host), "dislikes api": f.Dislikes("api", host), "dislikes db's zone": f.Dislikes("db", zone),
		"needs cache's zone": needs("cache", zone), "needs api": needs("api", host), "needs web's zone": needs("web", zone), "likes db": likes("db", host, 50),
		"some pinned": onlyReplicas("135", selects("disk", "ssd")), "some large": onlyReplicas("02", f.CPU("2100m")),
	}
)

// history is a random cluster under a random policy, and random things that happen to it.
type history struct {
	*env
	draw *rapid.T
	// models holds a pod of each app, for scaling up.
	models map[string]*cluster.Pod
	// restartsInFlight counts the restarts that had a move to take over.
	restartsInFlight int
}

func some[T any](t *rapid.T, label string, from map[string]T, most int) []T {
	var picked []T
	for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(slices.Sorted(maps.Keys(from))), 0, most, rapid.ID).Draw(t, label) {
		picked = append(picked, from[name])
	}
	return picked
}

func randomNode(t *rapid.T, name string, options ...f.NodeOption) f.Objects {
	options = append(options, f.Zone(rapid.SampledFrom([]string{"x", "y", "z"}).Draw(t, name+"'s zone")))
	return f.Nodes(name, append(options, some(t, name, nodeTraits, 2)...)...)
}

func randomNamespace(t *rapid.T) *corev1.Namespace {
	return namespaceOfTeam(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "team"))
}

func randomApp(t *rapid.T, name string, nodes []string) f.Objects {
	if appKinds[name] == cluster.KindDaemonSet {
		return f.Pods(name, strings.Join(nodes, " "), f.Owner("DaemonSet", name), f.Tolerates("pool"))
	}
	on, traits := rapid.SliceOfN(rapid.SampledFrom(nodes), 1, 6).Draw(t, name+" is on"), some(t, name, podTraits, 3)
	if appKinds[name] == cluster.KindDeployment {
		return f.App(name, strings.Join(on, " "), traits...)
	}
	pods := f.Pods(name, strings.Join(on, " "), append(traits, f.Owner(string(appKinds[name]), name))...)
	if appKinds[name] == cluster.KindStatefulSet {
		return append(pods, statefulSet(name, int32(len(on))))
	}
	return pods
}

func randomStrategies(t *rapid.T, sparse bool) (entries []string) {
	all := rapid.Bool().Draw(t, "all strategies")
	for _, choices := range strategyChoices {
		if entry := rapid.SampledFrom(choices).Draw(t, "args"); all || (sparse && (choices[0] == high || choices[0] == makeRoom)) || rapid.Bool().Draw(t, entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// newHistory may have two profiles. ownSettings holds what the second may set for itself.
func newHistory(t *rapid.T, ownSettings []string, settings ...string) *history {
	// Few random clusters can be packed or have room to make, so some are made for it: more nodes, all alike, and the Job on one of them.
	sparse := rapid.IntRange(0, 4).Draw(t, "sparse") == 4
	evictor := rapid.SampledFrom([]string{"", "DefaultEvictor {nodeFit: true}", noFit, "DefaultEvictor {evictDaemonSetPods: true}"}).Draw(t, "evictor")
	settings = append(settings, append(randomStrategies(t, sparse), evictor)...)
	if rapid.IntRange(0, 2).Draw(t, "scoped") == 2 {
		own := rapid.SampledFrom(ownSettings).Draw(t, "own settings")
		settings = slices.Concat(settings, []string{"profile scope: " + rapid.SampledFrom(scopes).Draw(t, "scope"), "---"},
			randomStrategies(t, false), []string{evictor, "profile " + own + "scope: " + rapid.SampledFrom(scopes).Draw(t, "second scope")})
	}
	surge := rapid.SampledFrom([]string{"Never", "WhenNeeded", "Always"}).Draw(t, "surge")
	ranked := rapid.SliceOfNDistinct(rapid.SampledFrom(strategyChoices), 0, 5, func(choices []string) string { return choices[0] }).Draw(t, "priorities")
	var priorities []string
	for _, choices := range ranked {
		priorities = append(priorities, strings.Fields(choices[0])[0])
	}
	settings = append(settings, fmt.Sprintf("moves: {surge: %s, steer: %t}\npriorities: [%s]", surge, rapid.Bool().Draw(t, "steer"), strings.Join(priorities, ", ")))
	h := &history{draw: t, models: map[string]*cluster.Pod{}}
	nodes := nodeNames[:rapid.IntRange(2, len(nodeNames)).Draw(t, "nodes")]
	p := f.Policy(settings...)
	evaluator := f.Evaluator(p)
	parts := []f.Objects{{randomNamespace(t)}}
	if sparse {
		nodes = nodeNames
		parts = append(parts, f.Nodes(strings.Join(nodes, " "), f.Cores("8"), f.Zone("x")))
	} else {
		for _, name := range nodes {
			parts = append(parts, randomNode(t, name))
		}
	}
	for _, name := range appNames {
		on := nodes
		if sparse && appKinds[name] == cluster.KindJob {
			on = nodes[:1]
		}
		app := randomApp(t, name, on)
		parts, h.models[name] = append(parts, app), evaluator.Object(app[0]).(*cluster.Pod)
	}
	sizes := []string{"", "1900m", "3", "3600m"}
	if sparse {
		sizes = []string{"", "7700m", "7900m"}
	}
	if size := rapid.SampledFrom(sizes).Draw(t, "pending"); size != "" {
		big := pendingApp("big", size, some(t, "big", podTraits, 1)...)
		parts, h.models["big"] = append(parts, big), evaluator.Object(big[0]).(*cluster.Pod)
	}
	h.env = newEnv(t, p, parts...)
	// A new pod has not crashed, whatever the one before it did.
	h.FakeCluster.Fresh = func(pod *cluster.Pod) {
		if model := h.models[pod.Labels.Get("app")]; model != nil {
			pod.Inherit(model)
		}
	}
	ties := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "ties"), 0))
	h.FakeCluster.Pick = func(_ *cluster.Pod, best []*cluster.NodeInfo) string { return best[ties.IntN(len(best))].Name }
	// One new pod of an app never gets Ready.
	unlucky := rapid.SampledFrom([]string{"", "api", "web"}).Draw(t, "unlucky")
	h.FakeCluster.Run = func(pod *cluster.Pod) {
		if pod.Workload.Name == unlucky {
			pod.Ready, unlucky = false, ""
		}
	}
	return h
}

func (h *history) unfold() {
	t := h.draw
	waits := rapid.SampledFrom([]time.Duration{0, 20 * time.Millisecond, 3 * time.Second, 20 * time.Second, 2 * time.Minute, 20 * time.Minute})
	for range rapid.IntRange(0, 12).Draw(t, "events") {
		h.run(waits.Draw(t, "wait"))
		if rapid.IntRange(0, 3).Draw(t, "restart") == 3 {
			h.restartsInFlight += min(1, len(h.Engine.Snapshot().InFlight))
			h.restart()
		}
		switch rapid.SampledFrom([]string{"node", "app", "node", "app", "namespace"}).Draw(t, "to") {
		case "node":
			h.strikeNode(rapid.SampledFrom(nodeNames).Draw(t, "node"))
		case "app":
			h.strikeApp(rapid.SampledFrom(appNames).Draw(t, "app"))
		default:
			h.apply(randomNamespace(t))
		}
		h.syncStatefulSet("db")
	}
}

func (h *history) owner(app string) *cluster.Owner {
	return h.FakeCluster.Objects().Owner(h.models[app].Workload)
}

// syncStatefulSet does what its controller would about the pods that the history has removed, failed or scaled away.
func (h *history) syncStatefulSet(name string) {
	for ordinal := range 20 {
		podName, wanted := fmt.Sprintf("%s-%d", name, ordinal), ordinal < h.owner(name).Replicas
		switch pod := h.FakeCluster.Objects().Pod(f.Namespace, podName); {
		case wanted && (pod == nil || (pod.Finished() && !pod.Terminating)):
			h.FakeCluster.Create(h.models[name].With(func(p *cluster.Pod) { p.Name = podName }), "")
		case !wanted && pod != nil && !pod.Terminating:
			h.FakeCluster.Delete(pod, "")
		}
	}
}

// replace makes a new pod where a ReplicaSet or a Job would.
func (h *history) replace(pod *cluster.Pod) {
	if kind := pod.Workload.Kind; kind == cluster.KindDeployment || kind == cluster.KindJob {
		h.FakeCluster.Create(h.models[pod.Workload.Name], "")
	}
}

// scale changes an app's size by one. A Job's pod completes instead.
func (h *history) scale(name string, by int, pod *cluster.Pod) {
	if owner := h.owner(name); owner != nil {
		scaled := *owner
		scaled.Replicas = max(0, owner.Replicas+by)
		h.FakeCluster.Apply(&scaled)
	}
	switch {
	case by > 0:
		h.replace(pod)
	case appKinds[name] == cluster.KindDeployment:
		h.FakeCluster.Delete(pod, "")
	case appKinds[name] == cluster.KindJob:
		h.FakeCluster.Apply(pod.With(func(p *cluster.Pod) { p.Phase, p.Ready = corev1.PodSucceeded, false }))
	}
}

func (h *history) strikeNode(name string) {
	objects := h.FakeCluster.Objects()
	node := objects.Node(name)
	switch event := rapid.SampledFrom([]string{"set", "set", "lose", "remove", "report"}).Draw(h.draw, "event"); {
	case node == nil || event == "set":
		for _, object := range randomNode(h.draw, name, f.Condition(corev1.ConditionTrue)) {
			if changed, ok := h.trim(object).(*cluster.Node); ok && node != nil {
				h.FakeCluster.Apply(changed.With(func(n *cluster.Node) { n.SetOwnTaint(node.Closing()) }))
			} else {
				h.apply(object)
			}
		}
		for _, pod := range slices.Clone(objects.PodsOn(name)) {
			if pod.Terminating {
				h.FakeCluster.Apply(cluster.Deleted{Object: pod.Ref()})
			} else if !pod.Finished() {
				h.FakeCluster.Apply(pod.With(func(p *cluster.Pod) { p.Phase, p.Ready = corev1.PodRunning, true }))
			}
		}
	case event == "report": // nothing changes but what the rules make of the node
		like := h.trim(f.Node(name, some(h.draw, "reports", map[string]f.NodeOption{"faulty": faultyNode, "ssd": nodeTraits["ssd"]}, 2)...)).(*cluster.Node)
		h.FakeCluster.Apply(node.With(func(n *cluster.Node) { n.Answers = like.Answers }))
	case event == "lose":
		if !node.Lost() {
			h.lose(name)
		}
	default:
		h.FakeCluster.Apply(cluster.Deleted{Object: node.Ref()})
		for _, pod := range slices.Clone(objects.PodsOn(name)) {
			if h.FakeCluster.Apply(cluster.Deleted{Object: pod.Ref()}); pod.Live() {
				h.replace(pod)
			}
		}
	}
}

func (h *history) strikeApp(name string) {
	pods := h.pods(name)
	if len(pods) == 0 {
		return
	}
	pod := pods[rapid.IntRange(0, len(pods)-1).Draw(h.draw, "pod")]
	replicas := int32(len(pods))
	like := func(options ...f.PodOption) *cluster.Pod {
		return h.trim(f.Pod(pod.Name, pod.NodeName, options...)).(*cluster.Pod)
	}
	switch rapid.SampledFrom([]string{"scale up", "scale down", "delete", "fail", "crash", "protect", "unprotect", "budget", "no budget"}).Draw(h.draw, "event") {
	case "scale up":
		h.scale(name, 1, pod)
	case "scale down":
		h.scale(name, -1, pod)
	case "delete":
		h.FakeCluster.Delete(pod, "")
	case "fail":
		h.FakeCluster.Apply(pod.With(func(p *cluster.Pod) { p.Phase, p.Ready = corev1.PodFailed, false }))
		h.replace(pod)
	case "crash":
		h.FakeCluster.Apply(pod.With(func(p *cluster.Pod) { p.Detail = like(f.Container(corev1.ContainerStatus{RestartCount: 9})).Detail }))
	case "protect":
		template := *pod.Template
		template.Marks |= cluster.MarkNeverEvict
		h.FakeCluster.Apply(pod.With(func(p *cluster.Pod) { p.Template = &template }))
	case "unprotect":
		h.FakeCluster.Apply(pod.With(func(p *cluster.Pod) { p.Template = h.models[name].Template }))
	case "budget":
		h.apply(f.Budget(name, name, replicas, replicas-rapid.Int32Range(0, min(2, replicas)).Draw(h.draw, "allowed")))
	default:
		h.FakeCluster.Apply(cluster.Deleted{Object: cluster.Ref{Kind: cluster.KindBudget, Namespace: f.Namespace, Name: name}})
	}
}

// activity counts everything that the engine has done to the cluster.
func (r *env) activity() string {
	return fmt.Sprintf("%d evictions, %d steps of surges and %d of plans", len(r.Evictions), len(r.Surges), len(r.Consolidations))
}
