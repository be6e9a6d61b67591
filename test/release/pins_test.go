package release

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// facts is a set of statements about the product, one a line. Each stands alone, so that an addition changes no other.
type facts map[string]bool

func (f facts) add(format string, args ...any) { f[fmt.Sprintf(format, args...)] = true }

func (f facts) sorted() []string { return slices.Sorted(maps.Keys(f)) }

// lacks returns the pinned statements that no longer hold.
func (f facts) lacks(pinned []string) []string {
	return slices.DeleteFunc(slices.Clone(pinned), func(fact string) bool { return f[fact] })
}

func pinPath(name string) string { return filepath.Join("testdata", "pins", name) }

func pinned(t *testing.T, name string) []string {
	t.Helper()
	return strings.Split(strings.TrimSpace(read(t, pinPath(name))), "\n")
}

func writePin(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.WriteFile(pinPath(name), []byte(text), 0o600))
}

// wantPinned fails for each line of the pin that is not among the facts.
func wantPinned(t *testing.T, name string, got facts) {
	t.Helper()
	if *update {
		writePin(t, name, strings.Join(got.sorted(), "\n")+"\n")
	}
	if lost := got.lacks(pinned(t, name)); len(lost) > 0 {
		t.Errorf("the release had these lines of %s, and the checkout does not:\n%s", pinPath(name), strings.Join(lost, "\n"))
	}
}

// walk visits each value of a decoded JSON document, with a path such as .held[].pod.
func walk(path string, value any, visit func(path string, value any)) {
	visit(path, value)
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			walk(path+"."+key, field, visit)
		}
	case []any:
		for _, item := range v {
			walk(path+"[]", item, visit)
		}
	}
}

func jsonType(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case float64:
		return "number"
	case bool:
		return "boolean"
	}
	return "null"
}
