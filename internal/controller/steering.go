package controller

import (
	"context"

	"go.uber.org/zap"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/steer"
)

const noWebhook = "Reseat runs without --webhook-port"

// startSteering binds the webhook and starts the janitor. stop closes the one, and then has the other lift every gate.
func (c *Controller) startSteering(ctx context.Context) (stop func(), err error) {
	if c.DryRun {
		return func() {}, nil
	}
	c.janitor = steer.NewJanitor(c.Client, c.Log, clock.RealClock{})
	if c.Webhook.Port != 0 {
		if c.webhook, err = steer.Listen(c.Webhook, c.Client, c.Log, c.janitor, c.Metrics.WebhookTook); err != nil {
			return nil, err
		}
		c.helpers.Go(func() { c.fail(c.webhook.Serve()) })
	}
	sweeping, dismiss := context.WithCancel(ctx)
	swept := make(chan struct{})
	go func() {
		defer close(swept)
		c.janitor.Run(sweeping)
	}()
	return func() {
		parting, cancel := context.WithTimeout(ctx, shutdownTimeout)
		defer cancel()
		if c.webhook != nil {
			c.webhook.Close(parting)
		}
		dismiss()
		<-swept
		c.janitor.LiftAll(parting)
	}, nil
}

// noticeGates shows the janitor the pods that were there before the model began to record changes.
func (c *Controller) noticeGates() {
	for _, pod := range c.model.PodsOn("") {
		if c.janitor != nil {
			c.janitor.Notice(pod)
		}
	}
}

// leadWebhook has the API server call this replica for as long as the term lasts.
func (c *Controller) leadWebhook(t *term) {
	if t.webhookDown = noWebhook; c.webhook != nil {
		t.webhook, t.webhookDown, t.probes = c.webhook, steer.Starting, make(chan string)
		c.helpers.Go(func() { c.webhook.Lead(t.ctx, c.synced.Load, t.probes) })
	}
}

func (c *Controller) setWebhookDown(reason string) {
	t := c.term
	if t.webhookDown = reason; t.engine != nil {
		t.engine.SetWebhookDown(reason)
	}
	switch reason {
	case "":
		c.Log.Info("Webhook reachable")
	case steer.Starting:
	default:
		c.warnOfWebhook()
	}
}

// warnOfWebhook is silent about a webhook that is off and not asked for.
func (c *Controller) warnOfWebhook() {
	if down := c.term.webhookDown; !c.DryRun && down != "" && down != steer.Starting && (down != noWebhook || c.policy.Steers()) {
		c.Log.Warn("Cannot steer", zap.String("reason", down), zap.String("consequence", "moves are judged by the scheduler's own choice"))
	}
}

// Nominate implements engine.Actor.
func (t *term) Nominate(request decision.NominateRequest) {
	t.asked++
	t.writer.Nominate(t.ctx, request)
}

// Expect implements engine.Actor. A move that was taken over may be steered although this process has no webhook.
func (t *term) Expect(expectation decision.Expectation) {
	if t.webhook != nil {
		t.webhook.Expect(expectation)
	}
}

// Forget implements engine.Actor.
func (t *term) Forget(move decision.OwnerID) {
	if t.webhook != nil {
		t.webhook.Forget(move)
	}
}

// probeAfterMiss finds out whether the webhook is still reached, when a pod has got past it.
type probeAfterMiss struct {
	decision.Observer
	webhook *steer.Webhook
}

func (p probeAfterMiss) Steered(s decision.Steering) {
	if p.Observer.Steered(s); s.Ungated && p.webhook != nil {
		p.webhook.Recheck()
	}
}
