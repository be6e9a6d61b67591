package survey

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/policysource"
	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/usage"
	"github.com/reseat/reseat/watch"
)

// Follower keeps a live cluster's Input up to date, by the controller's own watches.
type Follower struct {
	connection  Connection
	log         *zap.Logger
	expressions chan expression.Set
	samples     chan *cluster.Usage
	// polled and stopPoll are the poll of usage metrics that runs.
	polled   usage.Config
	stopPoll context.CancelFunc

	mu sync.Mutex
	// current is replaced whole, when the policy changes.
	current  *survey
	model    *cluster.Cluster
	podMoves cache.Store
	// noHistory, warnings and rejected outlast a policy. The last is why the latest one is not in use.
	noHistory, rejected string
	warnings            []string
	loaded, synced      bool
	changed             chan struct{}
}

// Follow returns once the cluster has been read, and goes on until ctx ends.
func Follow(ctx context.Context, connection Connection, request Request) (*Follower, error) {
	if err := connection.Client.Discovery().RESTClient().Get().AbsPath("/version").Timeout(requestTimeout).Do(ctx).Error(); err != nil {
		return nil, fmt.Errorf("reaching the cluster: %w", err) // the watches would try for ever
	}
	s := onCluster(connection, request)
	if err := s.readPolicyAndLedger(ctx); err != nil {
		return nil, err
	}
	f := &Follower{
		connection: connection, model: cluster.New(), changed: make(chan struct{}),
		expressions: make(chan expression.Set, 1), samples: make(chan *cluster.Usage), stopPoll: func() {},
	}
	f.log = zap.New(warningCore{warn: f.warnAtStart})
	f.adopt(ctx, s)
	messages, texts, failed := make(chan watch.Message), make(chan policysource.PolicyText), make(chan error, 1)
	go func() { failed <- watch.ClusterWith(ctx, connection.Client, f.log, f.expressions, messages) }()
	if s.installed != nil {
		go watch.PolicyConfigMap(ctx, connection.Client, s.installed.Namespace, s.installed.Name, texts)
	} else if info, err := os.Stat(request.PolicyFile); err == nil && info.Mode().IsRegular() { // a pipe has been used up
		go policysource.FollowFile(ctx, request.PolicyFile, texts)
	}
	go f.receive(ctx, messages, texts)
	if err := f.followPodMoves(ctx); err != nil {
		return nil, err
	}
	for {
		changed, synced := f.State()
		if synced {
			return f, nil
		}
		select {
		case <-changed:
		case err := <-failed:
			return nil, cmp.Or(err, ctx.Err())
		}
	}
}

// State returns a channel that is closed at the next change, and whether the watches are up to date.
func (f *Follower) State() (changed <-chan struct{}, synced bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.changed, f.synced
}

// Snapshot returns an Input that shares nothing that will change.
func (f *Follower) Snapshot(ctx context.Context) *report.Input {
	f.mu.Lock()
	s, synced := *f.current, f.synced
	s.Cluster, s.NoHistory, s.Warnings = f.model.Clone(), f.noHistory, slices.Concat(s.Warnings, f.warnings)
	if f.rejected != "" {
		s.warn("%s", f.rejected)
	}
	f.mu.Unlock()
	if f.podMoves != nil {
		for _, item := range f.podMoves.List() {
			if m := item.(*podmove.PodMove); m.Spec.Origin != podmove.Probe {
				s.History = append(s.History, m)
			}
		}
	}
	if synced { // the ledger is not watched, since it changes only when the cluster does
		s.readLedger(ctx)
	}
	s.findSelf()
	return &s.Input
}

// update makes a change, and tells of it if edit says that there was one.
func (f *Follower) update(edit func() (changed bool)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if edit() {
		close(f.changed)
		f.changed = make(chan struct{})
	}
}

// warnAtStart keeps what the first read finds, such as a missing permission. Later faults show as a lost connection.
func (f *Follower) warnAtStart(warning string) {
	f.update(func() bool {
		if !f.loaded && !slices.Contains(f.warnings, warning) {
			f.warnings = append(f.warnings, warning)
		}
		return false
	})
}

func (f *Follower) receive(ctx context.Context, messages <-chan watch.Message, texts <-chan policysource.PolicyText) {
	for {
		select {
		case <-ctx.Done():
			return
		case message := <-messages:
			f.apply(message)
		case samples := <-f.samples:
			f.apply(watch.Message{Updates: []cluster.Update{samples}})
		case <-texts:
			f.reload(ctx)
		}
	}
}

// apply leaves undated states old, as plan does.
func (f *Follower) apply(message watch.Message) {
	f.update(func() bool {
		before := f.model.Version()
		for _, update := range message.Updates {
			f.model.Apply(update, time.Time{})
		}
		if message.Sync != watch.SyncUnchanged {
			f.synced = message.Sync == watch.SyncGained
			f.loaded = f.loaded || f.synced
		}
		return f.model.Version() != before || message.Sync != watch.SyncUnchanged
	})
}

// reload reads the policy as plan would, so that the two agree on one that is not valid.
func (f *Follower) reload(ctx context.Context) {
	s := onCluster(f.connection, f.current.Request)
	if err := s.readPolicyAndLedger(ctx); err != nil {
		f.update(func() bool {
			f.rejected = "this is by the previous policy: " + err.Error()
			return true
		})
		return
	}
	f.adopt(ctx, s)
}

func (f *Follower) adopt(ctx context.Context, s *survey) {
	config := s.usageConfig()
	f.update(func() bool {
		f.current, f.rejected = s, ""
		return true
	})
	select {
	case <-f.expressions:
	default:
	}
	if f.expressions <- s.Policy.Expressions; reflect.DeepEqual(config, f.polled) {
		return
	}
	f.stopPoll()
	f.polled = config
	ctx, f.stopPoll = context.WithCancel(ctx)
	go usage.Poll(ctx, f.connection.Config, config, f.log, func(samples *cluster.Usage) {
		select {
		case f.samples <- samples:
		case <-ctx.Done():
		}
	})
}

func (f *Follower) followPodMoves(ctx context.Context) error {
	api, err := podmove.NewClient(f.connection.Config)
	if err != nil {
		return err
	}
	var first report.Input
	if ReadHistory(ctx, api, metav1.NamespaceAll, &first); first.NoHistory != "" {
		f.noHistory = first.NoHistory
		return nil
	}
	informer := api.Informer(metav1.NamespaceAll)
	tell := func(any) { f.update(func() bool { return true }) }
	if _, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: tell, UpdateFunc: func(_, m any) { tell(m) }, DeleteFunc: tell}); err != nil {
		return err
	}
	f.podMoves = informer.GetStore()
	go informer.RunWithContext(ctx)
	return nil
}
