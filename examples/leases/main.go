// Command reseat-leases is Reseat with one more strategy, which moves pods off leased nodes before the lease ends.
package main

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/app"
	"github.com/reseat/reseat/framework"
)

// leaveExpiringNodes is the strategy and its args.
type leaveExpiringNodes struct {
	// Label holds the date on which a node's lease ends, such as 2026-03-02.
	Label  string        `json:"label"`
	Notice time.Duration `json:"notice"`
}

func (s leaveExpiringNodes) Evaluate(_ framework.Pod, node framework.Node, now time.Time) framework.Result {
	ends, err := time.Parse(time.DateOnly, node.Labels[s.Label])
	if err != nil {
		return framework.Result{Reason: fmt.Sprintf("node %s has no date in its label %s", node.Name, s.Label)}
	}
	reason := fmt.Sprintf("the lease of node %s ends on %s", node.Name, node.Labels[s.Label])
	if leave := ends.Add(-s.Notice); now.Before(leave) {
		return framework.Result{Reason: reason, Recheck: leave}
	}
	return framework.Result{Action: framework.Move, Reason: reason}
}

func init() {
	framework.Register("LeaveExpiringNodes", func(args leaveExpiringNodes) (framework.Strategy, field.ErrorList) {
		if args.Label == "" {
			return nil, field.ErrorList{field.Required(field.NewPath("label"), "name the label that holds the date")}
		}
		return args, nil
	})
}

func main() { app.Main(app.Options{}) }
