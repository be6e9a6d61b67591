package cluster

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Kubectl runs kubectl as the administrator and returns its standard output. An error holds its standard error.
func (c *Cluster) Kubectl(ctx context.Context, args ...string) (string, error) {
	return c.run(ctx, "kubectl", "", args)
}

// Apply runs kubectl apply on YAML documents.
func (c *Cluster) Apply(ctx context.Context, manifests string) error {
	// Client-side validation would first download the OpenAPI schema, which is slow; the server validates anyway.
	// Without the "---", kubectl 1.30 takes YAML in flow style for JSON.
	_, err := c.run(ctx, "kubectl", "---\n"+manifests, []string{"apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-"})
	return err
}

// Helm is like Kubectl.
func (c *Cluster) Helm(ctx context.Context, args ...string) (string, error) {
	return c.run(ctx, "helm", "", args)
}

// Environ is the environment for a program that should know of no cluster but this one, as its administrator.
func (c *Cluster) Environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc([]string{"KUBE", "HELM_", "ETCD_", "XDG_", "HOME="}, func(prefix string) bool {
			return strings.HasPrefix(variable, prefix)
		})
	})
	return append(env, "HOME="+c.Dir, "KUBECONFIG="+c.Kubeconfig)
}

func (c *Cluster) run(ctx context.Context, program, input string, args []string) (string, error) {
	path, err := Binary(program)
	if err != nil {
		return "", err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Env = c.Environ()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s %s: %w: %s", program, strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout.String(), nil
}
