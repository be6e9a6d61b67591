// Package store reads and writes the ledger's ConfigMap.
package store

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/reseat/reseat/internal/ledger"
)

const (
	requestTimeout = 5 * time.Second
	// retryAfter spaces the attempts to write a ledger that cannot be written.
	retryAfter = 10 * time.Second
	// A ledger is taken for unreadable after readAttempts failures, rereadAfter apart.
	readAttempts = 3
	rereadAfter  = time.Second
)

// Read fetches a ledger. One that does not exist is empty.
func Read(ctx context.Context, client kubernetes.Interface, name types.NamespacedName) (contents ledger.Contents, exists bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	configMap, err := client.CoreV1().ConfigMaps(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return ledger.Contents{}, false, nil
	}
	if err != nil {
		return ledger.Contents{}, false, err
	}
	contents, err = ledger.Decode(configMap)
	return contents, true, err
}

// Store writes the ledger beside the deciding goroutine. No failure stops Reseat: it warns once and carries on.
type Store struct {
	client kubernetes.Interface
	name   types.NamespacedName
	log    *zap.Logger
	// latest holds the contents that are yet to be written.
	latest  chan ledger.Contents
	failing bool
}

// New returns a Store for one term as leader.
func New(client kubernetes.Interface, name types.NamespacedName, log *zap.Logger) *Store {
	return &Store{client: client, name: name, log: log.With(zap.Stringer("ledger", name)), latest: make(chan ledger.Contents, 1)}
}

// Load returns what can be read of the ledger. Call it before Run. The first write replaces whatever was not read,
// so a failure that may pass is tried again, and counts only if the API server was otherwise reachable.
func (s *Store) Load(ctx context.Context, reachable func() bool) ledger.Contents {
	contents, exists, err := Read(ctx, s.client, s.name)
	for failures := 1; err != nil && !exists && !apierrors.IsForbidden(err) && failures < readAttempts; {
		select {
		case <-ctx.Done():
			return ledger.Contents{}
		case <-time.After(rereadAfter):
		}
		if reachable() {
			failures++
		}
		contents, exists, err = Read(ctx, s.client, s.name)
	}
	switch {
	case err != nil && ctx.Err() == nil:
		// Only a damaged ledger is expected to take a write, so only then is a failed one news.
		s.failing = !exists || errors.Is(err, ledger.ErrNewerFormat)
		s.warn("Ledger not read", err)
	case err == nil && !exists:
		s.log.Warn("Ledger not found", zap.String("effect", "caps and back-offs start empty, as is usual on a first start"))
	case err == nil:
		s.log.Info("Ledger loaded", zap.Int("evictions", len(contents.Evictions)), zap.Int("backoffs", len(contents.Backoffs)), zap.Int("inFlight", len(contents.InFlight)))
	}
	return contents
}

func (s *Store) warn(message string, err error) {
	fields := []zap.Field{zap.Error(err), zap.String("effect", "a restart forgets the caps, the back-offs and the last good policy")}
	if apierrors.IsForbidden(err) {
		fields = append(fields, zap.String("rule", "get, create and update on configmaps in namespace "+s.name.Namespace))
	}
	s.log.Warn(message, fields...)
}

// Save replaces what is yet to be written, and never blocks. Only one goroutine may call it.
func (s *Store) Save(contents ledger.Contents) {
	select {
	case <-s.latest:
	default:
	}
	s.latest <- contents
}

// Close has Run write what is left and return. Save must not be called afterwards.
func (s *Store) Close() { close(s.latest) }

// Run writes until Close, or until ctx ends.
func (s *Store) Run(ctx context.Context) {
	var contents ledger.Contents
	var again <-chan time.Time
	for open := true; open; {
		select {
		case <-ctx.Done():
			return
		case <-again:
		case newer, ok := <-s.latest:
			if !ok && again == nil {
				return // everything is written
			}
			if open = ok; open {
				contents = newer
			}
			if open && again != nil {
				continue // these contents go with the retry
			}
		}
		again = nil
		switch err := s.write(ctx, contents); {
		case err == nil && s.failing:
			s.failing = false
			s.log.Info("Ledger written again")
		case err != nil && ctx.Err() == nil:
			if !s.failing {
				s.warn("Ledger not written", err)
			}
			s.failing, again = true, time.After(retryAfter)
		}
	}
}

// write reads first each time, so that it can never replace a newer format.
func (s *Store) write(ctx context.Context, contents ledger.Contents) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	configMaps := s.client.CoreV1().ConfigMaps(s.name.Namespace)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		configMap, err := configMaps.Get(ctx, s.name.Name, metav1.GetOptions{})
		missing := apierrors.IsNotFound(err)
		if missing {
			configMap = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
				Name: s.name.Name, Labels: map[string]string{"app.kubernetes.io/managed-by": "reseat", "app.kubernetes.io/component": "ledger"},
			}}
		} else if err != nil {
			return err
		}
		if _, err := ledger.Decode(configMap); errors.Is(err, ledger.ErrNewerFormat) {
			return err
		}
		if err := ledger.Encode(contents, configMap); err != nil {
			return err
		}
		if missing {
			_, err = configMaps.Create(ctx, configMap, metav1.CreateOptions{})
		} else {
			_, err = configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
		}
		return err
	})
}
