package scenario

import "context"

// PlaygroundNamespace is where InstallPlayground puts Reseat.
const PlaygroundNamespace = "reseat-playground"

const (
	playgroundPrefix  = "playground-"
	playgroundWebhook = playgroundPrefix + WebhookConfiguration

	// playgroundNames follows the overlay's patch of the webhook. The CRD keeps its name, and the chart leaves another's alone.
	playgroundNames = `- target: {kind: ClusterRole}
  patch: |-
    - op: add
      path: /rules/-
      value: {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], resourceNames: [` + playgroundWebhook + `], verbs: [get, watch, update]}
namespace: ` + PlaygroundNamespace + `
transformers:
- |-
  apiVersion: builtin
  kind: PrefixTransformer
  metadata: {name: cluster-scoped}
  prefix: ` + playgroundPrefix + `
  fieldSpecs:
  - {kind: ClusterRole, path: metadata/name}
  - {kind: ClusterRoleBinding, path: metadata/name}
  - {kind: MutatingWebhookConfiguration, path: metadata/name}
  - {kind: ValidatingAdmissionPolicy, path: metadata/name}
  - {kind: ValidatingAdmissionPolicyBinding, path: metadata/name}
`
)

// InstallPlayground is Install with surge, steering and a routed webhook. It leaves the usual namespace and names free for
// the user's own installation.
func (e Environment) InstallPlayground(ctx context.Context) (*Installation, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	folder, err := e.overlay(root, []string{Consolidation, Surge, Steer}, playgroundNames)
	if err != nil {
		return nil, err
	}
	installed, err := e.install(ctx, folder, PlaygroundNamespace)
	if err != nil {
		return nil, err
	}
	port, err := e.routeWebhook(ctx, playgroundWebhook)
	installed.Args = append(installed.Args, port, "--webhook-configuration="+playgroundWebhook,
		"--configmap="+PlaygroundNamespace+"/"+PolicyConfigMap, "--leader-elect-resource-namespace="+PlaygroundNamespace)
	return installed, err
}
