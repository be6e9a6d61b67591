// Package framework lets a program in another module add strategies to Reseat.
// The program calls Register for each, and then Main of package app.
//
// Reseat asks a strategy about a pod whenever the pod or its node changes.
// What the strategy proposes goes through the same checks as any other move.
package framework

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Strategy decides whether a pod may stay on a node.
type Strategy interface {
	// Evaluate must return at once, and go by its arguments alone: Reseat also calls it to try
	// other nodes for a replacement, and with a simulated time. It is never called concurrently
	// by one engine. A panic is logged, and costs the answers for that node.
	Evaluate(pod Pod, node Node, now time.Time) Result
}

// Action is what should become of a pod.
type Action uint8

// The actions.
const (
	// Keep leaves the pod alone.
	Keep Action = iota
	// Move evicts the pod if its replacement would land on a node where the answer is not Move again.
	Move
	// Remove evicts the pod, wherever its replacement lands.
	Remove
)

// Result is a strategy's answer. The zero value keeps the pod.
type Result struct {
	Action Action
	// Reason is a sentence with the real values, for logs, Events and "reseat explain". Move and Remove need one.
	Reason string
	// Recheck is when time alone will change the answer; zero for never.
	Recheck time.Time
}

// Pod is a copy of what Reseat keeps of a pod that has a node.
type Pod struct {
	Namespace, Name string
	Labels          labels.Set
	// WorkloadKind and WorkloadName are the Deployment behind a ReplicaSet, else the controlling owner, else the pod itself.
	WorkloadKind, WorkloadName string
	// Images has those of the regular containers.
	Images   []string
	Requests corev1.ResourceList
	Priority int32
	Phase    corev1.PodPhase
	Ready    bool
	// Restarts is the sum over the regular containers.
	Restarts int64
	Created  time.Time
}

// Node is a copy of what Reseat keeps of a Ready node.
type Node struct {
	Name          string
	Labels        labels.Set
	Taints        []corev1.Taint
	Allocatable   corev1.ResourceList
	Unschedulable bool
}
