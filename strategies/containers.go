package strategies

import (
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// roles says which containers besides the regular ones a rule reads.
type roles struct{ init, ephemeral bool }

// find returns the first container of those roles that matches, or nil.
func (r roles) find(pod *cluster.Pod, matches func(*cluster.Container) bool) *cluster.Container {
	for i := range pod.Detail.Containers {
		c := &pod.Detail.Containers[i]
		if (c.Role == cluster.Regular || (c.Role == cluster.Init && r.init) || (c.Role == cluster.Ephemeral && r.ephemeral)) && matches(c) {
			return c
		}
	}
	return nil
}

// reasonIn describes the pod's or a container's reason that is listed, or returns nothing.
func (r roles) reasonIn(pod *cluster.Pod, reasons []string) string {
	if reason := pod.Detail.Reason; reason != "" && slices.Contains(reasons, reason) {
		return "its status reason is " + reason
	}
	if c := r.find(pod, func(c *cluster.Container) bool { return c.Reason != "" && slices.Contains(reasons, c.Reason) }); c != nil {
		return "its container " + c.Name + " reports " + c.Reason
	}
	return ""
}

// exitCodeIn describes a container that ended with a listed code, or returns nothing.
func (r roles) exitCodeIn(pod *cluster.Pod, codes []int32) string {
	r.ephemeral = false // upstream never reads their exit codes
	if c := r.find(pod, func(c *cluster.Container) bool { return c.Terminated && slices.Contains(codes, c.ExitCode) }); c != nil {
		return fmt.Sprintf("its container %s exited with code %d", c.Name, c.ExitCode)
	}
	return ""
}
