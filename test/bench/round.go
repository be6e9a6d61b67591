package main

import (
	"context"
	"errors"
	"log"
	"os"
	"slices"
	"time"
)

// settleTime lets the start's after-effects pass: levels of utilization fire once, a minute after it.
const settleTime = 70 * time.Second

type bench struct {
	options
	*fleet
	// taints counts the samples so far. Each takes another node.
	taints int
	// peerFigures are kept from the last round that measured the peer.
	peerFigures figures
}

// figures are one contender's. What was not measured is zero or nil.
type figures struct {
	start samples
	// The floor's samples are interleaved with onePod's.
	onePod, floor, wholeNode, inPolicyPass, inNodePass samples
	idleCores, noiseCores                              *float64
	// noiseRate is the pod updates a second that the API server took.
	noiseRate          float64
	peakMiB, relistMiB float64
	// strays counts evictions that no taint asked for.
	strays int
	// steered counts the replacements whose node Reseat chose.
	steered int64
}

// round measures and prints. What was measured before a failure is printed too.
func (b *bench) round(ctx context.Context, only []string, withPeer bool) error {
	reseat, err := b.newReseat(ctx)
	if err != nil {
		return err
	}
	var own figures
	err = b.measure(ctx, reseat, only, &own)
	if withPeer && ctx.Err() == nil {
		peer, peerErr := b.newPeer()
		if peerErr == nil {
			b.peerFigures = figures{}
			peerErr = b.measure(ctx, peer, only, &b.peerFigures)
		}
		err = errors.Join(err, peerErr)
	}
	b.report(ctx, os.Stdout, reseat, own)
	return err
}

func (b *bench) measure(ctx context.Context, c contender, only []string, out *figures) error {
	err := b.start(ctx, c, out, func(ctx context.Context, p process) error { return b.measureRunning(ctx, p, only, out) })
	// One start says little: a collection in the API server can double it.
	for err == nil && slices.Contains(only, "start") && len(out.start) < b.starts {
		err = b.start(ctx, c, out, func(context.Context, process) error { return nil })
	}
	if err == nil && slices.Contains(only, "memory") {
		log.Printf("%s: memory", c.name)
		err = b.measureRelist(ctx, c, out)
	}
	strays, restoreErr := b.restore(ctx)
	out.strays += strays
	out.steered = b.steered.Swap(0)
	return errors.Join(err, restoreErr)
}

// start times the contender's first eviction for a taint that is already there, and then calls running.
func (b *bench) start(ctx context.Context, c contender, out *figures, running func(context.Context, process) error) error {
	log.Printf("%s: start", c.name)
	t, err := b.taint(ctx, onePodTaint)
	if err != nil {
		return err
	}
	t.sent = time.Now()
	return b.while(ctx, c, b.Access, func(ctx context.Context, p process) error {
		took, err := b.finish(ctx, t, out)
		if err != nil {
			return err
		}
		out.start = append(out.start, took)
		return running(ctx, p)
	})
}

func (b *bench) measureRunning(ctx context.Context, p process, only []string, out *figures) error {
	if !p.polls {
		if _, err := p.awaitLine(ctx, 0, passEnd("Startup")); err != nil {
			return err
		}
		if b.steering {
			if err := p.awaitFeatures(ctx); err != nil {
				return err
			}
		}
		if slices.Contains(only, "idle") || slices.Contains(only, "noise") {
			log.Printf("%s: settling for %s", p.name, settleTime)
			if err := pause(ctx, settleTime); err != nil {
				return err
			}
		}
	}
	for _, step := range []struct {
		name string
		take func(context.Context, process, *figures) error
	}{{"idle", b.measureIdle}, {"noise", b.measureNoise}, {"latency", b.measureLatency}, {"busy", b.measureBusy}} {
		if slices.Contains(only, step.name) {
			log.Printf("%s: %s", p.name, step.name)
			if err := step.take(ctx, p, out); err != nil {
				return err
			}
		}
	}
	var err error
	if out.peakMiB, err = p.peakMiB(); err == nil && b.steering {
		err = p.checkFeatures()
	}
	return err
}

// measureRelist starts the contender again behind a proxy, which would have slowed the other measurements. It expires
// every watch while a new pod and a taint are withheld, so that pod's eviction shows that the relist is complete.
func (b *bench) measureRelist(ctx context.Context, c contender, out *figures) error {
	proxy, err := b.StartProxy(b.Access)
	if err != nil {
		return err
	}
	defer proxy.Close()
	return b.while(ctx, c, proxy.Access, func(ctx context.Context, p process) error {
		if _, err := b.sample(ctx, onePodTaint, out); err != nil {
			return err
		}
		if !p.polls {
			if _, err := p.awaitLine(ctx, 0, passEnd("Startup")); err != nil {
				return err
			}
		}
		proxy.FreezeWatches()
		if err := b.replace(ctx, b.nextNode(), b.nextNode(), false); err != nil {
			return err
		}
		t, err := b.taint(ctx, onePodTaint)
		if err != nil {
			return err
		}
		proxy.ExpireWatches()
		if _, err := b.finish(ctx, t, out); err != nil {
			return err
		}
		out.relistMiB, err = p.peakMiB()
		return err
	})
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
