// Command apidiff prints the incompatible changes between two files, each of which declares a whole package.
// It resolves their imports in the working directory's module. It is a module of its own to keep
// golang.org/x/exp out of the product's go.mod.
package main

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/exp/apidiff"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: apidiff OLD NEW")
	}
	fset := token.NewFileSet()
	config := types.Config{Importer: importer.ForCompiler(fset, "gc", exportData), IgnoreFuncBodies: true}
	var packages []*types.Package
	for _, path := range os.Args[1:] {
		file, err := parser.ParseFile(fset, path, nil, 0)
		if err != nil {
			log.Fatal(err)
		}
		pkg, err := config.Check(file.Name.Name, fset, []*ast.File{file}, nil)
		if err != nil {
			log.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	for _, change := range apidiff.Changes(packages[0], packages[1]).Changes {
		if !change.Compatible {
			fmt.Println(change.Message)
		}
	}
}

func exportData(path string) (io.ReadCloser, error) {
	cmd := exec.Command("go", "list", "-export", "-f={{.Export}}", path)
	cmd.Stderr = os.Stderr
	file, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	return os.Open(strings.TrimSpace(string(file)))
}
