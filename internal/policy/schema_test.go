package policy

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reseat/reseat/internal/cluster"
)

// chartSchema returns the schema of the policy, and a function that follows references.
func chartSchema(t *testing.T) (policy *node, resolve func(*node) *node) {
	t.Helper()
	root := parseOwn(testChecker(t, "").ChartSchema)
	return root.get("properties", policyKey), func(n *node) *node {
		for _, candidate := range []*node{n, n.get("allOf").item(0)} {
			if name, ok := strings.CutPrefix(candidate.get("$ref").text, "#/definitions/"); ok {
				return root.get("definitions").get(strings.Split(name, "/")...)
			}
		}
		return n
	}
}

// A key that the schema lacks cannot be installed, and one that only the schema has makes a policy that is refused.
func TestChartSchemaHasTheKeysAndTypesOfOwnBlocks(t *testing.T) {
	policy, resolve := chartSchema(t)
	var compare func(path string, schema *node, typ reflect.Type)
	compare = func(path string, schema *node, typ reflect.Type) {
		if schema = resolve(schema); typ.Kind() == reflect.Pointer {
			typ = typ.Elem()
		}
		want := map[reflect.Kind]string{
			reflect.Bool: "boolean", reflect.Int32: "integer", reflect.Float64: "number", reflect.String: "string", reflect.Slice: "array", reflect.Struct: "object",
			reflect.Map: "object",
		}[typ.Kind()]
		switch {
		case strings.HasSuffix(path, ".labelSelector"):
			want = "null"
		case typ == durationType || typ == countOrPercentType:
			want = "string"
		case want == "array":
			compare(path+"[]", schema.get("items"), typ.Elem())
		case typ.Kind() == reflect.Map:
			compare(path+".NAME", schema.get("additionalProperties"), typ.Elem())
		case want == "object":
			var listed []string
			for _, e := range schema.get("properties").entries {
				listed = append(listed, e.key)
			}
			if names := keysOf(typ).names(); !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(listed))) {
				t.Errorf("%s has the keys %v, but the schema has %v", path, names, listed)
			}
			if schema.get("additionalProperties").canonical != "false" {
				t.Errorf("the schema takes unknown keys in %s", path)
			}
			for _, k := range keysOf(typ) {
				compare(path+"."+k.name, schema.get("properties", k.name), k.typ)
			}
		}
		if !slices.ContainsFunc(append(schema.get("type").items, schema.get("type")), func(n *node) bool { return n.text == want }) {
			t.Errorf("the schema does not give %s the type %q", path, want)
		}
	}
	for _, block := range keysOf(reflect.TypeFor[ownBlocks]()) {
		compare(block.name, policy.get("properties", block.name), block.typ)
	}
	profile := policy.get("properties", "profiles", "items", "properties")
	compare("profiles[].scope", profile.get("scope"), reflect.TypeFor[scopeBlock]())
	compare("profiles[].moves", profile.get("moves"), reflect.TypeFor[movesBlock]())
	compare("profiles[].safety", profile.get("safety"), reflect.TypeFor[profileSafety]())
}

func TestChartSchemaHasEveryName(t *testing.T) {
	policy, resolve := chartSchema(t)
	trigger := resolve(policy.get("properties", "triggers", "items")).get("properties")
	takesOnly(t, trigger.get("event"), cluster.Events())
	takesOnly(t, resolve(trigger.get("strategies")).get("items"), strategyNames())
	takesOnly(t, resolve(resolve(policy.get("properties", "safety")).get("properties", "mode")), modes)
}

func takesOnly[T ~string](t *testing.T, schema *node, names []T) {
	t.Helper()
	pattern := regexp.MustCompile(schema.get("pattern").text)
	for _, name := range names {
		if !pattern.MatchString(string(name)) || pattern.MatchString(string(name)+"x") {
			t.Errorf("%s in the chart's schema must take %s, and nothing like it", schema.path(), name)
		}
	}
}

func TestChartKnowsEveryKeyThatCanBeMisplaced(t *testing.T) {
	text, err := os.ReadFile("../../deploy/chart/templates/_stops.tpl")
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range slices.Concat(keysOf(reflect.TypeFor[ownBlocks]()), keysOf(reflect.TypeFor[safetyBlock]())) {
		if !strings.Contains(string(text), quote(k.name)) {
			t.Errorf("_stops.tpl does not list %s", k.name)
		}
	}
}
