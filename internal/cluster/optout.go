package cluster

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/yesno"
)

// KindCronJob is known only as the owner of Jobs.
const KindCronJob Kind = "CronJob"

// annotationSafeLocalVolumes lists, with commas, the local volumes whose contents may be lost.
const annotationSafeLocalVolumes = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"

// OptOut is the value of an evict annotation that protects. It is empty when there is none.
type OptOut string

// OptOutOf reads the evict annotation. Only a clear yes, or no value at all, does not protect.
func OptOutOf(annotations map[string]string) OptOut {
	if value := annotations[AnnotationEvict]; !allowsEviction(value) {
		return OptOut(intern(value))
	}
	return ""
}

func allowsEviction(value string) bool { return yesno.Yes(value) || yesno.Bare(value) == "" }

// Describe gives the annotation as a reason shows it.
func (o OptOut) Describe() string {
	text := fmt.Sprintf("%s: %q", AnnotationEvict, string(o))
	if !yesno.No(string(o)) {
		text += ", which is not a clear yes"
	}
	return text
}

// OwnerMeta is an owner of which only the metadata is read. Unlike an Owner, it has no replica count.
type OwnerMeta struct {
	update
	Workload Ref
	OptOut   OptOut
	// Parent is its own controller, such as a Job's CronJob, if it has one.
	Parent Ref
	// PendingGeneration is the template that an OnDelete DaemonSet has not given to all its pods.
	PendingGeneration string
}

// NewOwnerMeta trims an owner to its metadata.
func NewOwnerMeta(kind Kind, meta *metav1.ObjectMeta) *OwnerMeta {
	o := &OwnerMeta{Workload: Ref{kind, intern(meta.Namespace), meta.Name}, OptOut: OptOutOf(meta.Annotations)}
	if parent := metav1.GetControllerOfNoCopy(meta); parent != nil {
		o.Parent = Ref{intern(OwnerKind(parent.APIVersion, parent.Kind)), o.Workload.Namespace, intern(parent.Name)}
	}
	return o
}

// Ref implements Object.
func (o *OwnerMeta) Ref() Ref { return o.Workload }

// OptOut returns the opt-out of a namespace or an owner. One that is absent or cannot be read has none.
func (c *Cluster) OptOut(ref Ref) OptOut {
	switch object := Find[Object](c, ref.Kind, ref.Namespace, ref.Name).(type) {
	case *Namespace:
		return object.OptOut
	case *Owner:
		return object.OptOut
	case *OwnerMeta:
		return object.OptOut
	}
	return ""
}

// Parent returns an owner's own controller, or the zero Ref where none is known.
func (c *Cluster) Parent(owner Ref) Ref {
	if meta := Find[*OwnerMeta](c, owner.Kind, owner.Namespace, owner.Name); meta != nil {
		return meta.Parent
	}
	return Ref{}
}

// sharedAnnotations keeps the annotations whose values a Template needs. It is nil for most pods.
func sharedAnnotations(in map[string]string) (out map[string]string) {
	for _, key := range [...]string{
		AnnotationEvict, AnnotationDoNotDisrupt, AnnotationSafeToEvict, annotationSafeLocalVolumes,
		AnnotationVolcanoGroup, AnnotationVolcanoOwnGroup, AnnotationVolcanoMinMember, AnnotationKueueGroupSize, AnnotationMove, AnnotationSurge,
	} {
		if value, ok := in[key]; ok {
			if out == nil {
				out = map[string]string{}
			}
			out[key] = value
		}
	}
	return out
}

// DoNotDisruptFor is how long after a pod's start do-not-disrupt lasts. ok is false where the value is no duration.
func (t *Template) DoNotDisruptFor() (lasts time.Duration, ok bool) {
	lasts, err := time.ParseDuration(yesno.Bare(t.Annotations[AnnotationDoNotDisrupt]))
	return lasts, err == nil && lasts >= 0
}

// mayLose reports whether the pod's author has given up the contents of a local volume.
func (t *Traits) mayLose(volume string) bool {
	names, ok := t.Annotations[annotationSafeLocalVolumes]
	return ok && slices.ContainsFunc(strings.Split(names, ","), func(name string) bool { return yesno.Bare(name) == volume })
}
