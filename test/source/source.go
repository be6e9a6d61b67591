// Package source type-checks the product, for the tests that hold its code to a rule.
package source

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Module is the product's module path.
const Module = "github.com/reseat/reseat"

// Package is one type-checked package, without its tests.
type Package struct {
	*types.Package
	Files []*ast.File
}

// Program is the binary's packages and the exported ones. They share one Info, and so their objects.
type Program struct {
	Fset *token.FileSet
	Info *types.Info
	// Packages has each package after those that it imports.
	Packages []Package

	checked      map[string]*types.Package
	dependencies types.Importer
}

// listed is a package as `go list` prints it.
type listed struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
}

// Load reads the checkout that holds the working directory.
func Load() (*Program, error) {
	cmd := exec.Command("go", "list", "-deps", "-export", "-json=ImportPath,Dir,Export,GoFiles",
		Module+"/cmd/reseat", Module+"/watch", Module+"/triggers", Module+"/strategies")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &stderr)
	}
	exports := map[string]string{}
	p := newProgram()
	p.dependencies = importer.ForCompiler(p.Fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var pkg listed
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		if exports[pkg.ImportPath] = pkg.Export; !strings.HasPrefix(pkg.ImportPath, Module+"/") {
			continue
		}
		var files []*ast.File
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(p.Fset, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
		if err := p.check(pkg.ImportPath, files); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func newProgram() *Program {
	return &Program{Fset: token.NewFileSet(), checked: map[string]*types.Package{}, Info: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
	}}
}

// Sample is a package of one file, with which a test proves that its rule can fail.
type Sample struct {
	// Folder is relative to the module.
	Folder, Text string
}

// Samples returns a program of only these packages. Each may import those before it, and the product's dependencies.
func (p *Program) Samples(samples ...Sample) (*Program, error) {
	small := newProgram()
	small.Fset, small.dependencies = p.Fset, p.dependencies
	for _, sample := range samples {
		file, err := parser.ParseFile(small.Fset, sample.Folder+"/sample.go", sample.Text, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		if err := small.check(Module+"/"+sample.Folder, []*ast.File{file}); err != nil {
			return nil, err
		}
	}
	return small, nil
}

func (p *Program) check(path string, files []*ast.File) error {
	checked, err := (&types.Config{Importer: p}).Check(path, p.Fset, files, p.Info)
	if err != nil {
		return err
	}
	p.checked[path] = checked
	p.Packages = append(p.Packages, Package{checked, files})
	return nil
}

// Import implements types.Importer.
func (p *Program) Import(path string) (*types.Package, error) {
	if pkg := p.checked[path]; pkg != nil {
		return pkg, nil
	}
	return p.dependencies.Import(path)
}

// Object returns what a name or a selector stands for, or nil for any other expression.
func (p *Program) Object(expr ast.Expr) types.Object {
	switch e := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return p.Info.ObjectOf(e)
	case *ast.SelectorExpr:
		return p.Info.ObjectOf(e.Sel)
	}
	return nil
}

// Ours reports whether the product's module declares an object.
func Ours(object types.Object) bool {
	return object.Pkg() != nil && strings.HasPrefix(object.Pkg().Path(), Module+"/")
}
