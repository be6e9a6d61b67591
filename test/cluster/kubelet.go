package cluster

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
)

// leasesPerStatus is how many Lease renewals pass between status heartbeats.
const leasesPerStatus = 10

// kubelet is one node's heartbeat.
type kubelet struct {
	client kubernetes.Interface
	name   string
	uid    types.UID
	// registers is the version to report, for a node that was created with less than a kubelet reports.
	registers string
	// ready is what the kubelet reports.
	ready atomic.Bool
	// contradicted asks for a status heartbeat now, because the node's Ready condition is not what was reported.
	contradicted chan struct{}

	mu sync.Mutex
	// halt is nil while the kubelet is stopped.
	halt func()
}

func (k *kubelet) start(interval time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.halt == nil {
		k.halt = background(func(ctx context.Context) { k.beat(ctx, interval) })
	}
}

func (k *kubelet) stop() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.halt != nil {
		k.halt()
		k.halt = nil
	}
}

func (k *kubelet) running() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.halt != nil
}

// beat drops errors: the next heartbeat is the retry, as for a real kubelet whose API server is down.
func (k *kubelet) beat(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	_ = k.renewLease(ctx)
	statusDue := false
	for beats := 0; ; {
		select {
		case <-ctx.Done():
			return
		case <-k.contradicted:
			statusDue = true
		case <-ticker.C:
			_ = k.renewLease(ctx)
			beats++
			statusDue = statusDue || beats%leasesPerStatus == 0
		}
		if statusDue {
			statusDue = k.postStatus(ctx) != nil
		}
	}
}

func (k *kubelet) renewLease(ctx context.Context) error {
	leases := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	now := metav1.NowMicro()
	patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, now.UTC().Format(metav1.RFC3339Micro))
	_, err := leases.Patch(ctx, k.name, types.MergePatchType, patch, metav1.PatchOptions{})
	if !apierrors.IsNotFound(err) {
		return err
	}
	_, err = leases.Create(ctx, &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{
			Name:            k.name,
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: k.name, UID: k.uid}},
		},
		Spec: coordinationv1.LeaseSpec{HolderIdentity: &k.name, RenewTime: &now},
	}, metav1.CreateOptions{})
	return err
}

func (k *kubelet) postStatus(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := k.client.CoreV1().Nodes().Get(ctx, k.name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if k.registers != "" {
			register(node, k.registers)
		}
		node.Status.Conditions = nodeConditions(node.Status.Conditions, k.ready.Load())
		_, err = k.client.CoreV1().Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
		return err
	})
}

// observe corrects a node that was declared lost while its kubelet ran, which a stall of this process can cause.
func (k *kubelet) observe(node *corev1.Node) {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != conditionStatus(k.ready.Load()) {
			select {
			case k.contradicted <- struct{}{}:
			default:
			}
		}
	}
}

// nodeConditions is a heartbeat laid over the conditions that a node has. A pressure that a test has set stays.
func nodeConditions(conditions []corev1.NodeCondition, ready bool) []corev1.NodeCondition {
	now := metav1.Now()
	if len(conditions) == 0 {
		for _, kind := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeReady} {
			conditions = append(conditions, corev1.NodeCondition{Type: kind, Status: corev1.ConditionUnknown})
		}
	}
	for i, condition := range conditions {
		status, reason := condition.Status, ""
		switch {
		case condition.Type == corev1.NodeReady && ready:
			status, reason = corev1.ConditionTrue, "KubeletReady"
		case condition.Type == corev1.NodeReady:
			status, reason = corev1.ConditionFalse, "KubeletNotReady"
		case status == corev1.ConditionUnknown:
			status = corev1.ConditionFalse
		}
		if status != condition.Status {
			conditions[i] = corev1.NodeCondition{Type: condition.Type, Status: status, Reason: reason, LastTransitionTime: now}
		}
		conditions[i].LastHeartbeatTime = now
	}
	return conditions
}

func conditionStatus(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

// background runs work until halt is called, which waits for it to return.
func background(work func(context.Context)) (halt func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}
