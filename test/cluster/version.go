package cluster

import (
	"os/exec"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/util/version"
)

// serverVersion asks the program, since an old server does not start with a newer feature's gate.
var serverVersion = sync.OnceValues(func() (*version.Version, error) {
	path, err := Binary("kube-apiserver")
	if err != nil {
		return nil, err
	}
	text, err := exec.Command(path, "--version").Output()
	if err != nil {
		return nil, err
	}
	return version.ParseGeneric(strings.TrimSpace(strings.TrimPrefix(string(text), "Kubernetes ")))
})

// Minor is the minor version of the Kubernetes that the tests run.
func Minor(t testing.TB) uint {
	t.Helper()
	v, err := serverVersion()
	if err != nil {
		t.Fatal(err)
	}
	return v.Minor()
}

// SkipBefore skips a test of a feature that Kubernetes has only from 1.minor on.
func SkipBefore(t testing.TB, minor uint, feature string) {
	t.Helper()
	if running := Minor(t); running < minor {
		t.Skipf("Kubernetes 1.%d lacks %s, which came with 1.%d", running, feature, minor)
	}
}
