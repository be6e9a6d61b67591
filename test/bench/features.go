package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/reseat/reseat/test/cluster"
)

// featuresPolicy switches on surge, steering, history and ten CEL rules.
//
//go:embed features.yaml
var featuresPolicy string

// installFeatures installs the PodMove CRD, and returns the flag with which Reseat registers its webhook on loopback.
func (b *bench) installFeatures(ctx context.Context) (string, error) {
	crd := filepath.Join(filepath.Dir(b.manifest), "podmove-crd.yaml")
	if _, err := b.Kubectl(ctx, "apply", "--server-side", "--validate=false", "-f", crd); err != nil {
		return "", err
	}
	port, err := cluster.FreePort()
	return fmt.Sprint("--webhook-url=https://127.0.0.1:", port), err
}

// awaitFeatures keeps the samples from being taken without them.
func (p process) awaitFeatures(ctx context.Context) error {
	for _, message := range []string{"Webhook reachable", "PodMoves synced"} {
		if _, err := p.awaitLine(ctx, 0, cluster.Message(message)); err != nil {
			return fmt.Errorf("waiting for %q: %w", message, err)
		}
	}
	return nil
}

// checkFeatures fails if one of them stopped working during the samples.
func (p process) checkFeatures() (err error) {
	for _, message := range []string{"Steering suspended", "Cannot steer", "Expression failed"} {
		if len(p.Lines(cluster.Message(message))) > 0 {
			err = errors.Join(err, fmt.Errorf("the figures are void, since Reseat logged %q", message))
		}
	}
	return err
}

// schedule stands in for the scheduler. It binds a new pod to the node that Reseat nominates, or else to the given one.
func (f *fleet) schedule(ctx context.Context, pod *corev1.Pod, node string) (*corev1.Pod, error) {
	pods, name := f.Client.CoreV1().Pods(pod.Namespace), pod.Name
	err := wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, patience, true, func(ctx context.Context) (ungated bool, err error) {
		pod, err = pods.Get(ctx, name, metav1.GetOptions{})
		return err == nil && len(pod.Spec.SchedulingGates) == 0, err
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for the gate of %s to be lifted: %w", name, err)
	}
	if pod.Status.NominatedNodeName != "" {
		node = pod.Status.NominatedNodeName
		f.steered.Add(1)
	}
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: name}, Target: corev1.ObjectReference{Kind: "Node", Name: node}}
	if err := pods.Bind(ctx, binding, metav1.CreateOptions{}); err != nil {
		return nil, err
	}
	if pod, err = pods.Get(ctx, name, metav1.GetOptions{}); err == nil {
		pod.Status.NominatedNodeName = ""
	}
	return pod, err
}
