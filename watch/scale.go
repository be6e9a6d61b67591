package watch

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/cluster"
)

const scaleTimeout = 5 * time.Second

// scaleReader reads replica counts from the scale subresource. It belongs to one goroutine.
type scaleReader struct {
	client kubernetes.Interface
	log    *zap.Logger
	// recheck is how long a kind that has no scale, or a forbidden one, is left alone.
	recheck time.Duration
	kinds   map[cluster.Kind]*scaledKind
	warned  bool
}

type scaledKind struct {
	// resource is empty where the kind has no scale.
	groupVersion, resource string
	quietUntil             time.Time
}

func newScaleReader(client kubernetes.Interface, log *zap.Logger, recheck time.Duration) *scaleReader {
	return &scaleReader{client: client, log: log, recheck: recheck, kinds: map[cluster.Kind]*scaledKind{}}
}

// read returns the owner, or its removal from the model where no count can be had. An error is worth another try.
func (r *scaleReader) read(ctx context.Context, ref cluster.Ref) (cluster.Update, error) {
	ctx, cancel := context.WithTimeout(ctx, scaleTimeout)
	defer cancel()
	none := cluster.Deleted{Object: ref}
	kind := r.kinds[ref.Kind]
	if kind != nil && time.Now().Before(kind.quietUntil) {
		return none, nil
	}
	if kind == nil || kind.resource == "" {
		var err error
		if kind, err = r.discover(ctx, ref.Kind); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return none, err
		}
		if r.kinds[ref.Kind] = kind; kind.resource == "" {
			kind.quietUntil = time.Now().Add(r.recheck)
			return none, nil
		}
	}
	scale, err := getJSON[autoscalingv1.Scale](ctx, r.client, kind.groupVersion, "namespaces", ref.Namespace, kind.resource, ref.Name, "scale")
	switch {
	case apierrors.IsForbidden(err):
		if kind.quietUntil = time.Now().Add(r.recheck); !r.warned {
			r.log.Warn("Missing permission", zap.String("rule", rule(ref.Kind.Group(), kind.resource+"/scale", "get")),
				zap.String("consequence", "the pods of such workloads are counted in place of their desired replicas"))
		}
		r.warned = true
		return none, nil
	case apierrors.IsNotFound(err), err == nil && scale.Spec.Replicas == 0:
		return none, nil // no pod would tell when an owner without replicas is deleted
	case err != nil:
		return none, err
	}
	return &cluster.Owner{Workload: ref, Replicas: int(scale.Spec.Replicas)}, nil
}

// discover looks through the versions of a kind's group, the preferred one first.
func (r *scaleReader) discover(ctx context.Context, kind cluster.Kind) (*scaledKind, error) {
	group, err := getJSON[metav1.APIGroup](ctx, r.client, kind.Group())
	for _, version := range group.Versions {
		list, err := getJSON[metav1.APIResourceList](ctx, r.client, version.GroupVersion)
		if err != nil {
			return &scaledKind{}, err
		}
		for _, resource := range list.APIResources {
			isScale := func(other metav1.APIResource) bool { return other.Name == resource.Name+"/scale" }
			if resource.Kind == kind.Name() && resource.Namespaced && !strings.Contains(resource.Name, "/") && slices.ContainsFunc(list.APIResources, isScale) {
				return &scaledKind{groupVersion: version.GroupVersion, resource: resource.Name}, nil
			}
		}
	}
	return &scaledKind{}, err
}

func getJSON[T metav1.APIGroup | metav1.APIResourceList | autoscalingv1.Scale](ctx context.Context, client kubernetes.Interface, path ...string) (answer T, err error) {
	text, err := client.CoreV1().RESTClient().Get().AbsPath(append([]string{"apis"}, path...)...).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(text, &answer)
	}
	return answer, err
}
