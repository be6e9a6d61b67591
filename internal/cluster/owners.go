package cluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// Owner is a workload controller whose wishes Reseat can read.
type Owner struct {
	update
	Workload   Ref
	OptOut     OptOut
	Replicas   int
	RollingOut bool
	// MinReady is how long a pod must have been Ready to count as available.
	MinReady time.Duration
	// GroupSize is how many pods run together: a LeaderWorkerSet's size, or a PodGroup's minMember.
	GroupSize int
	// Ordinals is a StatefulSet's, else nil.
	Ordinals *Ordinals
	// Surge is a Deployment's, else nil.
	Surge *Surge
}

// Ordinals is how a StatefulSet creates its numbered pods.
type Ordinals struct {
	First int
	// Parallel is false for OrderedReady.
	Parallel bool
	// A pod below the ordinal Partition is created at CurrentRevision, and any other at UpdateRevision.
	Partition                       int
	CurrentRevision, UpdateRevision string
}

// NewOwner returns an owner that wants no replicas.
func NewOwner(kind Kind, meta *metav1.ObjectMeta) *Owner {
	return &Owner{Workload: Ref{kind, intern(meta.Namespace), meta.Name}, OptOut: OptOutOf(meta.Annotations)}
}

// Ref implements Object.
func (o *Owner) Ref() Ref { return o.Workload }

// Budget is a PodDisruptionBudget.
type Budget struct {
	update
	Namespace, Name                         string
	Selector                                labels.Selector
	Allowed, CurrentHealthy, DesiredHealthy int
	// Expected is the owners' replicas or, where minAvailable is a number, every selected pod, finished or not.
	Expected int
	// Stale is set while the status describes an older spec.
	Stale              bool
	AlwaysAllowUnready bool
	// Forbids quotes a spec that allows no eviction at any scale. It is empty for any other.
	Forbids string
}

// Ref implements Object.
func (b *Budget) Ref() Ref { return Ref{KindBudget, b.Namespace, b.Name} }

// NewBudget trims a PodDisruptionBudget.
func NewBudget(in *policyv1.PodDisruptionBudget) *Budget {
	selector, err := metav1.LabelSelectorAsSelector(in.Spec.Selector)
	if err != nil {
		selector = labels.Nothing() // as the Eviction API reads it
	}
	return &Budget{
		Namespace: intern(in.Namespace), Name: in.Name, Selector: selector,
		Allowed:            int(in.Status.DisruptionsAllowed),
		CurrentHealthy:     int(in.Status.CurrentHealthy),
		DesiredHealthy:     int(in.Status.DesiredHealthy),
		Expected:           int(in.Status.ExpectedPods),
		Stale:              in.Status.ObservedGeneration < in.Generation,
		AlwaysAllowUnready: ptr.Deref(in.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow,
		Forbids:            forbids(&in.Spec),
	}
}

func forbids(spec *policyv1.PodDisruptionBudgetSpec) string {
	of100 := func(value *intstr.IntOrString) int {
		n, _ := intstr.GetScaledValueFromIntOrPercent(value, 100, true) // the API server has checked it
		return n
	}
	switch most, least := spec.MaxUnavailable, spec.MinAvailable; {
	case most != nil && of100(most) == 0:
		return "maxUnavailable: " + most.String()
	case least != nil && least.Type == intstr.String && of100(least) == 100:
		return "minAvailable: " + least.String()
	}
	return ""
}

// Namespace is a namespace's labels and its opt-out.
type Namespace struct {
	update
	Name   string
	Labels labels.Set
	OptOut OptOut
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

// NewService trims a Service.
func NewService(in *corev1.Service) *Service {
	return &Service{Namespace: intern(in.Namespace), Name: in.Name, Selector: internLabels(in.Spec.Selector)}
}

// PriorityClass is a named priority.
type PriorityClass struct {
	update
	Name  string
	Value int32
}

// Ref implements Object.
func (p *PriorityClass) Ref() Ref { return Ref{Kind: KindPriorityClass, Name: p.Name} }
