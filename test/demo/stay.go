package main

import (
	"context"
	"fmt"

	"github.com/reseat/reseat/test/cluster"
)

const thingsToTry = `In another terminal:

  export KUBECONFIG=%[1]s
  alias kubectl=%[2]s

  kubectl get pods -o wide
  kubectl taint node %[4]s %[5]s-         # pods spread back to it
  kubectl taint node node-a example.com/gpu:NoSchedule       # they leave, one at a time
  kubectl get events --field-selector reportingComponent=reseat
  kubectl -n reseat edit configmap reseat-policy             # takes effect at once; try a typo too
  kubectl -n reseat annotate configmap reseat-policy reseat/paused=true
  %[3]s plan --configmap reseat/reseat-policy
  curl -sk %[6]s/metrics | grep ^reseat_

Reseat's log goes on here. Ctrl-C stops and removes everything.
`

// stay keeps the cluster up until the context ends.
func (d *demo) stay(ctx context.Context) error {
	kubectl, err := cluster.Binary("kubectl")
	if err != nil {
		return err
	}
	heading("Your turn")
	say(thingsToTry, d.Kubeconfig, kubectl, d.binary, taintedNode, taintKey, d.reseat.URL)
	code, err := d.reseat.Wait(ctx)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Ctrl-C is how a stay ends
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("reseat exited with code %d", code)
}
