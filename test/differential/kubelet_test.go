package differential

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
)

// kubeletFeatures is like features, for what only a newer kubelet reports.
var kubeletFeatures = map[string]func(*sample){
	"declared feature":  own(func(p *corev1.Pod) { p.Spec.Containers[0].RestartPolicyRules = nil }),
	"pod-level resize":  each(func(p *corev1.Pod) { p.Status.Resources, p.Status.AllocatedResources = nil, nil }),
	"infeasible resize": each(func(p *corev1.Pod) { p.Status.Conditions = nil }),
}

// Only the feasible nodes are compared: the model scores a pod that is being resized by its spec.
func TestDeclaredFeaturesAndPodLevelResizeAgreeWithTheScheduler(t *testing.T) {
	cluster.SkipBefore(t, 36, "declared node features and pod-level resize")
	c := cluster.StartForTest(t, cluster.Options{NoScheduler: true, NoControllerManager: true, NoKubelets: true})
	rc := &randomCluster{dice: dice{rand.New(rand.NewPCG(*firstSeed, 0))}, t: t, client: c.Client, profile: profiles[0], objects: createShared(t, c)}
	for i := range 24 {
		rc.addResizingNode(fmt.Sprintf("n%d", i), c.Version)
	}
	s := startScheduler(t, c)
	unproven := slices.Sorted(maps.Keys(kubeletFeatures))
	nodesOf := func(s scores) []string { return slices.Sorted(maps.Keys(s)) }
	for range 20 {
		pod := rc.podOfCPU("500m", "1500m", "2500m")
		if container := &pod.Spec.Containers[0]; rc.percent(50) {
			container.RestartPolicy = new(corev1.ContainerRestartPolicyNever)
			container.RestartPolicyRules = []corev1.ContainerRestartRule{{
				Action:    corev1.ContainerRestartRuleActionRestartAllContainers,
				ExitCodes: &corev1.ContainerRestartRuleOnExitCodes{Operator: corev1.ContainerRestartRuleOnExitCodesOpIn, Values: []int32{42}},
			}}
		}
		asked, answered := rc.schedule(s, pod)
		actual := nodesOf(answered.scores(""))
		if predicted, ruledOut := asked.predict(); !slices.Equal(nodesOf(predicted), actual) {
			t.Errorf("pod %s fits %v in the model and %v in the scheduler; ruled out: %q", pod.Name, nodesOf(predicted), actual, ruledOut)
		}
		unproven = slices.DeleteFunc(unproven, func(name string) bool {
			blind := asked
			kubeletFeatures[name](&blind)
			guessed, _ := blind.predict()
			return !slices.Equal(nodesOf(guessed), actual)
		})
	}
	if len(unproven) > 0 {
		t.Errorf("never decisive: %q", unproven)
	}
}

func (rc *randomCluster) cpu(choices ...string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: rc.amount(choices...)}
}

// podOfCPU has a pod-level request.
func (rc *randomCluster) podOfCPU(choices ...string) *corev1.Pod {
	rc.serial++
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("p%d", rc.serial), Namespace: namespaces[0]},
		Spec: corev1.PodSpec{
			Resources:  &corev1.ResourceRequirements{Requests: rc.cpu(choices...)},
			Containers: []corev1.Container{{Name: "app", Image: "app"}},
		},
	}
}

// addResizingNode adds a node with one pod, whose status may differ from its spec.
func (rc *randomCluster) addResizingNode(name, version string) {
	room := corev1.ResourceList{corev1.ResourceCPU: rc.amount("4"), corev1.ResourceMemory: rc.amount("8Gi"), corev1.ResourcePods: rc.amount("110")}
	add(rc, rc.client.CoreV1().Nodes(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
		Capacity: room, Allocatable: room, NodeInfo: corev1.NodeSystemInfo{KubeletVersion: version},
		DeclaredFeatures: some(rc.dice, 60, "InPlacePodLevelResourcesVerticalScaling", "RestartAllContainersOnContainerExits"),
	}})
	pod := rc.podOfCPU("1", "3")
	pod.Spec.NodeName = name
	pods := rc.client.CoreV1().Pods(pod.Namespace)
	pod = create(rc, pods, pod)
	pod.Status.AllocatedResources, pod.Status.Resources = rc.cpu("1", "1", "2", "3"), &corev1.ResourceRequirements{Requests: rc.cpu("1", "1", "2", "3")}
	if rc.percent(50) {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonInfeasible}}
	}
	pod, err := pods.UpdateStatus(rc.t.Context(), pod, metav1.UpdateOptions{})
	must(rc.t, err)
	rc.objects = append(rc.objects, pod)
}
