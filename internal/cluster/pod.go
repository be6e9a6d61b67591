package cluster

import (
	"reflect"
	"slices"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"
)

// Pod is what sets one pod apart from the other replicas of its Template.
type Pod struct {
	update
	*Template
	Name       string
	UID        types.UID
	NodeName   string
	Phase      corev1.PodPhase
	Created    Stamp
	Started    Stamp
	Conditions []Condition
	// Detail is never nil. Pods with nothing to tell share one.
	Detail *Detail

	Ready       bool
	Terminating bool
	// Evicting is set from the decision to evict until the pod is gone or the request has failed.
	Evicting bool
	// Surging is set from the decision to detach the pod until it is attached again, or Evicting.
	Surging bool
	// vacated is a what-if: the pod has finished terminating.
	vacated bool
	// Reserved marks a placeholder for a replacement that has no node yet.
	Reserved bool
	// Simulated marks a replacement that only a dry run or a plan knows.
	Simulated bool
}

// Condition is a pod condition.
type Condition struct {
	State unique.Handle[ConditionState]
	Since Stamp
}

// ConditionState is the part of a condition that many pods share.
type ConditionState struct {
	Type   corev1.PodConditionType
	Status corev1.ConditionStatus
	Reason string
}

// Detail is the part of a pod's status that a healthy pod lacks.
type Detail struct {
	Reason string
	// Containers holds those that wait, have ended or have restarted.
	Containers []Container
	// Nominated is the node that an unbound pod is headed for, where that is known.
	Nominated string
	// resized is the room that the pod holds during an in-place resize.
	resized *Resources
	// Unknown says how the pod's own status reports it lost, if it does.
	Unknown      string
	UnknownSince Stamp
	// StopsBy is the end of a terminating pod's grace period.
	StopsBy Stamp
	// Answers is here, and not in Pod, so that a healthy pod pays nothing under a policy that has no expression.
	Answers *Answers
}

// ContainerRole tells regular, init and ephemeral containers apart.
type ContainerRole uint8

// The roles of a container.
const (
	Regular ContainerRole = iota
	Init
	Ephemeral
)

// Container is a container's current state.
type Container struct {
	Name string
	// Reason is why it waits or has ended.
	Reason     string
	Restarts   int32
	ExitCode   int32
	Role       ContainerRole
	Terminated bool
}

var noDetail = &Detail{}

// NewPod trims a pod.
func NewPod(in *corev1.Pod, identify Identify) *Pod {
	pod := &Pod{
		Template:    templateOf(in, identify),
		Name:        in.Name,
		UID:         in.UID,
		NodeName:    intern(in.Spec.NodeName),
		Phase:       intern(in.Status.Phase),
		Created:     StampOf(in.CreationTimestamp.Time),
		Detail:      newDetail(in),
		Terminating: in.DeletionTimestamp != nil,
	}
	joined(&pod.Name, (*string)(&pod.UID))
	if pod.UID == "" { // a hand-written dump
		pod.UID = types.UID(pod.Key())
	}
	if in.Status.StartTime != nil {
		pod.Started = StampOf(in.Status.StartTime.Time)
	}
	if len(in.Status.Conditions) > 0 {
		pod.Conditions = make([]Condition, len(in.Status.Conditions))
	}
	for i := range in.Status.Conditions {
		c := &in.Status.Conditions[i]
		pod.Conditions[i] = Condition{unique.Make(ConditionState{c.Type, c.Status, c.Reason}), StampOf(c.LastTransitionTime.Time)}
		if c.Type == corev1.PodReady {
			pod.Ready = c.Status == corev1.ConditionTrue
		}
	}
	return pod
}

func newDetail(in *corev1.Pod) *Detail {
	detail := Detail{Reason: intern(in.Status.Reason), resized: resized(in)}
	if in.Spec.NodeName == "" {
		detail.Nominated = headedFor(in)
	}
	if in.Status.Phase == corev1.PodUnknown {
		detail.Unknown = "its phase is Unknown"
	}
	if in.DeletionTimestamp != nil {
		detail.StopsBy = StampOf(in.DeletionTimestamp.Time)
	}
	detail.addContainers(Regular, in.Status.ContainerStatuses)
	detail.addContainers(Init, in.Status.InitContainerStatuses)
	detail.addContainers(Ephemeral, in.Status.EphemeralContainerStatuses)
	if detail.Containers == nil && detail.resized == nil && detail.Reason == "" && detail.Nominated == "" && detail.Unknown == "" && detail.StopsBy == 0 {
		return noDetail
	}
	kept := detail // so that only a detail that is kept escapes to the heap
	return &kept
}

func (d *Detail) addContainers(role ContainerRole, statuses []corev1.ContainerStatus) {
	for i := range statuses {
		status := &statuses[i]
		container := Container{Role: role, Restarts: status.RestartCount}
		var ended Stamp
		if waiting := status.State.Waiting; waiting != nil {
			container.Reason = intern(waiting.Reason)
		} else if terminated := status.State.Terminated; terminated != nil {
			container.Reason, container.Terminated, container.ExitCode = intern(terminated.Reason), true, terminated.ExitCode
			ended = StampOf(terminated.FinishedAt.Time)
		}
		if container == (Container{Role: role}) {
			continue
		}
		container.Name = intern(status.Name)
		d.Containers = append(d.Containers, container)
		if role == Regular && d.Unknown == "" && container.Lost() {
			d.Unknown, d.UnknownSince = "its container "+container.Name+" reports "+container.Reason, ended
		}
	}
}

