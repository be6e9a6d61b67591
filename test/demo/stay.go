package main

import (
	"context"
	"fmt"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const thingsToTry = `In another terminal:

  export KUBECONFIG=%[1]s
  alias kubectl=%[2]s

  kubectl get pods -o wide
  kubectl taint node %[4]s %[5]s-         # pods spread back to it
  kubectl taint node node-a example.com/gpu:NoSchedule       # they leave, one at a time
  kubectl get events --field-selector reportingComponent=reseat
  echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node-f"}}' | kubectl apply -f -
  kubectl delete node node-f                                 # Kubernetes replaces its pods in about a minute
  kubectl -n %[7]s edit configmap reseat-policy  # takes effect at once; try a typo too
  kubectl -n %[7]s annotate configmap reseat-policy reseat/paused=true
  %[3]s plan --configmap %[7]s/reseat-policy
  curl -sk %[6]s/metrics | grep ^reseat_

A node that you add gets a simulated kubelet, and 4 CPUs and 16Gi unless its status says otherwise.
The README's helm install works here, but no pod runs a container, so the Reseat that acts is this one.
`

// showPage only tells of a failure, since the cluster is of use without the page.
func (d *demo) showPage(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	address, err := d.StartPage(ctx, d.binary, "--configmap", scenario.PlaygroundNamespace+"/"+scenario.PolicyConfigMap)
	if err != nil {
		say("There is no page: %v", err)
		return
	}
	say("The page is at %s", address)
}

// stay keeps the cluster up until the context ends.
func (d *demo) stay(ctx context.Context) error {
	kubectl, err := cluster.Binary("kubectl")
	if err != nil {
		return err
	}
	heading("Your turn")
	say(thingsToTry, d.Kubeconfig, kubectl, d.binary, taintedNode, taintKey, d.reseat.URL, scenario.PlaygroundNamespace)
	d.showPage(ctx)
	say("Reseat's log goes on here. Ctrl-C stops and removes everything.\n")
	code, err := d.reseat.Wait(ctx)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Ctrl-C is how a stay ends
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("reseat exited with code %d", code)
}
