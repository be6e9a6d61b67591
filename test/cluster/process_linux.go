package cluster

import "syscall"

// childAttributes keep Ctrl-C from the child, so that the parent decides the order of shutdown.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
