package app

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	exampleDump = "../deploy/examples/dump/cluster.yaml"
	noon        = "2026-03-01T12:00:00Z"
)

type result struct {
	stdout, stderr string
	code           int
}

// reseat runs the command line as Main does, where no kubeconfig can be found.
func reseat(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	t.Setenv("POD_NAMESPACE", "")
	var stdout, stderr strings.Builder
	root := newRootCommand("reseat")
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	code, err := 0, root.ExecuteContext(t.Context())
	if exit, ok := errors.AsType[exitError](err); ok {
		code = exit.code
	} else if err != nil {
		code = 2
		fmt.Fprintln(&stderr, err)
	}
	return result{stdout.String(), stderr.String(), code}
}

// ask runs a command on a dump, at noon.
func ask(t *testing.T, dump string, args ...string) result {
	t.Helper()
	return reseat(t, dump, append(args, "-f", "-", "--at", noon)...)
}

func askJSON[T any](t *testing.T, dump string, args ...string) (document T) {
	t.Helper()
	r := ask(t, dump, append(args, "-o", "json")...)
	if err := json.Unmarshal([]byte(r.stdout), &document); err != nil || r.code != 0 {
		t.Fatalf("%v: %+v", err, r)
	}
	return document
}

// says checks for each phrase, and against each that starts with "!".
func says(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if bare, unwanted := strings.CutPrefix(phrase, "!"); strings.Contains(text, bare) == unwanted {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

func example(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile(exampleDump)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// The builders below each return one document of a dump.

func nodeYAML(name, labels, spec string) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Node, metadata: {name: %q, labels: {kubernetes.io/hostname: %[1]q, %s}}, spec: {%s}, status: {allocatable: {cpu: 4, memory: 16Gi, pods: 110}}}
`, name, labels, spec)
}

// podsYAML puts one replica of a ReplicaSet on each node named.
func podsYAML(app, spec string, nodes ...string) (text string) {
	for i, node := range nodes {
		text += fmt.Sprintf(`---
apiVersion: v1
kind: Pod
metadata: {name: "%s-%d", labels: {app: "%[1]s"}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: "%[1]s", uid: "%[1]s", controller: true}]}
spec: {nodeName: %[3]s, containers: [{name: main, resources: {requests: {cpu: 300m, memory: 1Gi}}}], %s}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
`, app, i, node, spec)
	}
	return text
}

func configMapYAML(metadata, key, text string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {%s}\ndata: {%s: %q}\n", metadata, key, text)
}

const installedMetadata = "name: reseat-policy, namespace: reseat"

func installed(policy string) string { return configMapYAML(installedMetadata, "policy.yaml", policy) }

func policyOf(point, strategy, args string) string {
	return fmt.Sprintf("apiVersion: descheduler/v1alpha2\nprofiles: [{name: p, pluginConfig: [{name: %s, args: {%s}}], plugins: {%s: {enabled: [%[1]s]}}}]\n", strategy, args, point)
}

var (
	taintsPolicy = policyOf("deschedule", "RemovePodsViolatingNodeTaints", "")
	taintedPair  = nodeYAML("a", "", "taints: [{key: broken, effect: NoSchedule}]") + nodeYAML("b", "", "")
	// oneToMove has web-0 on a tainted node, and no policy.
	oneToMove = taintedPair + podsYAML("web", "", "a", "b")
)
