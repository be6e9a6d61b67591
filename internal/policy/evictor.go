package policy

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

const defaultEvictor = "DefaultEvictor"

type evictorArgs struct {
	NodeFit                *bool                 `json:"nodeFit"`
	NodeSelector           string                `json:"nodeSelector"`
	LabelSelector          *metav1.LabelSelector `json:"labelSelector"`
	NamespaceLabelSelector *metav1.LabelSelector `json:"namespaceLabelSelector"`
	PriorityThreshold      struct {
		Value *int32 `json:"value"`
		Name  string `json:"name"`
	} `json:"priorityThreshold"`
	MinReplicas      uint           `json:"minReplicas"`
	MinPodAge        *time.Duration `json:"minPodAge"`
	NoEvictionPolicy string         `json:"noEvictionPolicy"`
	PodProtections   struct {
		DefaultDisabled []Protection `json:"defaultDisabled"`
		ExtraEnabled    []Protection `json:"extraEnabled"`
		Config          struct {
			PodsWithPVC struct {
				ProtectedStorageClasses []struct {
					Name string `json:"name"`
				} `json:"protectedStorageClasses"`
			} `json:"PodsWithPVC"`
		} `json:"config"`
	} `json:"podProtections"`
	legacyProtections
	IgnorePodsWithoutPDB bool `json:"ignorePodsWithoutPDB"`
}

// legacyProtections is the booleans that v1alpha1 has at its top level.
type legacyProtections struct {
	EvictLocalStoragePods   bool `json:"evictLocalStoragePods"`
	EvictDaemonSetPods      bool `json:"evictDaemonSetPods"`
	EvictSystemCriticalPods bool `json:"evictSystemCriticalPods"`
	EvictFailedBarePods     bool `json:"evictFailedBarePods"`
	IgnorePvcPods           bool `json:"ignorePvcPods"`
}

func readEvictor(d decoder, at *node) *Evictor {
	var a evictorArgs
	d.decodeArgs(defaultEvictor, at, &a)
	e := &Evictor{
		LabelSelector:       asSelector(d.report, at.get("labelSelector"), a.LabelSelector),
		NamespaceSelector:   asSelector(d.report, at.get("namespaceLabelSelector"), a.NamespaceLabelSelector),
		NodeSelector:        a.destinations(d.report, at.get("nodeSelector")),
		Protections:         a.protections(d.report, at),
		PriorityValue:       a.PriorityThreshold.Value,
		PriorityClass:       a.PriorityThreshold.Name,
		MinReplicas:         a.MinReplicas,
		MinPodAge:           a.MinPodAge,
		MandatoryNoEviction: a.NoEvictionPolicy == "Mandatory",
		NodeFit:             a.NodeFit,
	}
	e.StorageClasses = a.storageClasses(d.report, at, e.Protections[PodsWithPVC])
	if a.NoEvictionPolicy != "" {
		oneOf(d.report, at.get("noEvictionPolicy"), a.NoEvictionPolicy, "Preferred", "Mandatory")
	}
	if value := at.get("priorityThreshold", "value"); e.PriorityValue != nil && e.PriorityClass != "" {
		d.fail(value, "give the priority threshold as a number or as a class name, not both")
	} else if e.PriorityValue != nil && *e.PriorityValue > SystemCriticalPriority {
		// Upstream reads the threshold only while that protection is on.
		severity := Warning
		if e.Protections[SystemCriticalPods] {
			severity = Error
		}
		d.add(severity, value, "must be at most %d, the priority of system-critical pods", SystemCriticalPriority)
	}
	return e
}

// destinations follows upstream for a bad selector: it is unread without nodeFit, and with it no node fits.
func (a *evictorArgs) destinations(r *report, at *node) labels.Selector {
	if _, err := labels.Parse(a.NodeSelector); err != nil && ptr.Deref(a.NodeFit, false) {
		r.warn(at, "%s is not a label selector, so no node fits and this profile moves nothing; write it as for kubectl -l, such as pool=spot", quote(a.NodeSelector))
		return labels.Nothing()
	}
	return parseSelector(r, Warning, at, a.NodeSelector)
}

// protections starts from the defaults and flips those that a list or a legacy boolean names.
func (a *evictorArgs) protections(r *report, at *node) map[Protection]bool {
	defaults := []Protection{PodsWithLocalStorage, DaemonSetPods, SystemCriticalPods, FailedBarePods}
	extras := []Protection{PodsWithPVC, PodsWithoutPDB, PodsWithResourceClaims}
	listOf := func(protection Protection) string {
		if slices.Contains(defaults, protection) {
			return "defaultDisabled"
		}
		return "extraEnabled"
	}
	flipped := map[Protection]bool{}
	readList := func(key string, listed, valid, others []Protection) {
		for i, protection := range listed {
			switch item := at.get("podProtections", key).item(i); {
			case slices.Contains(others, protection):
				r.fail(item, "%s can be listed only under %s", protection, listOf(protection))
			case oneOf(r, item, protection, valid...) && flipped[protection]:
				r.fail(item, "%s is listed twice", protection)
			}
			flipped[protection] = true
		}
	}
	readList("defaultDisabled", a.PodProtections.DefaultDisabled, defaults, extras)
	readList("extraEnabled", a.PodProtections.ExtraEnabled, extras, defaults)

	usesLists := len(flipped) > 0
	for _, legacy := range []struct {
		key        string
		set        bool
		protection Protection
	}{
		{"evictLocalStoragePods", a.EvictLocalStoragePods, PodsWithLocalStorage},
		{"evictDaemonSetPods", a.EvictDaemonSetPods, DaemonSetPods},
		{"evictSystemCriticalPods", a.EvictSystemCriticalPods, SystemCriticalPods},
		{"evictFailedBarePods", a.EvictFailedBarePods, FailedBarePods},
		{"ignorePvcPods", a.IgnorePvcPods, PodsWithPVC},
		{"ignorePodsWithoutPDB", a.IgnorePodsWithoutPDB, PodsWithoutPDB},
	} {
		if legacy.set && usesLists {
			r.fail(at.get(legacy.key), "cannot be mixed with podProtections; list %s under podProtections.%s instead", legacy.protection, listOf(legacy.protection))
		}
		flipped[legacy.protection] = flipped[legacy.protection] || legacy.set
	}

	on := map[Protection]bool{}
	for _, protection := range slices.Concat(defaults, extras) {
		if slices.Contains(defaults, protection) != flipped[protection] {
			on[protection] = true
		}
	}
	return on
}

func (a *evictorArgs) storageClasses(r *report, args *node, protected bool) []string {
	at := args.get("podProtections", "config", "PodsWithPVC", "protectedStorageClasses")
	classes := a.PodProtections.Config.PodsWithPVC.ProtectedStorageClasses
	if len(classes) > 0 && !protected {
		r.warn(at, "has no effect unless podProtections.extraEnabled lists %s", PodsWithPVC)
		return nil
	}
	var names []string
	for i, class := range classes {
		if class.Name == "" {
			r.fail(at.item(i).get("name"), "must name a StorageClass")
		}
		names = append(names, class.Name)
	}
	return names
}
