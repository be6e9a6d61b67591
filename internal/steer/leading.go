package steer

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	requestTimeout = 10 * time.Second
	// patience is how long the API server gets to take up a new configuration or endpoint before that counts as a fault.
	patience = 10 * time.Second
	// readinessLag is the most that a Service takes to hear that the pod is Ready.
	readinessLag = 20 * time.Second
)

// Starting is why new pods cannot be gated before the first probe has come through.
const Starting = "no probe has reached the webhook yet"

var errNotReached = errors.New("the API server does not reach the webhook")

// Recheck has the leader look at the configuration again, and probe.
func (w *Webhook) Recheck() {
	select {
	case w.recheck <- struct{}{}:
	default:
	}
}

// Lead keeps the API server calling this process until ctx ends. It sends why that does not work, or nothing once it does.
// A Service leads nowhere until the process is ready.
func (w *Webhook) Lead(ctx context.Context, ready func() bool, down chan<- string) {
	w.leading.Lock()
	defer w.leading.Unlock()
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { w.watchConfiguration(ctx) })
	last := Starting
	tell := func(reason string) {
		if reason != last {
			last = reason
			select {
			case down <- reason:
			case <-ctx.Done():
			}
		}
	}
	for ctx.Err() == nil {
		w.establish(ctx, ready, tell)
		renewal := time.NewTimer(time.Until(w.certificate.renewAt))
		select {
		case <-ctx.Done():
		case <-w.recheck:
		case <-renewal.C:
		}
		renewal.Stop()
	}
	w.withdraw(ctx)
}

func (w *Webhook) withdraw(ctx context.Context) {
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := w.unconfigure(parting); err != nil && !apierrors.IsNotFound(err) {
		w.log.Warn("Webhook not withdrawn", zap.Error(err))
	}
}

// establish returns once a probe has come through, or ctx has ended.
func (w *Webhook) establish(ctx context.Context, ready func() bool, tell func(down string)) {
	pause := wait.Backoff{Duration: patience, Factor: 2, Steps: 10, Cap: 5 * time.Minute}.DelayFunc()
	var once sync.Once
	failing := func() { once.Do(func() { tell(Starting) }) }
	for {
		err := w.insist(ctx, ready, failing)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			tell("")
			return
		}
		tell(err.Error())
		// Behind a firewall that drops packets, each pod's creation would wait for the timeout.
		w.withdraw(ctx)
		select {
		case <-ctx.Done():
		case <-time.After(pause()):
		}
	}
}

// insist makes attempts until one works or patience ends. failing hears of each that is followed by another.
func (w *Webhook) insist(ctx context.Context, ready func() bool, failing func()) error {
	delay := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 1.5, Steps: 20, Cap: time.Second}.DelayFunc()
	for began, first := time.Now(), true; ; first = false {
		err := w.attempt(ctx)
		if w.labelled && !ready() {
			began = time.Now()
		}
		limit := patience
		if w.labelled {
			limit += readinessLag
		}
		if err == nil || time.Since(began) > limit || (apierrors.IsForbidden(err) && !first) {
			return err
		}
		failing()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(delay()):
		}
	}
}

func (w *Webhook) attempt(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if err := w.configure(ctx); err != nil {
		return fmt.Errorf("the webhook cannot be configured: %w", err)
	}
	label, namespace := rand.Text(), cmp.Or(w.Self.Namespace, metav1.NamespaceDefault)
	_, err := w.client.EventsV1().Events(namespace).Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "reseat-probe-", Labels: map[string]string{labelProbe: label}},
		EventTime:  metav1.NowMicro(), ReportingController: "reseat", ReportingInstance: "reseat", Type: corev1.EventTypeNormal,
		Action: "Probe", Reason: "Probe", Regarding: corev1.ObjectReference{Kind: "Pod", Namespace: namespace, Name: cmp.Or(w.Self.Name, "reseat")},
	}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if seen := w.lastProbe.Load(); seen != nil && *seen == label {
		return nil
	}
	if err != nil {
		return fmt.Errorf("the webhook cannot be probed: %w", err)
	}
	return errNotReached
}

// watchConfiguration asks for a recheck at each change, such as an upgrade that drops the CA bundle. A new watch begins with one.
func (w *Webhook) watchConfiguration(ctx context.Context) {
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", w.configurationName()).String()}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// A fault here is one of configure too, which reports it.
		if changes, err := w.client.AdmissionregistrationV1().MutatingWebhookConfigurations().Watch(ctx, named); err == nil {
			defer changes.Stop()
			for range changes.ResultChan() {
				w.Recheck()
			}
		}
	}, patience)
}
