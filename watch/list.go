package watch

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
)

const (
	// pageSize is large because each page costs the API server time in proportion to the whole list.
	pageSize = 10_000
	// smallPage is the size after a page has failed.
	smallPage    = 500
	pageTimeout  = time.Minute
	listAttempts = 3
)

var errPageUnread = errors.New("reading a page")

// list passes on every object of the kind, and returns the resourceVersion. It is a consistent read unless cached is set: the
// API server's cache also feeds the watches, and is as far behind as they are. A server that cannot stream a list
// decodes the pages of a consistent one from etcd, which doubles the time.
func (r resource) list(ctx context.Context, client kubernetes.Interface, cached bool, items *listing) (string, error) {
	first := metav1.ListOptions{Limit: pageSize}
	if cached {
		first.ResourceVersion = "0"
	}
	for attempt := 1; ; attempt++ {
		// A failed attempt starts from the top: a second first page would show another moment.
		version, err := r.listOnce(ctx, client, first, items)
		switch {
		case err == nil || ctx.Err() != nil || attempt == listAttempts:
			return version, err
		case pageFailed(err):
			first = metav1.ListOptions{Limit: smallPage}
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

func (r resource) listOnce(ctx context.Context, client kubernetes.Interface, page metav1.ListOptions, items *listing) (string, error) {
	items.begin()
	decoder := r.decoder(items.evaluator)
	for {
		position, err := r.fetch(ctx, client, page, decoder, items.add)
		if err != nil {
			return "", err
		}
		if page = (metav1.ListOptions{Limit: page.Limit, Continue: position.Continue}); page.Continue == "" {
			items.end()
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
