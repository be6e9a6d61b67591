package release

import (
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/reseat/reseat/test/source"
)

var exportedPackages = []string{"watch", "triggers", "strategies"}

// apidiff is the path of the tool in the folder of that name.
type apidiff string

func buildAPIDiff(t *testing.T) apidiff {
	t.Helper()
	tool := filepath.Join(t.TempDir(), "apidiff")
	output(t, exec.CommandContext(t.Context(), "go", "build", "-C", "apidiff", "-buildvcs=false", "-o", tool, "."))
	return apidiff(tool)
}

// breaks compares packages with their released stubs, and returns the incompatible changes.
func (tool apidiff) breaks(t *testing.T, released map[string]string, packages []*types.Package) []string {
	t.Helper()
	// A name that is new counts as internal, so that exporting a type that was internal changes no signature.
	current := stubs(packages, func(o types.Object) bool {
		return regexp.MustCompile(`(?m)^(const|var|func|type) ` + o.Name() + `\b`).MatchString(released[o.Pkg().Name()])
	})
	var breaks []string
	for name, stub := range released {
		before, after := filepath.Join(t.TempDir(), name+".go"), filepath.Join(t.TempDir(), name+".go")
		must(t, os.WriteFile(before, []byte(stub), 0o600))
		must(t, os.WriteFile(after, []byte(current[name]), 0o600))
		for change := range strings.Lines(output(t, exec.CommandContext(t.Context(), string(tool), before, after))) {
			if change = strings.TrimSpace(change); !replacesHidden(change) {
				breaks = append(breaks, name+"."+change)
			}
		}
	}
	return breaks
}

var changedType = regexp.MustCompile(`: changed from (.+) to (.+)$`)

// replacesHidden reports whether a change only puts other types where internal ones were.
func replacesHidden(change string) bool {
	match := changedType.FindStringSubmatch(change)
	if match == nil {
		return false
	}
	pattern := regexp.MustCompile(`\b`+hidden+`\b`).ReplaceAllString(regexp.QuoteMeta(match[1]), `[^,()]+`)
	return pattern != regexp.QuoteMeta(match[1]) && regexp.MustCompile("^"+pattern+"$").MatchString(match[2])
}

func everyName(types.Object) bool { return true }

func TestExportedAPI(t *testing.T) {
	var packages []*types.Package
	for _, name := range exportedPackages {
		pkg, err := product(t).Import(source.Module + "/" + name)
		must(t, err)
		packages = append(packages, pkg)
	}
	if *update {
		for name, stub := range stubs(packages, everyName) {
			writePin(t, "api-"+name+".txt", stub)
		}
	}
	released := map[string]string{}
	for _, name := range exportedPackages {
		released[name] = read(t, pinPath("api-"+name+".txt"))
	}
	for _, change := range buildAPIDiff(t).breaks(t, released, packages) {
		t.Error(change)
	}
}

func TestAPICheckTellsBreaksFromOtherChanges(t *testing.T) {
	const inner = `package inner
		type Event string
		type Renamed struct{ N int }
		type Whole struct{ Text []byte; Paused bool }
		func (*Whole) Len() int { return 0 }
		type Part struct{ Text []byte }
		func (*Part) Len() int { return 0 }`
	const outer = `package outer
		import "` + source.Module + `/internal/inner"
		var _ inner.Event
		const Limit = 3
		type Text struct{ Text []byte; Paused bool }; func (*Text) Len() int { return 0 }
		type Strategy interface{ Events() []inner.Event }
		func Follow(path string, event inner.Event, out chan<- Text) {}`
	const text = `type Text struct{ Text []byte; Paused bool }; func (*Text) Len() int { return 0 }`
	load := func(t *testing.T, outer string) []*types.Package {
		program, err := product(t).Samples(source.Sample{Folder: "internal/inner", Text: inner}, source.Sample{Folder: "outer", Text: outer})
		must(t, err)
		return []*types.Package{program.Packages[1].Package}
	}
	tool, released := buildAPIDiff(t), stubs(load(t, outer), everyName)

	for name, test := range map[string]struct{ old, new, want string }{
		"a new name":                          {"const Limit", "func New() {}; const Limit", ""},
		"a new field":                         {"Paused bool", "Paused, Missing bool", ""},
		"a new method that nobody implements": {"Events()", "Name() string; Events()", ""},
		"another internal type":               {"event inner.Event", "event *inner.Renamed", ""},
		"a plain type for an internal one":    {"event inner.Event", "event string", ""},
		"an internal type that is exported":   {"const Limit", "type Event = inner.Event; const Limit", ""},
		"an alias with all the fields":        {text, "type Text = inner.Whole", ""},

		"an alias that lacks a field":          {text, "type Text = inner.Part", "Text.Paused: removed"},
		"a renamed function":                   {"Follow", "Watch", "Follow: removed"},
		"a removed method":                     {"Len()", "size()", "Len: removed"},
		"a renamed method of an interface":     {"Events()", "Signals()", "Events: removed"},
		"a field of another type":              {"Text []byte", "Text string", "Text.Text: changed"},
		"a parameter of another type":          {"path string", "path []string", "Follow: changed"},
		"a further parameter":                  {"event inner.Event", "event, other inner.Event", "Follow: changed"},
		"an internal type for an exported one": {"chan<- Text", "chan<- inner.Whole", "Follow: changed"},
		"a constant of another value":          {"Limit = 3", "Limit = 4", "Limit: value changed"},
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.Contains(outer, test.old) {
				t.Fatalf("the sample lacks %q", test.old)
			}
			got := tool.breaks(t, released, load(t, strings.Replace(outer, test.old, test.new, 1)))
			found := slices.ContainsFunc(got, func(change string) bool { return strings.Contains(change, test.want) })
			if found != (test.want != "") {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
