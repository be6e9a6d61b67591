package watch

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

const (
	// openTimeout bounds the wait for the server to accept a watch.
	openTimeout = 30 * time.Second
	// overdue is how long past its time-out a watch is taken for a dead connection.
	overdue = 15 * time.Second
)

var errNoAnswer = errors.New("no answer to a watch request within " + openTimeout.String())

// stream is a watch that tells how it ended. A Reflector stops a watch on its own goroutine, after the last event.
type stream struct {
	apiwatch.Interface
	once   sync.Once
	cancel context.CancelFunc
	// due is when the server will end the watch as a matter of routine.
	due   time.Time
	ended func(routine bool)
}

// openStream makes one attempt. The options must have a time-out, as a Reflector's do.
func openStream(ctx context.Context, request *rest.Request, example runtime.Object, known *digests, options metav1.ListOptions, ended func(routine bool)) (apiwatch.Interface, error) {
	options.Watch = true
	due := time.Now().Add(time.Duration(*options.TimeoutSeconds) * time.Second)
	ctx, cancel := context.WithDeadline(ctx, due.Add(overdue))
	giveUp := time.AfterFunc(openTimeout, cancel)
	// As in client-go, a watch does not queue behind the client's rate limit.
	body, err := request.VersionedParams(&options, scheme.ParameterCodec).Throttle(nil).MaxRetries(0).Stream(ctx)
	if inTime := giveUp.Stop(); err != nil && !inTime {
		err = errNoAnswer
	}
	if err != nil {
		cancel()
		return nil, err
	}
	reporter := apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding")
	opened := apiwatch.NewStreamWatcherWithLogger(klog.FromContext(ctx), newEventDecoder(body, example, known), reporter)
	return &stream{Interface: opened, cancel: cancel, due: due, ended: ended}, nil
}

func (s *stream) Stop() {
	s.once.Do(func() {
		s.Interface.Stop()
		s.cancel()
		late := time.Since(s.due)
		s.ended(late > -time.Second && late < overdue)
	})
}

// plainListWatch keeps a Reflector from streaming its list, which it would gather whole.
type plainListWatch struct{ *cache.ListWatch }

func (plainListWatch) IsWatchListSemanticsUnSupported() bool { return true }