// Lost reports whether the kubelet has lost track of the container.
func (c *Container) Lost() bool { return c.Reason == "Unknown" || c.Reason == "ContainerStatusUnknown" }

// headedFor returns the nominated node, or the one that a DaemonSet made the pod for.
func headedFor(in *corev1.Pod) string {
	if affinity := in.Spec.Affinity; affinity != nil && affinity.NodeAffinity != nil {
		if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil && len(required.NodeSelectorTerms) == 1 {
			for _, field := range required.NodeSelectorTerms[0].MatchFields {
				if field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
					return field.Values[0]
				}
			}
		}
	}
	return in.Status.NominatedNodeName
}

func resized(in *corev1.Pod) *Resources {
	differs := func(containers []corev1.Container, statuses []corev1.ContainerStatus) bool {
		for i := range statuses {
			for j := range containers {
				if status := &statuses[i]; status.Name == containers[j].Name && status.Resources != nil &&
					!sameAmounts(status.Resources.Requests, containers[j].Resources.Requests) {
					return true
				}
			}
		}
		return false
	}
	if !differs(in.Spec.Containers, in.Status.ContainerStatuses) && !differs(in.Spec.InitContainers, in.Status.InitContainerStatuses) && !podLevelResizing(in) {
		return nil
	}
	held := newResources(resourcehelper.PodRequests(in, resourcehelper.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}))
	held.Pods = 1
	return &held
}

func sameAmounts(a, b corev1.ResourceList) bool {
	return resource.Quantity.Equal(a[corev1.ResourceCPU], b[corev1.ResourceCPU]) &&
		resource.Quantity.Equal(a[corev1.ResourceMemory], b[corev1.ResourceMemory])
}

// Ref implements Object.
func (p *Pod) Ref() Ref { return Ref{KindPod, p.Namespace, p.Name} }

// Key is namespace/name.
func (p *Pod) Key() string { return p.Namespace + "/" + p.Name }

// Finished reports whether the pod has succeeded or failed.
func (p *Pod) Finished() bool { return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed }

// Leaving reports whether the pod is terminating, being evicted or waiting for its replacement.
func (p *Pod) Leaving() bool { return p.Terminating || p.Evicting || p.Surging }

// StandsIn reports whether the pod goes on running beside its replacement.
func (p *Pod) StandsIn() bool { return p.Surging && !p.Terminating && !p.Finished() }

// HoldsRoom reports whether the scheduler counts the pod against its node.
func (p *Pod) HoldsRoom() bool { return p.NodeName != "" && !p.Finished() && !p.vacated }

// Settled reports whether the pod is on a node in the settled view, where
// leaving pods are gone and their reserved replacements are there.
func (p *Pod) Settled() bool { return p != nil && p.HoldsRoom() && !p.Leaving() }

// Live reports whether the pod exists and is meant to run, with or without a node.
func (p *Pod) Live() bool { return !p.Reserved && !p.Leaving() && !p.Finished() }

// Serving reports whether the pod counts towards its workload's availability.
func (p *Pod) Serving() bool { return p.Ready && (p.Live() || p.StandsIn()) }

// ReadyChanged is when the Ready condition last changed. It is zero where the pod does not say.
func (p *Pod) ReadyChanged() time.Time {
	for _, c := range p.Conditions {
		if c.State.Value().Type == corev1.PodReady {
			return c.Since.Time()
		}
	}
	return time.Time{}
}

// NoNodeFound is the condition that the scheduler gives a pod that fits nowhere.
var NoNodeFound = unique.Make(ConditionState{corev1.PodScheduled, corev1.ConditionFalse, corev1.PodReasonUnschedulable})

// Unschedulable reports whether the scheduler has tried the pod and found no node.
func (p *Pod) Unschedulable() bool {
	return p.NodeName == "" && slices.ContainsFunc(p.Conditions, func(c Condition) bool { return c.State == NoNodeFound })
}

// PendingSince is when the scheduler first found no node for the pod, or else when it was created.
func (p *Pod) PendingSince() time.Time {
	since := p.Created
	for _, c := range p.Conditions {
		if c.State == NoNodeFound {
			since = max(since, c.Since)
		}
	}
	return since.Time()
}

// Movable reports whether the pod is a real one that is staying on a node.
func (p *Pod) Movable() bool { return p.Settled() && !p.Reserved }

// Room is what the pod takes of its node.
func (p *Pod) Room() *Resources {
	if p.Detail.resized != nil {
		return p.Detail.resized
	}
	return &p.Requests
}

// Successor returns a fresh pod of the same template.
func (p *Pod) Successor(uid types.UID, node string) *Pod {
	return &Pod{Template: p.Template, Name: p.Name, UID: uid, NodeName: node, Phase: corev1.PodPending, Detail: noDetail}
}

// With returns a changed copy.
func (p *Pod) With(change func(*Pod)) *Pod {
	changed := *p
	change(&changed)
	return &changed
}

func (p *Pod) equal(q *Pod) bool {
	return p.Template == q.Template && p.UID == q.UID && p.NodeName == q.NodeName && p.Phase == q.Phase &&
		p.Started == q.Started && p.Ready == q.Ready && p.Terminating == q.Terminating && p.Evicting == q.Evicting && p.Surging == q.Surging &&
		slices.Equal(p.Conditions, q.Conditions) && (p.Detail == q.Detail || reflect.DeepEqual(p.Detail, q.Detail))
}
