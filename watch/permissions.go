package watch

import (
	"errors"
	"fmt"
	"net/url"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reseat/reseat/internal/cluster"
)

// deniedError is the error for a kind without which nothing works.
func (r resource) deniedError(verbs string, cause error) error {
	return fmt.Errorf("cannot read %s without the RBAC rule %s: %w", r.name(), rule(r.group(), r.name(), verbs), apiCause(cause))
}

func (r resource) warnDenied(log *zap.Logger, verbs string) {
	log.Warn("Missing permission", zap.String("rule", rule(r.group(), r.name(), verbs)), zap.String("consequence", r.without))
}

// standIn replaces what the model knows of the kind by the fact that it cannot know.
// Taint rules are an option of a server, so one that lacks the kind is known to have none.
func (r resource) standIn(absent bool) []cluster.Update {
	unreadable, none := &cluster.Unreadable{Kind: r.kind}, cluster.Listed{Kind: r.kind, Has: func(cluster.Ref) bool { return false }}
	if absent && r.kind == cluster.KindDeviceTaintRule {
		return []cluster.Update{cluster.Deleted{Object: unreadable.Ref()}, none}
	}
	return []cluster.Update{unreadable, none}
}

// apiCause strips the informer's wrapping, which names Go types, from an answer of the API server.
func apiCause(err error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return status
	}
	if transport, ok := errors.AsType[*url.Error](err); ok {
		return transport
	}
	return err
}

// denial tells a missing permission from an API server that is starting. The zero value believes the first 403.
type denial struct {
	doubted bool
	since   time.Time
}

// doubt notes an answer other than 403.
func (d *denial) doubt() { *d = denial{doubted: true} }

func (d *denial) confirmed(err error, after time.Duration) bool {
	if !apierrors.IsForbidden(err) {
		return false
	}
	if d.since.IsZero() {
		d.since = time.Now()
	}
	return !d.doubted || time.Since(d.since) >= after
}
