package deploy_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
)

func TestInstall(t *testing.T) {
	c := cluster.StartForTest(t, cluster.Options{})
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	must(t, c.AddNode(ctx, cluster.Node{Name: "a"}))

	// The base's namespace enforces the restricted Pod Security level, so both pods must meet it.
	_, err := c.Kubectl(ctx, "apply", "--kustomize", baseDir)
	must(t, err)
	_, err = c.Helm(ctx, "install", "charted", chartDir, "--namespace=reseat", "--values", migratedValues, "--set=serviceMonitor.enabled=false")
	must(t, err)

	for _, name := range []string{"reseat", "charted-reseat"} {
		t.Run(name, func(t *testing.T) {
			must(t, cluster.Until(ctx, func(ctx context.Context) error {
				deployment, err := c.Client.AppsV1().Deployments("reseat").Get(ctx, name, metav1.GetOptions{})
				if err == nil && deployment.Status.ReadyReplicas != *deployment.Spec.Replicas {
					return fmt.Errorf("the Deployment is not ready: %v", deployment.Status.Conditions)
				}
				return err
			}))

			account, err := c.ServiceAccount(ctx, "reseat", name)
			must(t, err)
			_, err = account.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
			must(t, err)
			configMaps := account.Client.CoreV1().ConfigMaps("reseat")
			policies, err := configMaps.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name + "-policy"})
			must(t, err)
			if len(policies.Items) != 1 {
				t.Errorf("the account sees %d policies, want 1", len(policies.Items))
			}
			if _, err := configMaps.List(ctx, metav1.ListOptions{}); !apierrors.IsForbidden(err) {
				t.Errorf("listing all ConfigMaps: got %v, want Forbidden", err)
			}
		})
	}
}
