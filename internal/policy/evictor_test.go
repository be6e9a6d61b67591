package policy

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

var selectorsAsText = cmp.Comparer(func(a, b labels.Selector) bool {
	return (a == nil) == (b == nil) && (a == nil || (a.String() == b.String() && a.Empty() == b.Empty()))
})

func TestEvictor(t *testing.T) {
	selector := func(key string) labels.Selector { return labels.SelectorFromSet(labels.Set{key: "x"}) }
	for args, change := range map[string]func(*Evictor){
		"":                                  func(*Evictor) {},
		"{nodeFit: off}":                    func(e *Evictor) { e.NodeFit = ptr.To(false) },
		"{nodeFit: true, minPodAge: 0s}":    func(e *Evictor) { e.NodeFit, e.MinPodAge = ptr.To(true), ptr.To(time.Duration(0)) },
		"{priorityThreshold: {value: 0}}":   func(e *Evictor) { e.PriorityValue = ptr.To[int32](0) },
		"{priorityThreshold: {name: high}}": func(e *Evictor) { e.PriorityClass = "high" },
		"{noEvictionPolicy: Mandatory}":     func(e *Evictor) { e.MandatoryNoEviction = true },
		"{nodeSelector: a=x, labelSelector: {matchLabels: {b: x}}, namespaceLabelSelector: {matchLabels: {c: x}}}": func(e *Evictor) {
			e.NodeSelector, e.LabelSelector, e.NamespaceSelector = selector("a"), selector("b"), selector("c")
		},
		"{evictLocalStoragePods: true, evictSystemCriticalPods: true, ignorePvcPods: true}": func(e *Evictor) {
			e.Protections = map[Protection]bool{DaemonSetPods: true, FailedBarePods: true, PodsWithPVC: true}
		},
		"{evictDaemonSetPods: true, evictFailedBarePods: true, ignorePodsWithoutPDB: true}": func(e *Evictor) {
			e.Protections = map[Protection]bool{PodsWithLocalStorage: true, SystemCriticalPods: true, PodsWithoutPDB: true}
		},
		"{ignorePvcPods: false, podProtections: {defaultDisabled: [DaemonSetPods], extraEnabled: [PodsWithPVC], config: {PodsWithPVC: {protectedStorageClasses: [{name: fast}]}}}}": func(e *Evictor) {
			delete(e.Protections, DaemonSetPods)
			e.Protections[PodsWithPVC], e.StorageClasses = true, []string{"fast"}
		},
	} {
		t.Run(args, func(t *testing.T) {
			want := &Evictor{
				LabelSelector: labels.Everything(), NamespaceSelector: labels.Everything(), NodeSelector: labels.Everything(),
				Protections: map[Protection]bool{PodsWithLocalStorage: true, DaemonSetPods: true, SystemCriticalPods: true, FailedBarePods: true},
			}
			change(want)
			assertEqual(t, want, mustLoad(t, withArgs(defaultEvictor, args)+"nodeSelector: a=x").Strategies[0].Evictor, selectorsAsText)
		})
	}
}

func TestNoNodeFitsABadSelector(t *testing.T) {
	policy, _ := Load([]byte(withArgs(defaultEvictor, "{nodeSelector: a b, nodeFit: true}")))
	assertEqual(t, false, policy.Strategies[0].Evictor.NodeSelector.Matches(labels.Set{"a": "b"}))
}

func TestProblemsOfTheEvictor(t *testing.T) {
	evictor := func(args string, want ...string) problemCase {
		return problemsOf(args, withArgs(defaultEvictor, args), want...)
	}
	runProblemCases(t,
		evictor("{priorityThreshold: {value: 1, name: high}}", "line 6: error: …not both"),
		evictor("{priorityThreshold: {value: 2000000001}}", "line 6: error: …must be at most 2000000000…"),
		evictor("{noEvictionPolicy: mandatory}", "line 6: error: …did you mean Mandatory?"),
		evictor("{nodeSelector: a b, nodeFit: true}", "line 6: warning: …is not a label selector, so no node fits…"),
		evictor("{priorityThreshold: {value: 2000000001}, evictSystemCriticalPods: true}", "line 6: warning: …must be at most 2000000000…"),
		evictor("{nodeSelector: pool=spot}", "line 6: warning: …args.nodeSelector: picks the nodes that pods may move to…set nodeSelector at the top level"),
		problemsOf("other sources", withArgs(defaultEvictor, "{nodeSelector: pool=spot}")+"nodeSelector: os=linux", "line 6: warning: …picks the nodes…"),
		problemsOf("the same sources", withArgs(defaultEvictor, "{nodeSelector: pool=spot}")+"nodeSelector: os=linux,pool=spot"),
		problemsOf("in a strategy", withArgs("RemoveDuplicates", "{nodeSelector: pool=spot}"),
			"line 6: error: …it belongs at the top level, where it limits every profile to the pods on those nodes, or under a profile's scope; its args are…"),
		problemsOf("beside the args", withArgs(defaultEvictor, "{}\n    nodeSelector: pool=spot"), "line 7: warning: …it belongs at the top level, where…"),
		evictor("{nodeSelector: a b}", "line 6: warning: …is not a label selector…"),
		evictor("{podProtections: {defaultDisabled: [PodsWithPVC]}}", "line 6: error: …can be listed only under extraEnabled"),
		evictor("{podProtections: {extraEnabled: [PodsWithPVC, PodsWithPVC, PodsWithoutPdb]}}", "…listed twice", "…did you mean PodsWithoutPDB?"),
		evictor("{evictDaemonSetPods: true, podProtections: {extraEnabled: [PodsWithPVC]}}", "line 6: error: …list DaemonSetPods under podProtections.defaultDisabled instead"),
		evictor("{podProtections: {config: {PodsWithPVC: {protectedStorageClasses: [{name: a}]}}}}", "line 6: warning: …has no effect unless…"),
		evictor("{podProtections: {extraEnabled: [PodsWithPVC], config: {PodsWithPVC: {protectedStorageClasses: [{}]}}}}", "line 6: error: …must name a StorageClass"),
	)
}
