package deploy_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/reseat/reseat/internal/podmove"
)

const podMovesName = "podmoves.reseat.github.io"

// withoutPodMoves leaves out the CRD, and its admission policy and binding.
func (m manifests) withoutPodMoves() manifests {
	documents := slices.DeleteFunc(strings.Split(string(m), "\n---\n"), func(document string) bool { return strings.Contains(document, podMovesName) })
	return manifests(strings.Join(documents, "\n---\n"))
}

func TestTheChartAndTheBaseHaveTheSamePodMoves(t *testing.T) {
	for _, name := range []string{"podmove-crd.yaml", "podmove-policy.yaml"} {
		base, err := os.ReadFile(filepath.Join(baseDir, name))
		must(t, err)
		chart, err := os.ReadFile(filepath.Join(chartDir, name))
		must(t, err)
		if diff := cmp.Diff(string(base), string(chart)); diff != "" {
			t.Errorf("%s (-base +chart):\n%s", name, diff)
		}
	}
}

func TestTheCRDNeverComesWithoutItsPolicy(t *testing.T) {
	for values, want := range map[string]int{"": 3, "podMoves: false": 0, "rbac: {create: false}": 0, "{rbac: {create: false}, podMoves: true}": 3} {
		text := string(render(t, values))
		if got := strings.Count(text, "\n  name: "+podMovesName+"\n"); got != want || strings.Count(text, "helm.sh/resource-policy: keep") != want {
			t.Errorf("%q gives %d objects for PodMoves, want %d that an uninstall keeps", values, got, want)
		}
	}
}

// The API server drops a field that the schema lacks, and says nothing.
func TestTheCRDHasEveryField(t *testing.T) {
	type schema struct{ Properties map[string]json.RawMessage }
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct {
					OpenAPIV3Schema struct{ Properties map[string]schema }
				}
			}
		}
	}
	text, err := os.ReadFile(filepath.Join(baseDir, "podmove-crd.yaml"))
	must(t, err)
	must(t, yaml.Unmarshal(text, &crd))
	for part, goType := range map[string]reflect.Type{"spec": reflect.TypeFor[podmove.Spec](), "status": reflect.TypeFor[podmove.Status]()} {
		var want []string
		for field := range goType.Fields() {
			want = append(want, strings.Split(field.Tag.Get("json"), ",")[0])
		}
		slices.Sort(want)
		if diff := cmp.Diff(want, slices.Sorted(maps.Keys(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties[part].Properties))); diff != "" {
			t.Errorf("%s (-Go +CRD):\n%s", part, diff)
		}
	}
}
