package deploy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func kustomize(t *testing.T, dir string) manifests {
	t.Helper()
	text, err := offline(t, "kubectl", "kustomize", dir)
	must(t, err)
	return manifests(text)
}

func TestBaseMayWriteOnlyWhatItMust(t *testing.T) {
	var writes []string
	for _, permission := range kustomize(t, baseDir).permissions(t) {
		if verb := strings.Fields(permission)[2]; verb != "get" && verb != "list" && verb != "watch" {
			writes = append(writes, permission)
		}
	}
	want := []string{
		"* /pods/eviction create",
		"* events.k8s.io/events create",
		"* events.k8s.io/events update",
		"* reseat.github.io/podmoves create",
		"* reseat.github.io/podmoves delete",
		"* reseat.github.io/podmoves/status patch",
		"reseat /configmaps create",
		"reseat /configmaps/reseat-ledger update",
		"reseat coordination.k8s.io/leases create",
		"reseat coordination.k8s.io/leases/reseat update",
	}
	if diff := cmp.Diff(want, writes); diff != "" {
		t.Errorf("permissions to write (-want +got):\n%s", diff)
	}
}

func TestConsolidationComponentAddsOnePermission(t *testing.T) {
	overlay := writeFile(t, "kustomization.yaml", "resources: [deploy/base]\ncomponents: [deploy/components/consolidation]\n")
	dir := filepath.Dir(overlay)
	must(t, os.CopyFS(filepath.Join(dir, "deploy"), os.DirFS("../../deploy")))

	added := without(kustomize(t, dir).permissions(t), kustomize(t, baseDir).permissions(t))
	if diff := cmp.Diff([]string{patchNodes}, added); diff != "" {
		t.Errorf("added permissions (-want +got):\n%s", diff)
	}
}
