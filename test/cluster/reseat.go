package cluster

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// ReseatOptions say how to run the controller.
type ReseatOptions struct {
	Binary string
	// Args are followed by --bind-address=127.0.0.1 and, unless they name one, a free --secure-port.
	Args []string
	// Kubeconfig becomes KUBECONFIG. The default is the administrator's.
	Kubeconfig string
	// Env holds further NAME=value pairs.
	Env []string
	// OnLine, if set, is called with each line of output, in order.
	OnLine func(LogLine)
}

// Reseat is a running controller. Its Log holds standard output and standard error together.
type Reseat struct {
	*Log
	// URL is where it serves health and metrics, with a self-signed certificate. It is empty if Args name a port.
	URL string

	process *process
}

// StartReseat runs the controller as a child process, until it exits or the cluster stops. It does not wait for it.
// For a command that serves nothing, such as plan, use exec.Command with Environ.
func (c *Cluster) StartReseat(options ReseatOptions) (*Reseat, error) {
	r := &Reseat{Log: newLog(options.OnLine)}
	args := append(slices.Clone(options.Args), "--bind-address=127.0.0.1")
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--secure-port") }) {
		port, err := FreePort()
		if err != nil {
			return nil, err
		}
		args = append(args, fmt.Sprintf("--secure-port=%d", port))
		r.URL = loopbackURL("https", port)
	}
	cmd := exec.Command(options.Binary, args...)
	cmd.Env = c.Environ()
	if options.Kubeconfig != "" {
		cmd.Env = append(cmd.Env, "KUBECONFIG="+options.Kubeconfig)
	}
	cmd.Env = append(cmd.Env, options.Env...)
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	go r.read(output)
	cmd.Stdout, cmd.Stderr = input, input
	if r.process, err = c.startProcess(cmd); err != nil {
		return nil, err
	}
	return r, nil
}

// PID is the process's id, for reading its CPU time and memory.
func (r *Reseat) PID() int {
	return r.process.cmd.Process.Pid
}

// Signal sends a signal and does not wait.
func (r *Reseat) Signal(signal os.Signal) error {
	return r.process.cmd.Process.Signal(signal)
}

// Wait returns the exit code, -1 after a fatal signal, once the process has ended and its log is complete.
func (r *Reseat) Wait(ctx context.Context) (int, error) {
	for _, ended := range []<-chan struct{}{r.process.exited, r.complete} {
		select {
		case <-ended:
		case <-ctx.Done():
			return 0, fmt.Errorf("reseat is still running: %w", context.Cause(ctx))
		}
	}
	return r.process.cmd.ProcessState.ExitCode(), nil
}

// Stop sends SIGTERM, and fails unless the process exits with 0. If the context ends first, it is killed.
func (r *Reseat) Stop(ctx context.Context) error {
	_ = r.Signal(syscall.SIGTERM) // if it has exited, its code is still checked
	code, err := r.Wait(ctx)
	if err != nil {
		r.Kill()
		return err
	}
	if code != 0 {
		return fmt.Errorf("reseat ended with %s\n%s", r.process.cmd.ProcessState, r.tail())
	}
	return nil
}

// Kill sends SIGKILL and waits for the end.
func (r *Reseat) Kill() {
	r.process.kill()
	<-r.complete
}
