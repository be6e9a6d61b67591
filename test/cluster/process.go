package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
)

// process is a child that does not outlive the cluster.
type process struct {
	cmd *exec.Cmd
	// exited is closed once the child is reaped.
	exited chan struct{}
}

func (c *Cluster) startProcess(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{})}
	cmd.SysProcAttr = childAttributes()
	started := make(chan error)
	go func() {
		defer close(p.exited)
		// Linux sends the parent-death signal when the thread that forked ends, so that thread is held until then.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		pid := strconv.Itoa(cmd.Process.Pid)
		pidFile := filepath.Join(c.Dir, pid+".pid")
		started <- os.WriteFile(pidFile, []byte(pid), 0o600)
		_ = cmd.Wait() // the status is in cmd.ProcessState
		_ = os.Remove(pidFile)
	}()
	if err := <-started; err != nil {
		p.kill()
		return nil, fmt.Errorf("starting %s: %w", cmd.Path, err)
	}
	c.onStop(p.kill)
	return p, nil
}

func (p *process) kill() {
	if p.cmd.Process != nil {
		_ = p.cmd.Process.Kill() // fails only if it has exited
	}
	<-p.exited
}

// whileRunning returns a context that also ends when the process does.
func (p *process) whileRunning(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		select {
		case <-p.exited:
			cancel(errors.New(p.cmd.ProcessState.String()))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
