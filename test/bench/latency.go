package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/test/cluster"
)

const (
	// patience bounds each wait for a contender.
	patience = 3 * time.Minute
	// spacing lets the events of one sample's clean-up pass before the next.
	spacing = 25 * time.Millisecond
)

type samples []time.Duration

// quantile is by nearest rank, and zero without samples.
func (s samples) quantile(q float64) time.Duration {
	if len(s) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(s))[int(math.Ceil(q*float64(len(s))))-1]
}

// trial is a taint and the pods that it should evict.
type trial struct {
	node    string
	victims []types.UID
	sent    time.Time
}

// nextNode is the node of the next taint, and so also the slot of its pod that does not tolerate onePodTaint.
// The stride is a prime, to vary the app and the zone.
func (b *bench) nextNode() int { return b.taints * 37 % b.size }

func (b *bench) taint(ctx context.Context, key string) (trial, error) {
	node := b.nextNode()
	b.taints++
	first := b.slots[node]
	t := trial{node: nodeName(node), victims: []types.UID{first.uid}}
	for slot := node + b.size; key == wholeNodeTaint && slot < len(b.slots); slot += b.size {
		t.victims = append(t.victims, b.slots[slot].uid)
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"%s %s %s"}},"spec":{"taints":[{"key":%q,"effect":"NoSchedule"}]}}`,
		victimAnnotation, b.namespaceOf(node), first.name, first.uid, key)
	t.sent = time.Now()
	_, err := b.Client.CoreV1().Nodes().Patch(ctx, t.node, types.MergePatchType, patch, metav1.PatchOptions{})
	return t, err
}

// finish returns the time to the first eviction, and heals the cluster even if there was none.
func (b *bench) finish(ctx context.Context, t trial, out *figures) (time.Duration, error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	at, err := b.evictions.await(waiting, t.victims)
	ctx = context.WithoutCancel(ctx)
	_, patchErr := b.Client.CoreV1().Nodes().Patch(ctx, t.node, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{})
	restored, restoreErr := b.restore(ctx)
	if err := errors.Join(err, patchErr, restoreErr); err != nil {
		return 0, fmt.Errorf("taint on %s: %w", t.node, err)
	}
	out.strays += restored - len(t.victims)
	return at.Sub(t.sent), nil
}

func (b *bench) sample(ctx context.Context, key string, out *figures) (time.Duration, error) {
	t, err := b.taint(ctx, key)
	if err != nil {
		return 0, err
	}
	return b.finish(ctx, t, out)
}

func (b *bench) collect(ctx context.Context, after time.Duration, key string, into *samples, out *figures) error {
	if err := pause(ctx, after); err != nil {
		return err
	}
	took, err := b.sample(ctx, key, out)
	if err == nil {
		*into = append(*into, took)
	}
	return err
}

func (b *bench) measureLatency(ctx context.Context, p process, out *figures) error {
	if p.polls {
		for range b.peerSamples {
			// A taint must fall anywhere in the cycle, not always just after the last eviction.
			if err := b.collect(ctx, rand.N(max(time.Second, out.onePod.quantile(1))), onePodTaint, &out.onePod, out); err != nil {
				return err
			}
		}
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	err = b.while(ctx, contender{name: "the floor", binary: self, args: []string{floorCommand}}, b.Access, func(ctx context.Context, floor process) error {
		_, err := floor.awaitLine(ctx, 0, func(line cluster.LogLine) bool { return line.Text == floorReady })
		for i := 0; i < b.samples && err == nil; i++ {
			if err = b.collect(ctx, spacing, floorTaint, &out.floor, out); err == nil {
				err = b.collect(ctx, spacing, onePodTaint, &out.onePod, out)
			}
		}
		return err
	})
	for i := 0; i < b.samples/10 && err == nil; i++ {
		err = b.collect(ctx, 4*spacing, wholeNodeTaint, &out.wholeNode, out)
	}
	return err
}

// measureBusy samples while Reseat works through bulk work. A policy change causes the same pass as a start.
func (b *bench) measureBusy(ctx context.Context, p process, out *figures) (err error) {
	if p.polls {
		return nil
	}
	out.inPolicyPass, err = b.sampleDuring(ctx, p, "PolicyChanged", out, func() error {
		from := p.Len()
		if err := b.writePolicy(ctx); err != nil {
			return err
		}
		_, err := p.awaitLine(ctx, from, cluster.Message("Policy loaded"))
		return err
	})
	if err != nil {
		return err
	}
	added := 0
	out.inNodePass, err = b.sampleDuring(ctx, p, "NodeReady", out, func() error {
		added++
		return b.addNode(ctx, b.size+added-1) // one watch carries it and the taint, so it arrives first
	})
	return errors.Join(err, inParallel(context.WithoutCancel(ctx), added, func(ctx context.Context, i int) error {
		return b.Client.CoreV1().Nodes().Delete(ctx, nodeName(b.size+i), metav1.DeleteOptions{})
	}))
}

// sampleDuring keeps only the taints that were sent before the pass ended. A short pass may leave few or none.
func (b *bench) sampleDuring(ctx context.Context, p process, trigger string, out *figures, begin func() error) (kept samples, err error) {
	wanted := b.samples / 10
	for passes := 0; len(kept) < wanted && passes < 2*wanted; passes++ {
		from := p.Len()
		if err := errors.Join(pause(ctx, spacing), begin()); err != nil {
			return kept, err
		}
		ended := func(line cluster.LogLine) bool { return line.Index >= from && passEnd(trigger)(line) }
		sent := map[time.Time]time.Duration{}
		for len(p.Lines(ended)) == 0 && len(kept)+len(sent) < wanted {
			t, err := b.taint(ctx, onePodTaint)
			if err != nil {
				return kept, err
			}
			if sent[t.sent], err = b.finish(ctx, t, out); err != nil {
				return kept, err
			}
		}
		end, err := p.awaitLine(ctx, from, ended)
		if err != nil {
			return kept, fmt.Errorf("waiting for the end of the %s pass: %w", trigger, err)
		}
		for at, took := range sent {
			if at.Before(end.Time) {
				kept = append(kept, took)
			}
		}
	}
	return kept, nil
}

func passEnd(trigger string) func(cluster.LogLine) bool {
	return cluster.Message("Evaluated", "trigger", trigger)
}

func (p process) awaitLine(ctx context.Context, from int, matches func(cluster.LogLine) bool) (cluster.LogLine, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return p.WaitFrom(ctx, from, matches)
}
