package differential

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// newPod returns a random pod. All have one priority, so none preempts another.
func (rc *randomCluster) newPod() *corev1.Pod {
	rc.serial++
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Name: fmt.Sprintf("p%d", rc.serial), Namespace: namespaces[0],
		Labels: map[string]string{"app": pick(rc.dice, apps...), revision: pick(rc.dice, revisions...)},
	}}
	if rc.percent(30) {
		pod.Namespace = pick(rc.dice, namespaces[1:]...)
	}
	if rc.percent(65) {
		rc.own(pod)
	}
	spec := &pod.Spec
	spec.SchedulerName = rc.profile.name
	rc.addContainers(spec)
	rc.addTolerations(spec)
	if rc.percent(20) {
		spec.NodeSelector = map[string]string{diskKey: pick(rc.dice, disks...)}
	}
	spec.Affinity = &corev1.Affinity{NodeAffinity: rc.nodeAffinity(), PodAffinity: &corev1.PodAffinity{}, PodAntiAffinity: &corev1.PodAntiAffinity{}}
	near, far := spec.Affinity.PodAffinity, spec.Affinity.PodAntiAffinity
	near.RequiredDuringSchedulingIgnoredDuringExecution, near.PreferredDuringSchedulingIgnoredDuringExecution = rc.podTerms(7)
	far.RequiredDuringSchedulingIgnoredDuringExecution, far.PreferredDuringSchedulingIgnoredDuringExecution = rc.podTerms(4)
	if rc.percent(50) {
		spec.TopologySpreadConstraints = rc.spread(pod)
	}
	if pod.Namespace == namespaces[0] && rc.percent(30) {
		for _, claim := range some(rc.dice, 25, claims...) {
			spec.Volumes = append(spec.Volumes, corev1.Volume{Name: claim, VolumeSource: corev1.VolumeSource{
				PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
			}})
		}
	}
	return pod
}

func (rc *randomCluster) addContainers(spec *corev1.PodSpec) {
	for i := range 1 + rc.IntN(2) {
		spec.Containers = append(spec.Containers, rc.container(fmt.Sprintf("app%d", i)))
	}
	if requests := spec.Containers[0].Resources.Requests; rc.oldScheduler && requests.Cpu().IsZero() && requests.Memory().IsZero() {
		requests[corev1.ResourceCPU] = rc.amount("50m")
	}
	ported := &spec.Containers[0]
	for _, name := range some(rc.dice, 20, "first", "second") {
		spec.InitContainers = append(spec.InitContainers, rc.container(name))
		if ported = &spec.InitContainers[len(spec.InitContainers)-1]; rc.percent(65) && !rc.oldScheduler {
			ported.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
	}
	if rc.percent(30) {
		ported.Ports = []corev1.ContainerPort{{
			ContainerPort: 80, HostPort: pick[int32](rc.dice, 80, 80, 81), HostIP: pick(rc.dice, "", "0.0.0.0", "10.0.0.1", "10.0.0.2"),
			Protocol: pick(rc.dice, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP),
		}}
	}
	if rc.percent(12) {
		spec.RuntimeClassName = new(sandbox)
	}
}

func (rc *randomCluster) container(name string) corev1.Container {
	requests, limits := corev1.ResourceList{}, corev1.ResourceList{}
	if rc.percent(60) {
		requests[corev1.ResourceCPU] = rc.amount("0", "50m", "130m", "250m", "500m", "1100m")
	}
	if rc.percent(60) {
		requests[corev1.ResourceMemory] = rc.amount("0", "64Mi", "300M", "512Mi", "1Gi", "3Gi")
	}
	if rc.percent(12) {
		requests[corev1.ResourceEphemeralStorage] = rc.amount("1Gi", "7Gi")
	}
	if rc.percent(4) {
		limits[gpu] = rc.amount("1", "2")
	}
	return corev1.Container{
		Name: name, Image: pick(rc.dice, "small:1", "plain", "example.com:5000/large:2", "absent:1"),
		Resources: corev1.ResourceRequirements{Requests: requests, Limits: limits},
	}
}

func (rc *randomCluster) addTolerations(spec *corev1.PodSpec) {
	for _, key := range some(rc.dice, 25, taintKeys[0], taintKeys[1], corev1.TaintNodeUnschedulable) {
		toleration := corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists}
		if rc.percent(40) {
			toleration.Operator, toleration.Value = corev1.TolerationOpEqual, pick(rc.dice, "1", "2")
		}
		if rc.percent(40) {
			toleration.Effect = pick(rc.dice, effects...)
		}
		spec.Tolerations = append(spec.Tolerations, toleration)
	}
	if rc.percent(4) {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Operator: corev1.TolerationOpExists})
	}
}

