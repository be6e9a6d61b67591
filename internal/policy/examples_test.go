package policy

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/reseat/reseat/strategies"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestShippedPoliciesLoadWithoutWarnings(t *testing.T) {
	examples, err := filepath.Glob("../../deploy/examples/*.yaml")
	if err != nil || len(examples) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	for _, path := range append(examples, "../../deploy/base/policy.yaml") {
		t.Run(filepath.Base(path), func(t *testing.T) { mustLoad(t, readFile(t, path)) })
	}
}

var yamlExample = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// asPolicy completes an example that is an entry of pluginConfig, or some top-level keys.
func asPolicy(example string) string {
	if strings.HasPrefix(example, "   ") { // in a numbered list
		example = strings.ReplaceAll("\n"+example, "\n   ", "\n")[1:]
	}
	if entry, ok := strings.CutPrefix(example, "name: "); ok {
		name, args, _ := strings.Cut(entry, "\nargs:")
		return withArgs(name, strings.ReplaceAll(args, "\n", "\n    ")) + "\nmoves: {surge: WhenNeeded}\n"
	}
	if strings.HasPrefix(example, "apiVersion:") {
		return example
	}
	return minimal + example
}

func TestExamplesInTheDocsLoadWithoutWarnings(t *testing.T) {
	for _, page := range []string{"policy.md", "strategies.md", "tasks/pools-and-teams.md"} {
		examples := yamlExample.FindAllStringSubmatch(readFile(t, "../../docs/"+page), -1)
		if len(examples) == 0 {
			t.Errorf("%s has no examples", page)
		}
		for _, example := range examples {
			t.Run(page, func(t *testing.T) { mustLoad(t, asPolicy(example[1])) })
		}
	}
}

func TestDocsGiveEachStrategysArgsAndEvents(t *testing.T) {
	page := readFile(t, "../../docs/strategies.md")
	for _, definition := range strategies.All() {
		t.Run(definition.Name, func(t *testing.T) {
			_, section, _ := strings.Cut(page, "\n## "+definition.Name+"\n")
			section, _, _ = strings.Cut(section, "\n## ")
			example := yamlExample.FindStringSubmatch(section)
			if example == nil {
				t.Fatal("has no section with an example")
			}
			words := keysOf(reflect.TypeOf(definition.NewArgs()).Elem()).names()
			for _, event := range mustLoad(t, asPolicy(example[1])).Strategies[0].Events() {
				words = append(words, string(event))
			}
			for _, word := range words {
				if !strings.Contains(section, "`"+word+"`") {
					t.Errorf("does not mention %s", word)
				}
			}
		})
	}
}
