package watch

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/trim"
)

const (
	// pageSize is large because each page costs the API server time in proportion to the whole list.
	pageSize = 10_000
	// batchSize is how many trimmed objects go to the model at once, and the page size after a page has failed.
	batchSize    = 500
	pageTimeout  = time.Minute
	listAttempts = 3
)

var errPageUnread = errors.New("reading a page")

// list emits every object of the kind, a trimmed batch at a time, and then a Listed. It returns the list's
// resourceVersion. A failed attempt starts from the top: a second first page would show another moment.
func (r resource) list(ctx context.Context, client kubernetes.Interface, from origin, known *digests, emit func(...cluster.Update)) (string, error) {
	first := metav1.ListOptions{Limit: pageSize, ResourceVersion: string(from)}
	for attempt := 1; ; attempt++ {
		known.forgetAll()
		version, err := r.listOnce(ctx, client, first, newItemDecoder(r.example, known), emit)
		switch {
		case err == nil || ctx.Err() != nil || attempt == listAttempts:
			return version, err
		case pageFailed(err):
			first = metav1.ListOptions{Limit: batchSize}
		case !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err):
			return "", err
		}
	}
}

// pageFailed reports whether a smaller page may get through, as on a slow or unsteady link.
func pageFailed(err error) bool {
	return errors.Is(err, errPageUnread) || apierrors.IsTimeout(err) ||
		utilnet.IsProbableEOF(err) || utilnet.IsConnectionReset(err) || utilnet.IsHTTP2ConnectionLost(err)
}

func (r resource) listOnce(ctx context.Context, client kubernetes.Interface, page metav1.ListOptions, decoder *itemDecoder, emit func(...cluster.Update)) (string, error) {
	listed := refSet{seed: maphash.MakeSeed()}
	var batch []cluster.Update
	take := func(item runtime.Object) {
		if object := trim.Object(item); object != nil {
			listed.add(object.Ref())
			if batch = append(batch, object); len(batch) == batchSize {
				emit(batch...)
				batch = nil
			}
		}
	}
	for {
		position, err := r.fetch(ctx, client, page, decoder, take)
		if err != nil {
			return "", err
		}
		if page = (metav1.ListOptions{Limit: page.Limit, Continue: position.Continue}); page.Continue == "" {
			emit(append(batch, cluster.Listed{Kind: r.kind, Has: listed.seal()})...)
			return position.ResourceVersion, nil
		}
	}
}

// fetch reads one page.
func (r resource) fetch(ctx context.Context, client kubernetes.Interface, page metav1.ListOptions, decoder *itemDecoder, each func(runtime.Object)) (metav1.ListMeta, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	body, err := r.request(client).VersionedParams(&page, scheme.ParameterCodec).Stream(ctx)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer func() { _ = body.Close() }()
	position, err := decoder.readPage(body, page.Limit, each)
	if err != nil {
		return position, fmt.Errorf("%w: %w", errPageUnread, err)
	}
	return position, nil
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
