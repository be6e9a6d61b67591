package scenario

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Root returns the folder of the checkout that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "deploy", "base", "kustomization.yaml")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("the working directory is not in a checkout of Reseat")
		}
		dir = filepath.Dir(dir)
	}
}

// Build builds the reseat binary in a temporary folder. Call it once, from TestMain.
func Build(ctx context.Context) (binary string, remove func(), err error) {
	root, err := Root()
	if err != nil {
		return "", nil, err
	}
	dir, err := os.MkdirTemp("", "reseat-binary-")
	if err != nil {
		return "", nil, err
	}
	remove = func() { _ = os.RemoveAll(dir) }
	binary = filepath.Join(dir, "reseat")
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", binary, "./cmd/reseat")
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		remove()
		return "", nil, fmt.Errorf("building reseat: %w\n%s", err, output)
	}
	return binary, remove, nil
}
