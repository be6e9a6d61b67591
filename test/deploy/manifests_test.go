// Package deploy_test checks what the kustomize base and the Helm chart render, and that a real API server takes it.
package deploy_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/reseat/reseat/test/cluster"
)

const (
	baseDir  = "../../deploy/base"
	chartDir = "../../deploy/chart"

	patchNodes = "* /nodes patch"
)

var readMetrics = []string{"* metrics.k8s.io/nodes list", "* metrics.k8s.io/pods list"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// offline runs helm or kubectl with no cluster and none of the user's settings.
func offline(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()
	path, err := cluster.Binary(program)
	must(t, err)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir()}, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", program, err, stdout, &stderr)
	}
	return string(stdout), nil
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// manifests is a stream of YAML documents.
type manifests string

// all decodes the objects of one kind. A field that the type lacks is an error.
func all[T any](t *testing.T, m manifests, kind string) []T {
	t.Helper()
	var objects []T
	for document := range strings.SplitSeq(string(m), "\n---\n") {
		var head metav1.TypeMeta
		must(t, yaml.Unmarshal([]byte(document), &head))
		if head.Kind == kind {
			var object T
			must(t, yaml.UnmarshalStrict([]byte(document), &object))
			objects = append(objects, object)
		}
	}
	return objects
}

func only[T any](t *testing.T, m manifests, kind string) T {
	t.Helper()
	objects := all[T](t, m, kind)
	if len(objects) != 1 {
		t.Fatalf("got %d objects of kind %s, want 1", len(objects), kind)
	}
	return objects[0]
}

func (m manifests) pod(t *testing.T) corev1.PodTemplateSpec {
	t.Helper()
	return only[appsv1.Deployment](t, m, "Deployment").Spec.Template
}

func (m manifests) policy(t *testing.T) map[string]any {
	t.Helper()
	return parseYAML(t, only[corev1.ConfigMap](t, m, "ConfigMap").Data["policy.yaml"])
}

func parseYAML(t *testing.T, text string) map[string]any {
	t.Helper()
	var value map[string]any
	must(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

// permissions lists each permission as "namespace group/resource[/name] verb", sorted. The namespace of a ClusterRole is *.
func (m manifests) permissions(t *testing.T) []string {
	t.Helper()
	var permissions []string
	for _, role := range all[rbacv1.ClusterRole](t, m, "ClusterRole") {
		permissions = append(permissions, flatten("*", role.Rules)...)
	}
	for _, role := range all[rbacv1.Role](t, m, "Role") {
		permissions = append(permissions, flatten(role.Namespace, role.Rules)...)
	}
	slices.Sort(permissions)
	return permissions
}

func flatten(namespace string, rules []rbacv1.PolicyRule) []string {
	var permissions []string
	for _, rule := range rules {
		for _, resource := range rule.Resources {
			object := strings.Join(rule.APIGroups, ",") + "/" + resource
			if len(rule.ResourceNames) > 0 {
				object += "/" + strings.Join(rule.ResourceNames, ",")
			}
			for _, verb := range rule.Verbs {
				permissions = append(permissions, namespace+" "+object+" "+verb)
			}
		}
	}
	return permissions
}

func without(permissions, others []string) []string {
	var rest []string
	for _, permission := range permissions {
		if !slices.Contains(others, permission) {
			rest = append(rest, permission)
		}
	}
	return rest
}
