package cluster

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// Owner is a workload controller whose wishes Reseat can read.
type Owner struct {
	update
	Workload   Ref
	Replicas   int
	RollingOut bool
	// firstOrdinal is a StatefulSet's.
	firstOrdinal int
}

// Keeps is false for a StatefulSet's pod that a scale-down is about to remove. Other owners do not say which will go.
func (o *Owner) Keeps(pod *Pod) bool {
	if o == nil || o.Workload.Kind != KindStatefulSet {
		return true
	}
	ordinal, err := strconv.Atoi(pod.Name[strings.LastIndex(pod.Name, "-")+1:])
	return err != nil || (ordinal >= o.firstOrdinal && ordinal < o.firstOrdinal+o.Replicas)
}

// Ref implements Object.
func (o *Owner) Ref() Ref { return o.Workload }

func newOwner(kind Kind, meta *metav1.ObjectMeta, replicas *int32) *Owner {
	owner := &Owner{Workload: Ref{kind, intern(meta.Namespace), meta.Name}}
	if meta.DeletionTimestamp == nil {
		owner.Replicas = int(ptr.Deref(replicas, 1))
	}
	return owner
}

func deploymentOwner(in *appsv1.Deployment) *Owner {
	owner := newOwner(KindDeployment, &in.ObjectMeta, in.Spec.Replicas)
	overdue := slices.ContainsFunc(in.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse
	})
	owner.RollingOut = in.Status.Replicas > in.Status.UpdatedReplicas && !overdue && !in.Spec.Paused
	return owner
}

func statefulSetOwner(in *appsv1.StatefulSet) *Owner {
	owner := newOwner(KindStatefulSet, &in.ObjectMeta, in.Spec.Replicas)
	if in.Spec.Ordinals != nil {
		owner.firstOrdinal = int(in.Spec.Ordinals.Start)
	}
	due := owner.Replicas
	if rolling := in.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		due -= int(ptr.Deref(rolling.Partition, 0))
	}
	owner.RollingOut = in.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType &&
		in.Status.UpdateRevision != in.Status.CurrentRevision && int(in.Status.UpdatedReplicas) < due
	return owner
}

// Budget is a PodDisruptionBudget.
type Budget struct {
	update
	Namespace, Name                         string
	Selector                                labels.Selector
	Allowed, CurrentHealthy, DesiredHealthy int
	// Stale is set while the status describes an older spec.
	Stale              bool
	AlwaysAllowUnready bool
}

// Ref implements Object.
func (b *Budget) Ref() Ref { return Ref{KindBudget, b.Namespace, b.Name} }

func newBudget(in *policyv1.PodDisruptionBudget) *Budget {
	selector, err := metav1.LabelSelectorAsSelector(in.Spec.Selector)
	if err != nil {
		selector = labels.Nothing() // as the Eviction API reads it
	}
	return &Budget{
		Namespace: intern(in.Namespace), Name: in.Name, Selector: selector,
		Allowed:            int(in.Status.DisruptionsAllowed),
		CurrentHealthy:     int(in.Status.CurrentHealthy),
		DesiredHealthy:     int(in.Status.DesiredHealthy),
		Stale:              in.Status.ObservedGeneration < in.Generation,
		AlwaysAllowUnready: ptr.Deref(in.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow,
	}
}

// Namespace is a namespace's labels.
type Namespace struct {
	update
	Name   string
	Labels labels.Set
}

// Ref implements Object.
func (n *Namespace) Ref() Ref { return Ref{Kind: KindNamespace, Name: n.Name} }

// Service is a Service's selector, which default spreading reads.
type Service struct {
	update
	Namespace, Name string
	Selector        labels.Set
}

// Ref implements Object.
func (s *Service) Ref() Ref { return Ref{KindService, s.Namespace, s.Name} }

// PriorityClass is a named priority.
type PriorityClass struct {
	update
	Name  string
	Value int32
}

// Ref implements Object.
func (p *PriorityClass) Ref() Ref { return Ref{Kind: KindPriorityClass, Name: p.Name} }
