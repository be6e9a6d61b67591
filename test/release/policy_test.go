package release

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/reseat/reseat/strategies"
)

// With --strict, a key that is no longer known fails even where it would only earn a warning.
func TestPolicyKeys(t *testing.T) {
	for _, name := range []string{"v1alpha1.yaml", "v1alpha2.yaml"} {
		if got := reseat(t, "validate", "--strict", filepath.Join("testdata", "policies", name)); !strings.Contains(got, "valid; enables ") {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestStrategyArgs(t *testing.T) {
	got := facts{}
	for _, definition := range strategies.All() {
		describeArgs(got, definition.Name, reflect.TypeOf(definition.NewArgs()))
	}
	wantPinned(t, "args.txt", got)
}

func describeArgs(got facts, path string, t reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer:
		describeArgs(got, path, t.Elem())
	case reflect.Slice:
		describeArgs(got, path+"[]", t.Elem())
	case reflect.Map:
		describeArgs(got, path+".*", t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
				describeArgs(got, path+"."+key, field.Type)
			} else if field.Anonymous {
				describeArgs(got, path, field.Type)
			}
		}
	default:
		got.add("%s %s", path, strings.TrimRight(t.Kind().String(), "0123456789"))
	}
}
