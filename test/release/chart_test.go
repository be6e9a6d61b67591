package release

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// schema is the part of JSON Schema that says which keys and types a chart takes.
type schema struct {
	Ref                  string `json:"$ref"`
	Type                 any
	Enum, Required       []string
	Items                *schema
	Properties           map[string]schema
	AdditionalProperties json.RawMessage
	Definitions          map[string]schema
}

func (s schema) describe(t *testing.T, got facts, path string, definitions map[string]schema) {
	if s.Ref != "" {
		s = definitions[strings.TrimPrefix(s.Ref, "#/definitions/")]
	}
	walk("", s.Type, func(_ string, name any) {
		if name, ok := name.(string); ok {
			got.add("%s takes %s", path, name)
		}
	})
	for _, value := range s.Enum {
		got.add("%s takes %q", path, value)
	}
	if s.Type == nil && s.Enum == nil {
		got.add("%s takes anything", path)
	}
	if got[path+" takes object"] && len(s.Required) == 0 {
		got.add("%s requires no key", path)
	}
	if s.Items != nil {
		s.Items.describe(t, got, path+"[]", definitions)
	}
	for key, property := range s.Properties {
		property.describe(t, got, path+"."+key, definitions)
	}
	switch others := string(s.AdditionalProperties); {
	case strings.HasPrefix(others, "{"):
		var values schema
		must(t, json.Unmarshal(s.AdditionalProperties, &values))
		values.describe(t, got, path+".*", definitions)
	case others != "false" && got[path+" takes object"]:
		got.add("%s takes any key", path)
	}
}

func TestChartValues(t *testing.T) {
	got := facts{}
	var accepted schema
	must(t, json.Unmarshal([]byte(read(t, root+"/deploy/chart/values.schema.json")), &accepted))
	accepted.describe(t, got, "values", accepted.Definitions)

	var defaults any
	must(t, yaml.Unmarshal([]byte(read(t, root+"/deploy/chart/values.yaml")), &defaults))
	walk("values", defaults, func(path string, value any) {
		if object, ok := value.(map[string]any); !ok || len(object) == 0 {
			text, err := json.Marshal(value)
			must(t, err)
			got.add("%s is by default %s", path, text)
		}
	})
	wantPinned(t, "chart.txt", got)
}
