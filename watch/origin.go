package watch

import (
	"context"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// origin is the resourceVersion that a list asks for.
type origin string

const (
	// consistent is the state in etcd.
	consistent origin = ""
	// cached is the API server's cache, which also feeds the watches and is as far behind as they are. It is not paged.
	cached origin = "0"
)

const probeTimeout = 2 * time.Second

// lacksStreamingLists reports whether the server refuses one. Such a server is older, and decodes the pages of a
// consistent list from etcd, which doubles the time. client-go lists from the cache on the same sign.
func (r resource) lacksStreamingLists(ctx context.Context, client kubernetes.Interface) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	probe, err := openStream(ctx, r.request(client), r.example, nil, metav1.ListOptions{
		FieldSelector: "metadata.name=reseat-probe", TimeoutSeconds: new(int64(probeTimeout / time.Second)),
		SendInitialEvents: new(true), ResourceVersionMatch: metav1.ResourceVersionMatchNotOlderThan, AllowWatchBookmarks: true,
	}, func(bool) {})
	if err != nil {
		return apierrors.IsInvalid(err) // the feature gate is off
	}
	defer probe.Stop()
	event := <-probe.ResultChan()
	status, failed := event.Object.(*metav1.Status)
	// With an etcd that is too old, the refusal comes as an event. A cache that lags gives a time-out instead.
	return failed && strings.Contains(status.Message, "RequestWatchProgress")
}
