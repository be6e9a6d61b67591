package cluster_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestStartPageReadsTheAddressOrTellsWhyThereIsNone(t *testing.T) {
	ctx, c := emptyCluster(t)
	start := func(script string) (string, error) {
		binary := filepath.Join(t.TempDir(), "reseat")
		must(t, os.WriteFile(binary, []byte("#!/bin/sh\n"+script), 0o700))
		return c.StartPage(ctx, binary, "--configmap", "a/b")
	}
	address, err := start(`echo "The page is at http://127.0.0.1:1/"; exec sleep 600`)
	if err != nil || address != "http://127.0.0.1:1/" {
		t.Errorf("got %q, %v", address, err)
	}
	_, err = start(`echo "cannot $*" >&2; exit 2`)
	if want := "cannot ui --listen 127.0.0.1:0 --kubeconfig " + c.Kubeconfig + " --configmap a/b"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
