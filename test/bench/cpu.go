package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

const (
	podUpdatesPerSecond = 200
	// heartbeatPeriod is how often each node posts its status: five times as often as a kubelet whose status does not
	// change. Leases are left out, since no contender watches them.
	heartbeatPeriod = time.Minute
)

// coresDuring is the CPU time that the process uses during a function, per second.
func (p process) coresDuring(do func() error) (*float64, error) {
	began := time.Now()
	before, beforeErr := p.cpuTime()
	err := do()
	after, afterErr := p.cpuTime()
	if err := errors.Join(beforeErr, err, afterErr); err != nil {
		return nil, err
	}
	return new(float64(after-before) / float64(time.Since(began))), nil
}

func (b *bench) measureIdle(ctx context.Context, p process, out *figures) (err error) {
	out.idleCores, err = p.coresDuring(func() error { return pause(ctx, b.cpuWindow) })
	return err
}

func (b *bench) measureNoise(ctx context.Context, p process, out *figures) (err error) {
	out.noiseCores, err = p.coresDuring(func() error {
		heartbeats := make(chan error)
		go func() {
			_, err := b.atRate(ctx, float64(b.size)/heartbeatPeriod.Seconds(), b.heartbeat)
			heartbeats <- err
		}()
		var err error
		out.noiseRate, err = b.atRate(ctx, podUpdatesPerSecond, b.touchPod)
		return errors.Join(err, <-heartbeats)
	})
	return err
}

// atRate makes evenly spaced calls for the CPU window, and returns the rate that it reached.
func (b *bench) atRate(ctx context.Context, perSecond float64, call func(context.Context, int) error) (float64, error) {
	began := time.Now()
	var made atomic.Int64
	err := inParallel(ctx, int(perSecond*b.cpuWindow.Seconds()), func(ctx context.Context, i int) error {
		if time.Since(began) > b.cpuWindow {
			return nil
		}
		if err := pause(ctx, time.Duration(float64(i)/perSecond*float64(time.Second))-time.Since(began)); err != nil {
			return err
		}
		made.Add(1)
		return call(ctx, i)
	})
	return float64(made.Load()) / time.Since(began).Seconds(), err
}

func (b *bench) heartbeat(ctx context.Context, i int) error {
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","lastHeartbeatTime":%q}]}}`, time.Now().UTC().Format(time.RFC3339))
	_, err := b.Client.CoreV1().Nodes().PatchStatus(ctx, nodeName(i%b.size), patch)
	return err
}

// touchPod changes an annotation that no decision reads. The stride is a prime, to visit many apps.
func (b *bench) touchPod(ctx context.Context, i int) error {
	slot := i * 7919 % len(b.slots)
	pod, err := b.store.get(ctx, b.namespaceOf(slot), b.slots[slot].name)
	if err != nil {
		return err
	}
	pod.Annotations["bench.reseat/touched"] = time.Now().Format(time.RFC3339Nano)
	return b.store.put(ctx, pod)
}
