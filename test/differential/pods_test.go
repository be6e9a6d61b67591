package differential

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// newPod returns a random pod. All have one priority, so none preempts another.
func (w *world) newPod() *corev1.Pod {
	w.serial++
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Name: fmt.Sprintf("p%d", w.serial), Namespace: namespaces[0],
		Labels: map[string]string{"app": pick(w.dice, apps...), revision: pick(w.dice, revisions...)},
	}}
	if w.percent(30) {
		pod.Namespace = pick(w.dice, namespaces[1:]...)
	}
	if w.percent(65) {
		w.own(pod)
	}
	spec := &pod.Spec
	spec.SchedulerName = w.profile.name
	w.addContainers(spec)
	w.addTolerations(spec)
	if w.percent(20) {
		spec.NodeSelector = map[string]string{diskKey: pick(w.dice, disks...)}
	}
	spec.Affinity = &corev1.Affinity{NodeAffinity: w.nodeAffinity(), PodAffinity: &corev1.PodAffinity{}, PodAntiAffinity: &corev1.PodAntiAffinity{}}
	near, far := spec.Affinity.PodAffinity, spec.Affinity.PodAntiAffinity
	near.RequiredDuringSchedulingIgnoredDuringExecution, near.PreferredDuringSchedulingIgnoredDuringExecution = w.podTerms(7)
	far.RequiredDuringSchedulingIgnoredDuringExecution, far.PreferredDuringSchedulingIgnoredDuringExecution = w.podTerms(4)
	if w.percent(50) {
		spec.TopologySpreadConstraints = w.spread(pod)
	}
	if pod.Namespace == namespaces[0] && w.percent(30) {
		for _, claim := range some(w.dice, 25, claims...) {
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: claim, VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
			}})
		}
	}
	return pod
}

func (w *world) addContainers(spec *corev1.PodSpec) {
	for i := range 1 + w.IntN(2) {
		spec.Containers = append(spec.Containers, w.container(fmt.Sprintf("app%d", i)))
	}
	ported := &spec.Containers[0]
	for _, name := range some(w.dice, 20, "first", "second") {
		spec.InitContainers = append(spec.InitContainers, w.container(name))
		if ported = &spec.InitContainers[len(spec.InitContainers)-1]; w.percent(65) {
			ported.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
	}
	if w.percent(30) {
		ported.Ports = []corev1.ContainerPort{{
			ContainerPort: 80, HostPort: pick[int32](w.dice, 80, 80, 81), HostIP: pick(w.dice, "", "0.0.0.0", "10.0.0.1", "10.0.0.2"),
			Protocol: pick(w.dice, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP),
		}}
	}
	if w.percent(12) {
		spec.RuntimeClassName = new(sandbox)
	}
}

func (w *world) container(name string) corev1.Container {
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	if w.percent(60) {
		requests[corev1.ResourceCPU] = w.amount("0", "50m", "130m", "250m", "500m", "1100m")
	}
	if w.percent(60) {
		requests[corev1.ResourceMemory] = w.amount("0", "64Mi", "300M", "512Mi", "1Gi", "3Gi")
	}
	if w.percent(12) {
		requests[corev1.ResourceEphemeralStorage] = w.amount("1Gi", "7Gi")
	}
	if w.percent(4) {
		limits[gpu] = w.amount("1", "2")
	}
	return corev1.Container{
		Name: name, Image: pick(w.dice, "small:1", "plain", "example.com:5000/large:2", "absent:1"),
		Resources: corev1.ResourceRequirements{Requests: requests, Limits: limits},
	}
}

func (w *world) addTolerations(spec *corev1.PodSpec) {
	for _, key := range some(w.dice, 25, taintKeys[0], taintKeys[1], corev1.TaintNodeUnschedulable) {
		toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists}
		if w.percent(40) {
			toleration.Operator, toleration.Value = corev1.TolerationOpEqual, pick(w.dice, "1", "2")
		}
		if w.percent(40) {
			toleration.Effect = pick(w.dice, effects...)
		}
		spec.Tolerations = append(spec.Tolerations, toleration)
	}
	if w.percent(4) {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists})
	}
}

