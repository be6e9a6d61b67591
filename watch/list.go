package watch

import (
	"context"
	"hash/maphash"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reseat/reseat/internal/cluster"
)

const (
	pageSize     = 500
	pageTimeout  = time.Minute
	listAttempts = 3
)

// list emits every object of the kind, a trimmed page at a time, and then a Listed. It returns the list's
// resourceVersion. Only two untrimmed pages are ever in memory.
func (r resource) list(ctx context.Context, client kubernetes.Interface, emit func(...cluster.Update)) (string, error) {
	for attempt := 1; ; attempt++ {
		version, err := r.listOnce(ctx, client, emit)
		expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
		if !expired || attempt == listAttempts {
			return version, err
		}
	}
}

func (r resource) listOnce(ctx context.Context, client kubernetes.Interface, emit func(...cluster.Update)) (string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	listed := refSet{seed: maphash.MakeSeed()}
	for next := r.fetch(ctx, client, ""); ; {
		page := <-next
		if page.err != nil {
			return "", page.err
		}
		position, err := meta.ListAccessor(page.list)
		if err != nil {
			return "", err
		}
		if position.GetContinue() != "" {
			next = r.fetch(ctx, client, position.GetContinue())
		}
		updates := make([]cluster.Update, 0, meta.LenList(page.list))
		err = meta.EachListItem(page.list, func(item runtime.Object) error {
			if object := cluster.From(item); object != nil {
				updates = append(updates, object)
				listed.add(object.Ref())
			}
			return nil
		})
		if err != nil {
			return "", err
		}
		if len(updates) > 0 {
			emit(updates...)
		}
		if position.GetContinue() == "" {
			emit(cluster.Listed{Kind: r.kind, Has: listed.seal()})
			return position.GetResourceVersion(), nil
		}
	}
}

type page struct {
	list runtime.Object
	err  error
}

// fetch gets a page in the background. It names no resourceVersion: with "0", the server would ignore the limit.
func (r resource) fetch(ctx context.Context, client kubernetes.Interface, token string) <-chan page {
	fetched := make(chan page, 1)
	go func() {
		options := &metav1.ListOptions{Limit: pageSize, Continue: token}
		list, err := r.request(client).VersionedParams(options, scheme.ParameterCodec).Timeout(pageTimeout).Do(ctx).Get()
		fetched <- page{list, err}
	}()
	return fetched
}

// refSet takes eight bytes an object. A collision, at odds of about 1 in 10^14 for each object that was deleted
// unseen, keeps that object until the next list.
type refSet struct {
	seed   maphash.Seed
	hashes []uint64
}

func (s *refSet) add(ref cluster.Ref) { s.hashes = append(s.hashes, maphash.Comparable(s.seed, ref)) }

// seal ends the additions and returns the test for membership.
func (s *refSet) seal() func(cluster.Ref) bool {
	slices.Sort(s.hashes)
	return func(ref cluster.Ref) bool {
		_, found := slices.BinarySearch(s.hashes, maphash.Comparable(s.seed, ref))
		return found
	}
}
