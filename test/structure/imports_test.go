// Package structure holds the rules of docs/architecture.md that the compiler does not.
package structure

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	module = "github.com/reseat/reseat/"
	root   = "../.."
)

// source is a file of the product, as opposed to a test.
type source struct {
	path, text string
	imports    []string
}

func sources(t *testing.T, folder string) []source {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(root, folder, "*.go"))
	var files []source
	for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), path, text, parser.ImportsOnly)
		if err != nil {
			t.Fatal(err)
		}
		file := source{path: strings.TrimPrefix(path, root+"/"), text: string(text)}
		for _, spec := range parsed.Imports {
			name, _ := strconv.Unquote(spec.Path.Value)
			file.imports = append(file.imports, name)
		}
		files = append(files, file)
	}
	if len(files) == 0 {
		t.Fatalf("%s has no source files", folder)
	}
	return files
}

// deciding lists the packages between a change and a verdict, with what each may import of ours.
var deciding = map[string]string{
	"internal/yesno":      "",
	"internal/cluster":    "yesno",
	"internal/timers":     "",
	"internal/decision":   "cluster",
	"internal/placement":  "cluster",
	"internal/workload":   "cluster yesno",
	"internal/expression": "cluster",
	"internal/trim":       "cluster expression workload",
	"internal/planner":    "cluster decision placement workload",
	"strategies":          "cluster decision expression placement planner timers workload",
	"internal/policy":     "cluster decision expression strategies",
	"triggers":            "cluster decision placement policy strategies timers",
	"internal/ledger":     "cluster decision policy",
	"internal/forecast":   "cluster decision placement planner policy strategies timers workload",
	"internal/guard":      "cluster decision forecast ledger planner policy timers workload",
	"internal/move":       "cluster decision ledger timers workload",
	"internal/request":    "cluster decision strategies",
	"internal/engine":     "cluster decision forecast guard ledger move planner policy request strategies timers triggers workload",
	"framework":           "cluster decision policy strategies timers",
	"internal/simulate":   "cluster decision engine ledger placement policy timers workload",
	"internal/whatif":     "cluster placement simulate workload",
}

func TestImportsPointOneWay(t *testing.T) {
	rules := map[string]string{
		"watch": "cluster dump expression policysource protolist trim usage workload", "internal/dump": "cluster expression trim usage workload",
		"internal/usage": "cluster protolist", "internal/policysource": "yesno", "internal/evict": "cluster decision", "internal/steer": "cluster decision evict",
	}
	for folder, allowed := range deciding {
		rules[folder] = allowed
	}
	for folder, allowed := range rules {
		for _, file := range sources(t, folder) {
			for _, name := range file.imports {
				if strings.HasPrefix(name, module) && !slices.Contains(strings.Fields(allowed), filepath.Base(name)) {
					t.Errorf("%s imports %s; of ours it may import only: %s", file.path, name, allowed)
				}
			}
		}
	}
}

func TestDecidingCodeDoesNoIOAndReadsNoClock(t *testing.T) {
	outside := regexp.MustCompile(`^(os|net/http|go\.uber\.org/zap|k8s\.io/client-go/(kubernetes|rest|dynamic))($|/)`)
	clock := regexp.MustCompile(`\btime\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTicker|NewTimer)\(`)
	for folder := range deciding {
		for _, file := range sources(t, folder) {
			if i := slices.IndexFunc(file.imports, outside.MatchString); i >= 0 {
				t.Errorf("%s imports %s", file.path, file.imports[i])
			}
			if call := clock.FindString(file.text); call != "" {
				t.Errorf("%s calls %s)", file.path, call)
			}
		}
	}
}

func TestTheProductImportsNoTestCode(t *testing.T) {
	for _, file := range slices.Concat(sources(t, "internal/*"), sources(t, "cmd/*"), sources(t, "app"), sources(t, "framework"), sources(t, "watch")) {
		if slices.ContainsFunc(file.imports, func(name string) bool {
			return name == module+"internal/fixture" || strings.HasPrefix(name, module+"test/")
		}) {
			t.Errorf("%s imports test code", file.path)
		}
	}
}

func TestTheModuleCanBeInstalled(t *testing.T) {
	text, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if err != nil {
		t.Fatal(err)
	}
	if found := regexp.MustCompile(`(?m)^replace\b|k8s\.io/kubernetes |controller-runtime`).Find(text); found != nil {
		t.Errorf("go.mod has %q", found)
	}
}
