//go:build !linux

package cluster

import "syscall"

// childAttributes keep Ctrl-C from the child. There is no parent-death signal here; the janitor stands in for it.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
