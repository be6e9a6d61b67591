package policy

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"sigs.k8s.io/yaml"

	"github.com/reseat/reseat/strategies"
)

const topSection = "Top level"

// leastArgs is what a plugin cannot do without.
var leastArgs = map[string]string{
	"PodLifeTime":                     "{states: [Unknown]}",
	"RemovePodsHavingTooManyRestarts": "{podRestartThreshold: 1}",
	"RemovePodsViolatingNodeAffinity": "{nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution]}",
	"RemovePodsMatching":              `{rules: [{name: r, nodeExpression: "true"}]}`,
	"LowNodeUtilization":              "{thresholds: {cpu: 10}, targetThresholds: {cpu: 20}}",
	"HighNodeUtilization":             "{thresholds: {cpu: 10}}",
}

// keysPage maps each section of the page to its keys, and those to their defaults as written.
func keysPage(t *testing.T) map[string]map[string]string {
	t.Helper()
	sections := map[string]map[string]string{}
	for _, section := range strings.Split(readFile(t, "../../docs/policy-keys.md"), "\n## ")[1:] {
		name, _, _ := strings.Cut(section, "\n")
		sections[name] = map[string]string{}
		for _, row := range regexp.MustCompile("(?m)^\\| (`.*?) \\| (.*?) \\|").FindAllStringSubmatch(section, -1) {
			for key := range strings.SplitSeq(row[1], ", ") {
				sections[name][strings.Trim(key, "`")] = row[2]
			}
		}
	}
	return sections
}

// leaves lists the paths of a type's keys. It does not go into Kubernetes' own types.
func leaves(t reflect.Type, path string) (paths []string) {
	inner, suffix := t, ""
	for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
		if inner.Kind() == reflect.Slice {
			suffix = "[]"
		}
		inner = inner.Elem()
	}
	if inner.Kind() != reflect.Struct || strings.HasPrefix(inner.PkgPath(), "k8s.io/") || len(keysOf(inner)) == 0 {
		return []string{regexp.MustCompile(`\w+\.disabled$`).ReplaceAllString(path, "*.disabled")}
	}
	for _, k := range keysOf(inner) {
		paths = append(paths, leaves(k.typ, strings.TrimPrefix(path+suffix+"."+k.name, "."))...)
	}
	return paths
}

func TestTheKeysPageListsEveryKey(t *testing.T) {
	types := map[string]reflect.Type{topSection: reflect.TypeFor[v1alpha2File](), defaultEvictor: reflect.TypeFor[evictorArgs]()}
	for _, definition := range strategies.All() {
		types[definition.Name] = reflect.TypeOf(definition.NewArgs())
	}
	want, got := map[string][]string{}, map[string][]string{}
	for name, typ := range types {
		want[name] = slices.Compact(slices.Sorted(slices.Values(leaves(typ, ""))))
	}
	for name, keys := range keysPage(t) {
		got[name] = slices.Sorted(maps.Keys(keys))
	}
	assertEqual(t, want, got)
}

// loadWith loads a small policy in which one key has this value or, with none, is left out. It is nil if that is not valid.
func loadWith(t *testing.T, section, key, value string) *Policy {
	t.Helper()
	text := minimal + `metricsProviders: [{source: KubernetesMetrics}]
triggers: [{event: NodeReady}]
safety: {windows: [{schedule: "0 0 * * *", duration: 1h}]}`
	if section != topSection {
		text, key = withArgs(section, leastArgs[section]), "profiles[].pluginConfig[].args."+key
	} else if key == "metricsCollector.enabled" {
		text = minimal
	}
	var root map[string]any
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	parent, steps := root, strings.Split(key, ".")
	for _, step := range steps[:len(steps)-1] {
		if list, ok := strings.CutSuffix(step, "[]"); ok {
			parent = parent[list].([]any)[0].(map[string]any)
			continue
		}
		if parent[step] == nil {
			parent[step] = map[string]any{}
		}
		parent = parent[step].(map[string]any)
	}
	delete(parent, steps[len(steps)-1])
	if value != "" {
		asJSON, _ := yaml.YAMLToJSON([]byte(value))
		parent[steps[len(steps)-1]] = json.RawMessage(asJSON)
	}
	asJSON, _ := json.Marshal(root)
	p, _ := Load(asJSON)
	return p
}

// alike compares what two policies do. It passes over the raw args that a strategy keeps where they only say "not set".
func alike(a, b *Policy) bool {
	return a != nil && b != nil && cmp.Equal(a, b, cmp.Exporter(func(reflect.Type) bool { return true }), cmpopts.IgnoreFields(Policy{}, "Text", "Hash", "Expressions"),
		cmp.Comparer(func(x, y *time.Location) bool { return x.String() == y.String() }),
		cmp.FilterPath(func(path cmp.Path) bool {
			last := path.Last()
			return last.Type().Kind() == reflect.Func || last.Type().String() == "*expression.Expression" ||
				(path.Index(-3).String() == ".args" && last.Type().Kind() == reflect.Pointer)
		}, cmp.Ignore()))
}

func TestTheKeysPageGivesTheDefaults(t *testing.T) {
	for section, keys := range keysPage(t) {
		for key, written := range keys {
			switch value := strings.Trim(written, "`"); {
			case written == "required":
				if loadWith(t, section, key, "") != nil {
					t.Errorf("%s: %s is not required", section, key)
				}
			case value != written:
				unset := loadWith(t, section, key, "")
				if !alike(unset, loadWith(t, section, key, value)) {
					t.Errorf("%s: %s is not the default of %s", section, value, key)
				}
				// Zero is the default of whatever the code gives none. For another value, the comparison must be able to tell.
				if other := otherThan(value); other != "" && alike(unset, loadWith(t, section, key, other)) {
					t.Errorf("%s: this test cannot see %s", section, key)
				}
			}
		}
	}
}

func otherThan(value string) string {
	switch {
	case value == "true":
		return "false"
	case value[0] >= '1' && value[0] <= '9':
		return "1" + value
	}
	return ""
}
