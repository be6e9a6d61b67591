package controller

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/ledger/store"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/policysource"
	"github.com/reseat/reseat/watch"
)

func (c *Controller) watchPolicy(ctx context.Context) {
	if c.PolicyFile != "" {
		policysource.FollowFile(ctx, c.PolicyFile, c.texts)
	} else {
		watch.PolicyConfigMap(ctx, c.Client, c.ConfigMap.Namespace, c.ConfigMap.Name, c.texts)
	}
}

func (c *Controller) source() string {
	if c.PolicyFile != "" {
		return c.PolicyFile
	}
	return "ConfigMap " + c.ConfigMap.String()
}

func (c *Controller) read(text policysource.PolicyText) (*policy.Policy, policy.Problems, error) {
	switch {
	case text.Missing:
		return nil, nil, errors.New("it does not exist")
	case text.Err != nil:
		return nil, nil, text.Err
	}
	p, problems := policy.Load(text.Text)
	return p, problems.Warnings(), problems.Err()
}

// firstPolicy falls back on the ledger's, so that a bad edit and then a restart is no crash loop.
func (c *Controller) firstPolicy(ctx context.Context) error {
	var text policysource.PolicyText
	select {
	case text = <-c.texts:
	case <-ctx.Done():
		return nil
	}
	c.setPaused(text.PauseReason)
	p, warnings, err := c.read(text)
	if err == nil {
		c.adopt(p, warnings, c.source())
		return nil
	}
	var last ledger.Contents
	if c.Ledger.Name != "" && !c.Once { // a single run should fail, so that its Job does
		last, _, _ = store.Read(ctx, c.Client, c.Ledger) // the policy's own fault is the one to report
	}
	if p, _ = policy.Load(last.Policy); p == nil {
		return fmt.Errorf("policy in %s: %w", c.source(), err)
	}
	if (text.Missing || text.Err != nil) && last.Paused && !text.Paused {
		c.setPaused("the policy ConfigMap had reseat/paused set when it could last be read")
	}
	c.adopt(p, nil, "ledger "+c.Ledger.String())
	c.reject(text, err)
	return nil
}

func (c *Controller) reload(ctx context.Context, text policysource.PolicyText) {
	if text.Paused || (!text.Missing && text.Err == nil) { // only a ConfigMap that can be read lifts a pause
		c.setPaused(text.PauseReason)
	}
	p, warnings, err := c.read(text)
	if err != nil {
		c.reject(text, err)
		return
	}
	if bytes.Equal(p.Text, c.policy.Text) {
		if c.rejected {
			c.adopt(c.policy, warnings, c.source())
		}
		return
	}
	steered := c.policy.Steers()
	c.adopt(p, warnings, c.source())
	c.pollUsage(ctx)
	if t := c.term; t != nil && t.begun {
		if p.Steers() && !steered {
			c.warnOfWebhook()
		}
		c.simulate(cluster.PolicyChanged)
		if t.engine != nil {
			t.podMoves.SetHistory(p.History)
			t.engine.SetPolicy(p)
		}
		c.saveLedger()
	}
}

func (c *Controller) adopt(p *policy.Policy, warnings policy.Problems, source string) {
	c.policy, c.rejected = p, false
	select {
	case <-c.expressions:
	default:
	}
	c.expressions <- p.Expressions
	c.Metrics.PolicyLoaded(p.Hash)
	c.reporter.SetFailureEvents(p.FailureEvents)
	var names []string
	for _, s := range p.Strategies {
		names = append(names, s.ID.Name)
	}
	mode := p.Safety.Mode
	if c.DryRun && mode != policy.Paused {
		mode = policy.DryRun
	}
	c.Log.Info("Policy loaded", zap.String("source", source), zap.String("hash", p.Hash), zap.String("mode", string(mode)), zap.Strings("strategies", names))
	for _, warning := range warnings {
		c.Log.Warn("Policy warning", zap.Int("line", warning.Line), zap.String("path", warning.Path), zap.String("problem", warning.Message))
	}
}

func (c *Controller) reject(text policysource.PolicyText, err error) {
	c.rejected = true
	c.Metrics.PolicyRejected()
	c.Log.Error("Policy rejected", zap.String("source", c.source()), zap.Error(err), zap.String("keeping", c.policy.Hash))
	regarding := text.Object
	if regarding == nil && c.Self.Namespace != "" {
		regarding = &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: c.Self.Namespace, Name: c.Self.Name}
	}
	if c.events != nil && regarding != nil {
		c.events.Record(*regarding, corev1.EventTypeWarning, "PolicyRejected", "LoadPolicy",
			fmt.Sprintf("Reseat keeps its last good policy (%s). %s: %s", c.policy.Hash, c.source(), err))
	}
}

// setPaused resumes when there is no reason. A new reason is logged, so that a mistyped resume does not fail in silence.
func (c *Controller) setPaused(reason string) {
	if c.pauseReason == reason {
		return
	}
	if c.paused, c.pauseReason = reason != "", reason; c.paused {
		c.Log.Warn("Paused", zap.String("reason", reason))
	} else {
		c.Log.Info("Resumed")
	}
	if c.term != nil {
		for _, e := range c.term.engines() {
			e.SetPaused(c.paused)
		}
		c.saveLedger()
	}
}
