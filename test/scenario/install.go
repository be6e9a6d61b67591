package scenario

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
)

// Names in deploy/base.
const (
	ReseatNamespace = "reseat"
	PolicyConfigMap = "reseat-policy"
	LedgerConfigMap = "reseat-ledger"
	Lease           = "reseat"
	policyKey       = "policy.yaml"
)

// The components that grant the permission to patch nodes, and pods.
const (
	Consolidation = "consolidation"
	Surge         = "surge"
	Steer         = "steer"
)

// Installation is an installed Deployment of Reseat, whose container runs as a local process. It outlives Reset.
type Installation struct {
	// Access is the ServiceAccount's. Give it to StartProxy to stand between Reseat and the API server.
	Access cluster.Access
	// Args are the container's.
	Args []string

	env       Environment
	namespace string
}

// ShippedPolicy returns the policy of deploy/base.
func ShippedPolicy() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(filepath.Join(root, "deploy", "base", policyKey))
	return string(text), err
}

// Install applies deploy/base, with these folders of deploy/components. A later Install replaces the roles.
func (e Environment) Install(ctx context.Context, components ...string) (*Installation, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(root, "deploy", "base")
	if len(components) > 0 {
		if folder, err = e.overlay(root, components, ""); err != nil {
			return nil, err
		}
	}
	return e.install(ctx, folder, ReseatNamespace)
}

func (e Environment) install(ctx context.Context, folder, namespace string) (*Installation, error) {
	if _, err := e.Kubectl(ctx, "apply", "--server-side", "--force-conflicts", "--validate=false", "-k", folder); err != nil {
		return nil, err
	}
	return e.TakeOver(ctx, namespace, "reseat")
}

// overlay writes a kustomization, which ends with more. It holds a copy of deploy, since kustomize takes no absolute path.
func (e Environment) overlay(root string, components []string, more string) (string, error) {
	folder, err := os.MkdirTemp(e.Dir, "overlay-")
	if err != nil {
		return "", err
	}
	text := "resources: [deploy/base]\ncomponents:\n"
	for _, component := range components {
		text += "- deploy/components/" + component + "\n"
	}
	if slices.Contains(components, Steer) { // from the start, so that the API server never calls the Service's address
		port, err := cluster.FreePort()
		if err != nil {
			return "", err
		}
		text += "patches:\n- target: {kind: MutatingWebhookConfiguration}\n  patch: '" + routeTo(port) + "'\n"
	}
	return folder, errors.Join(
		os.CopyFS(filepath.Join(folder, "deploy"), os.DirFS(filepath.Join(root, "deploy"))),
		os.WriteFile(filepath.Join(folder, "kustomization.yaml"), []byte(text+more), 0o600),
	)
}

// TakeOver reads the args and ServiceAccount of an installed Deployment, and then removes it: its simulated pod would
// run nothing, and only take room.
func (e Environment) TakeOver(ctx context.Context, namespace, name string) (*Installation, error) {
	apps, pods := e.Client.AppsV1(), e.Client.CoreV1().Pods(namespace)
	deployment, err := apps.Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}
	if err := apps.Deployments(namespace).Delete(ctx, name, now); err != nil {
		return nil, err
	}
	own := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)}
	if err := errors.Join(apps.ReplicaSets(namespace).DeleteCollection(ctx, now, own), pods.DeleteCollection(ctx, now, own)); err != nil {
		return nil, err
	}
	pod := deployment.Spec.Template.Spec
	access, err := e.ServiceAccount(ctx, namespace, pod.ServiceAccountName)
	return &Installation{Access: access, Args: pod.Containers[0].Args, env: e, namespace: namespace}, err
}

// SetPolicy writes the ConfigMap of deploy/base afresh, with no annotations.
func (i *Installation) SetPolicy(ctx context.Context, text string) error {
	configMaps := i.env.Client.CoreV1().ConfigMaps(i.namespace)
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: PolicyConfigMap}, Data: map[string]string{policyKey: text}}
	_, err := configMaps.Update(ctx, configMap, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = configMaps.Create(ctx, configMap, metav1.CreateOptions{})
	}
	return err
}

// Forget removes the ledger and the Lease that an earlier run of deploy/base left.
func (i *Installation) Forget(ctx context.Context) error {
	for _, err := range []error{
		i.env.Client.CoreV1().ConfigMaps(i.namespace).Delete(ctx, LedgerConfigMap, metav1.DeleteOptions{}),
		i.env.Client.CoordinationV1().Leases(i.namespace).Delete(ctx, Lease, metav1.DeleteOptions{}),
	} {
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("removing an earlier run's state: %w", err)
		}
	}
	return nil
}

// Start runs the binary as the Deployment would, and does not wait for it. The options' Args and Env come after the
// Deployment's, and so override them. Kubeconfig, such as a proxy's, replaces the ServiceAccount's.
func (i *Installation) Start(options cluster.ReseatOptions) (*cluster.Reseat, error) {
	options.Args = slices.Concat(i.Args, options.Args)
	options.Env = slices.Concat([]string{"POD_NAMESPACE=" + i.namespace, "POD_NAME=reseat-0"}, options.Env)
	if options.Kubeconfig == "" {
		options.Kubeconfig = i.Access.Kubeconfig
	}
	return i.env.StartReseat(options)
}