func (w *world) nodeRequirement() corev1.NodeSelectorRequirement {
	return pick(w.dice, []corev1.NodeSelectorRequirement{
		{Key: zoneKey, Operator: corev1.NodeSelectorOpIn, Values: []string{pick(w.dice, zones...), pick(w.dice, zones...)}},
		{Key: zoneKey, Operator: corev1.NodeSelectorOpNotIn, Values: []string{pick(w.dice, zones...)}},
		{Key: diskKey, Operator: corev1.NodeSelectorOpIn, Values: []string{pick(w.dice, disks...)}},
		{Key: rackKey, Operator: pick(w.dice, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)},
		{Key: rackKey, Operator: pick(w.dice, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{pick(w.dice, "2", "3")}},
	}...)
}

func (w *world) nodeTerm() corev1.NodeSelectorTerm {
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{w.nodeRequirement()}}
	if w.percent(15) {
		term.MatchFields = []corev1.NodeSelectorRequirement{{
			Key: metav1.ObjectNameField, Operator: pick(w.dice, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{pick(w.dice, w.nodes...)},
		}}
	}
	return term
}

func (w *world) nodeAffinity() *corev1.NodeAffinity {
	affinity := &corev1.NodeAffinity{}
	if w.percent(20) {
		terms := []corev1.NodeSelectorTerm{w.nodeTerm(), w.nodeTerm()}
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: terms[:1+w.IntN(2)]}
	}
	for _, weight := range some[int32](w.dice, 12, 1, 30, 100) {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.PreferredSchedulingTerm{Weight: weight, Preference: w.nodeTerm()})
	}
	return affinity
}

// selector mostly selects the given app. It may also be empty or nil, which differ.
func (w *world) selector(app string) *metav1.LabelSelector {
	switch n := w.IntN(100); {
	case n < 3:
		return nil
	case n < 8:
		return &metav1.LabelSelector{}
	case n < 30:
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
			Key: "app", Operator: pick(w.dice, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn), Values: []string{pick(w.dice, apps...), pick(w.dice, apps...)},
		}}}
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func (w *world) podTerms(requiredPercent int) (required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	for _, key := range some(w.dice, requiredPercent, hostKey, pick(w.dice, zoneKey, rackKey)) {
		required = append(required, w.podTerm(key))
	}
	for _, key := range some(w.dice, 4, hostKey, zoneKey, rackKey) {
		preferred = append(preferred, corev1.WeightedPodAffinityTerm{Weight: pick[int32](w.dice, 1, 7, 100), PodAffinityTerm: w.podTerm(key)})
	}
	return required, preferred
}

func (w *world) podTerm(key string) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: w.selector(pick(w.dice, apps...))}
	if w.percent(30) {
		term.Namespaces = some(w.dice, 50, namespaces...)
	}
	if w.percent(30) {
		term.NamespaceSelector = &metav1.LabelSelector{}
		if w.percent(75) {
			term.NamespaceSelector.MatchLabels = map[string]string{"team": pick(w.dice, "warm", "cold")}
		}
	}
	if term.LabelSelector != nil && w.percent(15) {
		*pick(w.dice, &term.MatchLabelKeys, &term.MismatchLabelKeys) = []string{revision}
	}
	return term
}

func (w *world) spread(pod *corev1.Pod) []corev1.TopologySpreadConstraint {
	var constraints []corev1.TopologySpreadConstraint
	policies := []*corev1.NodeInclusionPolicy{nil, new(corev1.NodeInclusionPolicyHonor), new(corev1.NodeInclusionPolicyIgnore)}
	for _, when := range []corev1.UnsatisfiableConstraintAction{corev1.DoNotSchedule, corev1.ScheduleAnyway} {
		for _, key := range some(w.dice, 28, hostKey, zoneKey, rackKey) {
			constraint := corev1.TopologySpreadConstraint{
				TopologyKey: key, WhenUnsatisfiable: when, MaxSkew: pick[int32](w.dice, 1, 1, 2, 3), LabelSelector: w.selector(pod.Labels["app"]),
				NodeAffinityPolicy: pick(w.dice, policies...), NodeTaintsPolicy: pick(w.dice, policies...),
			}
			if when == corev1.DoNotSchedule && w.percent(35) {
				constraint.MinDomains = new(pick[int32](w.dice, 2, 4, 5))
			}
			if constraint.LabelSelector != nil && w.percent(30) {
				constraint.MatchLabelKeys = []string{revision}
			}
			constraints = append(constraints, constraint)
		}
	}
	return constraints
}
