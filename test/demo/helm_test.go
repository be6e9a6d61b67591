package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestTheReadmesHelmInstallLeavesThePlaygroundAlone(t *testing.T) {
	must := func(output string, err error) string {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return output
	}
	t.Chdir(must(scenario.Root()))
	readme, err := os.ReadFile("README.md")
	command := regexp.MustCompile(`(?m)^helm install (.*\\\n)*.*`).FindString(must(string(readme), err))
	args := strings.Fields(strings.ReplaceAll(command, "\\\n", ""))
	if len(args) == 0 {
		t.Fatal("the README has no helm install")
	}

	ctx, env := t.Context(), scenario.Environment{Cluster: cluster.StartForTest(t, cluster.Options{})}
	if _, err := env.InstallPlayground(ctx); err != nil {
		t.Fatal(err)
	}
	names := func(kind, field string) []string {
		return slices.Sorted(strings.FieldsSeq(must(env.Kubectl(ctx, "get", kind, "-o", "jsonpath={.items[*]."+field+"}"))))
	}
	policies := names("validatingadmissionpolicies", "metadata.name")
	if bound := names("validatingadmissionpolicybindings", "spec.policyName"); !slices.Equal(policies, bound) {
		t.Errorf("the admission policies are %v, but the bindings name %v", policies, bound)
	}

	// The chart refuses to take over an object of the same name. With steering it has them all.
	must(env.Helm(ctx, args[1:]...))
	must(env.Helm(ctx, "upgrade", "reseat", "deploy/chart", "-n", "reseat", "--reuse-values", "--set", "permissions.steer=true"))
	must(env.Helm(ctx, "uninstall", "reseat", "-n", "reseat", "--no-hooks"))
	must(env.Kubectl(ctx, "auth", "can-i", "list", "nodes", "--as", "system:serviceaccount:"+scenario.PlaygroundNamespace+":reseat"))
}
