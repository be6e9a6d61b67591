package cluster

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
)

// PodState is a state in which a kubelet keeps a pod. In every state, a deleted pod still finishes terminating.
type PodState string

// The states. PodSucceeded and PodFailed are final.
const (
	PodRunning                PodState = "Running"
	PodUnready                PodState = "Unready"
	PodContainerCreating      PodState = "ContainerCreating"
	PodImagePullBackOff       PodState = "ImagePullBackOff"
	PodCrashLoopBackOff       PodState = "CrashLoopBackOff"
	PodSucceeded              PodState = "Succeeded"
	PodFailed                 PodState = "Failed"
	PodUnknown                PodState = "Unknown"
	PodContainerStatusUnknown PodState = "ContainerStatusUnknown"
	// PodUntouched leaves the status to the test.
	PodUntouched PodState = "Untouched"
)

// PodStateAnnotation holds a PodState. It works on a pod, on a pod template, and from kubectl.
const PodStateAnnotation = "test.reseat/state"

// PodHook chooses the state of a pod that has no PodStateAnnotation; "" means PodRunning. It is called from several
// goroutines, and must not change the pod.
type PodHook func(*corev1.Pod) PodState

// SetPodHook replaces the hook, or removes it if nil, and asks it about every pod again.
func (c *Cluster) SetPodHook(hook PodHook) {
	c.kubelets.setHook(hook)
}

// SetPodState puts one pod in a state at once, and has its kubelet keep it there.
func (c *Cluster) SetPodState(ctx context.Context, namespace, name string, state PodState) error {
	if _, ok := podShapes[state]; !ok && state != PodUntouched {
		return fmt.Errorf("%q is not a pod state", state)
	}
	pods := c.Client.CoreV1().Pods(namespace)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, PodStateAnnotation, state)
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		pod, err := pods.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return err
		}
		state.Apply(pod)
		_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	})
}

// podShape is how a state shows in a status. A container with no reason is running.
type podShape struct {
	phase               corev1.PodPhase
	ready               bool
	waiting, terminated string
	exitCode            int32
}

var podShapes = map[PodState]podShape{
	PodRunning:                {phase: corev1.PodRunning, ready: true},
	PodUnready:                {phase: corev1.PodRunning},
	PodContainerCreating:      {phase: corev1.PodPending, waiting: "ContainerCreating"},
	PodImagePullBackOff:       {phase: corev1.PodPending, waiting: "ImagePullBackOff"},
	PodCrashLoopBackOff:       {phase: corev1.PodRunning, waiting: "CrashLoopBackOff"},
	PodSucceeded:              {phase: corev1.PodSucceeded, terminated: "Completed"},
	PodFailed:                 {phase: corev1.PodFailed, terminated: "Error", exitCode: 1},
	PodUnknown:                {phase: corev1.PodUnknown},
	PodContainerStatusUnknown: {phase: corev1.PodRunning, terminated: "ContainerStatusUnknown", exitCode: 137},
}

// Apply writes the state into the pod's status, in memory. Restart counts, other conditions, and the times of what
// does not change are kept, so a second Apply changes nothing.
func (s PodState) Apply(pod *corev1.Pod) {
	shape, ok := podShapes[s]
	if !ok {
		return
	}
	now := metav1.Now()
	status := &pod.Status
	status.Phase = shape.phase
	if status.StartTime == nil {
		status.StartTime = &now
	}
	setPodCondition(status, corev1.PodScheduled, true, now)
	setPodCondition(status, corev1.PodInitialized, true, now)
	setPodCondition(status, corev1.ContainersReady, shape.ready, now)
	setPodCondition(status, corev1.PodReady, shape.ready, now)
	for _, container := range pod.Spec.InitContainers {
		initShape := podShapes[PodSucceeded]
		if policy := container.RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			initShape = shape // a sidecar
		}
		status.InitContainerStatuses = initShape.setContainer(status.InitContainerStatuses, container, now)
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = shape.setContainer(status.ContainerStatuses, container, now)
	}
}

func setPodCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, now metav1.Time) {
	condition := corev1.PodCondition{Type: kind, Status: conditionStatus(holds), LastTransitionTime: now}
	switch i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); {
	case i < 0:
		status.Conditions = append(status.Conditions, condition)
	case status.Conditions[i].Status != condition.Status:
		status.Conditions[i] = condition
	}
}

func (shape podShape) setContainer(statuses []corev1.ContainerStatus, container corev1.Container, now metav1.Time) []corev1.ContainerStatus {
	i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == container.Name })
	if i < 0 {
		i = len(statuses)
		statuses = append(statuses, corev1.ContainerStatus{Name: container.Name, Image: container.Image})
	}
	statuses[i].Ready = shape.ready
	switch state := &statuses[i].State; {
	case shape.waiting != "":
		*state = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: shape.waiting}}
	case shape.terminated != "":
		if state.Terminated == nil || state.Terminated.Reason != shape.terminated {
			*state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: shape.terminated, ExitCode: shape.exitCode, FinishedAt: now}}
		}
	case state.Running == nil:
		*state = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}
	}
	return statuses
}
