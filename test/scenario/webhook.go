package scenario

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/test/cluster"
)

// WebhookConfiguration is the name that the component steer gives it.
const WebhookConfiguration = "reseat"

// RouteWebhook stands in for the Service, which cannot lead to loopback. It points the installed configuration at a free
// port, and returns the flag that has Reseat listen there.
func (e Environment) RouteWebhook(ctx context.Context) (flag string, err error) {
	return e.routeWebhook(ctx, WebhookConfiguration)
}

func (e Environment) routeWebhook(ctx context.Context, name string) (flag string, err error) {
	port, err := cluster.FreePort()
	if err != nil {
		return "", err
	}
	configurations := e.Client.AdmissionregistrationV1().MutatingWebhookConfigurations()
	_, err = configurations.Patch(ctx, name, types.JSONPatchType, []byte(routeTo(port)), metav1.PatchOptions{})
	return fmt.Sprint("--webhook-port=", port), err
}

// routeTo is a JSON patch that points both webhooks at a port on loopback.
func routeTo(port int) string {
	var steps []string
	for i := range 2 {
		steps = append(steps, fmt.Sprintf(`{"op":"replace","path":"/webhooks/%d/clientConfig","value":{"url":"https://127.0.0.1:%d"}}`, i, port))
	}
	return "[" + strings.Join(steps, ",") + "]"
}
