package cluster

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
)

// janitor is a shell that removes the cluster's folder when its standard input closes, which also happens when this
// process panics or is killed.
type janitor struct {
	finish func() error
}

// A pid file exists only while its process does. The second rm is for a dying etcd that wrote one more file.
const (
	killChildren = `for file in "$1"/*.pid; do [ -e "$file" ] && kill -9 "$(cat "$file")"; done; `
	removeFolder = `rm -rf "$1" || { sleep 1; rm -rf "$1"; }`
)

func startJanitor(dir string) (*janitor, error) {
	script := "read -r _; "
	if runtime.GOOS != "linux" {
		script += killChildren
	}
	cmd := exec.Command("/bin/sh", "-c", script+removeFolder, "janitor", dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &janitor{finish: sync.OnceValue(func() error {
		if err := errors.Join(input.Close(), cmd.Wait()); err != nil {
			return fmt.Errorf("removing %s: %w", dir, err)
		}
		return nil
	})}, nil
}