func (rc *randomCluster) nodeRequirement() corev1.NodeSelectorRequirement {
	return pick(rc.dice, []corev1.NodeSelectorRequirement{
		{Key: zoneKey, Operator: corev1.NodeSelectorOpIn, Values: []string{pick(rc.dice, zones...), pick(rc.dice, zones...)}},
		{Key: zoneKey, Operator: corev1.NodeSelectorOpNotIn, Values: []string{pick(rc.dice, zones...)}},
		{Key: diskKey, Operator: corev1.NodeSelectorOpIn, Values: []string{pick(rc.dice, disks...)}},
		{Key: rackKey, Operator: pick(rc.dice, corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist)},
		{Key: rackKey, Operator: pick(rc.dice, corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt), Values: []string{pick(rc.dice, "2", "3")}},
	}...)
}

func (rc *randomCluster) nodeTerm() corev1.NodeSelectorTerm {
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{rc.nodeRequirement()}}
	if rc.percent(15) {
		term.MatchFields = []corev1.NodeSelectorRequirement{{
			Key: metav1.ObjectNameField, Operator: pick(rc.dice, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), Values: []string{pick(rc.dice, rc.nodes...)},
		}}
	}
	return term
}

func (rc *randomCluster) nodeAffinity() *corev1.NodeAffinity {
	affinity := &corev1.NodeAffinity{}
	if rc.percent(20) {
		terms := []corev1.NodeSelectorTerm{rc.nodeTerm(), rc.nodeTerm()}
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: terms[:1+rc.IntN(2)]}
	}
	for _, weight := range some[int32](rc.dice, 12, 1, 30, 100) {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = append(affinity.PreferredDuringSchedulingIgnoredDuringExecution,
			corev1.PreferredSchedulingTerm{Weight: weight, Preference: rc.nodeTerm()})
	}
	return affinity
}

// selector mostly selects the given app. It may also be empty or nil, which differ.
func (rc *randomCluster) selector(app string) *metav1.LabelSelector {
	switch n := rc.IntN(100); {
	case n < 3:
		return nil
	case n < 8:
		return &metav1.LabelSelector{}
	case n < 30:
		return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{
			Key: "app", Operator: pick(rc.dice, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn), Values: []string{pick(rc.dice, apps...), pick(rc.dice, apps...)},
		}}}
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func (rc *randomCluster) podTerms(requiredPercent int) (required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	for _, key := range some(rc.dice, requiredPercent, hostKey, pick(rc.dice, zoneKey, rackKey)) {
		required = append(required, rc.podTerm(key))
	}
	for _, key := range some(rc.dice, 4, hostKey, zoneKey, rackKey) {
		preferred = append(preferred, corev1.WeightedPodAffinityTerm{Weight: pick[int32](rc.dice, 1, 7, 100), PodAffinityTerm: rc.podTerm(key)})
	}
	return required, preferred
}

func (rc *randomCluster) podTerm(key string) corev1.PodAffinityTerm {
	term := corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: rc.selector(pick(rc.dice, apps...))}
	if rc.percent(30) {
		term.Namespaces = some(rc.dice, 50, namespaces...)
	}
	if rc.percent(30) {
		term.NamespaceSelector = &metav1.LabelSelector{}
		if rc.percent(75) {
			term.NamespaceSelector.MatchLabels = map[string]string{"team": pick(rc.dice, "warm", "cold")}
		}
	}
	if term.LabelSelector != nil && rc.percent(15) {
		*pick(rc.dice, &term.MatchLabelKeys, &term.MismatchLabelKeys) = []string{revision}
	}
	return term
}

func (rc *randomCluster) spread(pod *corev1.Pod) []corev1.TopologySpreadConstraint {
	var constraints []corev1.TopologySpreadConstraint
	policies := []*corev1.NodeInclusionPolicy{nil, new(corev1.NodeInclusionPolicyHonor), new(corev1.NodeInclusionPolicyIgnore)}
	for _, when := range []corev1.UnsatisfiableConstraintAction{corev1.DoNotSchedule, corev1.ScheduleAnyway} {
		for _, key := range some(rc.dice, 28, hostKey, zoneKey, rackKey) {
			constraint := corev1.TopologySpreadConstraint{
				TopologyKey: key, WhenUnsatisfiable: when, MaxSkew: pick[int32](rc.dice, 1, 1, 2, 3), LabelSelector: rc.selector(pod.Labels["app"]),
				NodeAffinityPolicy: pick(rc.dice, policies...), NodeTaintsPolicy: pick(rc.dice, policies...),
			}
			if when == corev1.DoNotSchedule && rc.percent(35) {
				constraint.MinDomains = new(pick[int32](rc.dice, 2, 4, 5))
			}
			if constraint.LabelSelector != nil && rc.percent(30) {
				constraint.MatchLabelKeys = []string{revision}
			}
			constraints = append(constraints, constraint)
		}
	}
	return constraints
}
