// Package workload holds all that Reseat knows of the controllers that own pods: one adapter
// for each API group and kind, and the replica counts that follow from it.
package workload

import (
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
)

// adapters lists the kinds that Reseat knows. Where a pod has the revision labels of several, the first counts.
var adapters = []*Adapter{
	deployment,
	replicaSet,
	statefulSet,
	replicationController,
	daemonSet,
	job,
	argoRollout,
	leaderWorkerSet,
	volcanoPodGroup,
	coschedulingPodGroup,
	virtualMachineInstance,
	strimziPodSet,
}

// Adapter describes one kind of owner. The zero value is the cautious guess for a kind that Reseat does not know.
type Adapter struct {
	Kind cluster.Kind
	// Source is nil where Reseat does not read the owner, and goes by its pods.
	Source *Source

	// RevisionLabel is the pod label that changes with the pod template.
	RevisionLabel string
	// OwnsReplicaSets is set when the pods belong to ReplicaSets named <owner>-<revision>.
	OwnsReplicaSets bool
	// RevisionsApart is set when a pod cannot be relied on to stand in for one of another revision.
	// Several revisions at once are then a rollout.
	RevisionsApart bool

	Identity Identity
	Timing   Timing
	// RunsOnce is set when an eviction throws away a pod's work.
	RunsOnce bool
	// NoReplicaCount is set when the owner may rightly make no new pod for one that goes.
	NoReplicaCount bool
	// ActsOnEviction is set when the operator takes an eviction request as its cue to move the pod itself.
	ActsOnEviction bool

	// RolloutEnds says in words what ends a rollout.
	RolloutEnds string
	// Keeps is false for a pod that a scale-down is about to remove. It is nil where the owner does not say which will go.
	Keeps func(*cluster.Owner, *cluster.Pod) bool
	// blocker and nextRevision answer for the Workload methods of those names. Each may be nil.
	blocker      func(Workload, *cluster.Pod, time.Time) string
	nextRevision func(Workload, *cluster.Pod) (revision string, differs bool)
}

// Identity is what a replacement has in common with the pod that it replaces.
type Identity uint8

// The identities.
const (
	// Interchangeable replicas have nothing to tell them apart, so only counts show that one was replaced.
	Interchangeable Identity = iota
	ByName
	ByNode
)

// Timing is when an owner creates a replacement.
type Timing uint8

// The timings.
const (
	UnknownTiming Timing = iota
	// AtOnce is as soon as the old pod is terminating.
	AtOnce
	// WhenGone is once the old pod's object is gone.
	WhenGone
)

// Source says how an owner is read from the API.
type Source struct {
	Resource schema.GroupVersionResource
	// Example is an empty object, to be copied.
	Example runtime.Object
	// Custom is set for a custom resource, which is watched only once a pod needs it.
	Custom bool
	// read returns nil for an object of another type, or one that is no workload.
	read func(runtime.Object) *cluster.Owner
}

func source[T runtime.Object](resource schema.GroupVersionResource, example T, read func(T) *cluster.Owner) *Source {
	return &Source{Resource: resource, Example: example, read: func(object runtime.Object) *cluster.Owner {
		if typed, ok := object.(T); ok {
			return read(typed)
		}
		return nil
	}}
}

func newOwner(kind cluster.Kind, meta *metav1.ObjectMeta, replicas *int32) *cluster.Owner {
	owner := cluster.NewOwner(kind, meta)
	if meta.DeletionTimestamp == nil {
		owner.Replicas = int(ptr.Deref(replicas, 1))
	}
	return owner
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }

// For returns a kind's adapter. A kind of another group that borrows a known name, as OpenKruise's
// StatefulSet and Volcano's Job do, is taken to treat its pods alike, but only its scale is read.
func For(kind cluster.Kind) Adapter {
	found := Adapter{}
	for _, a := range adapters {
		if a.Kind == kind {
			return *a
		}
		if a.Kind.Name() == kind.Name() {
			found = *a
		}
	}
	found.Kind, found.Source, found.Keeps, found.nextRevision = kind, nil, nil, nil
	return found
}

// Readable lists the adapters that have a Source.
func Readable() []*Adapter {
	return slices.DeleteFunc(slices.Clone(adapters), func(a *Adapter) bool { return a.Source == nil })
}

// ReadOwner trims an owner's API object. It returns nil for any other object.
func ReadOwner(object runtime.Object) *cluster.Owner {
	for _, a := range adapters {
		if a.Source != nil {
			if owner := a.Source.read(object); owner != nil {
				return owner
			}
		}
	}
	return nil
}

// Identify implements cluster.Identify. It goes by names and labels, which needs no permission to read ReplicaSets.
func Identify(controller cluster.Ref, podLabels labels.Labels) (workload cluster.Ref, revision string) {
	workload = controller
	for _, a := range adapters {
		hash := podLabels.Get(a.RevisionLabel)
		if hash == "" {
			continue
		}
		if revision == "" {
			revision = hash
		}
		if name, ok := strings.CutSuffix(workload.Name, "-"+hash); ok && a.OwnsReplicaSets && workload.Kind == cluster.KindReplicaSet {
			workload.Kind, workload.Name = a.Kind, name
		}
	}
	return workload, revision
}

// RunsOnce reports whether a pod runs to completion, so that an eviction throws its work away.
func RunsOnce(t *cluster.Template) bool {
	if Evacuates(t) {
		return false // it is migrated, with its work
	}
	return t.Marks.Has(cluster.MarkNoRestart) || slices.ContainsFunc(t.Owners, func(owner cluster.OwnerRef) bool { return For(owner.Kind).RunsOnce })
}
