package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// BinariesEnv names a folder of programs to prefer over those that `make control-plane` caches. It may hold only some.
const BinariesEnv = "CONTROL_PLANE_DIR"

// Binary returns the path of etcd, kube-apiserver, kube-scheduler, kube-controller-manager, kubectl, helm, prometheus
// or promtool.
func Binary(name string) (string, error) {
	var dirs []string
	if dir := os.Getenv(BinariesEnv); dir != "" {
		// Each package's tests run in a folder of their own, so a relative path would mean a different place to each.
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || !filepath.IsAbs(dir) {
			return "", fmt.Errorf("%s=%s is not the absolute path of a folder", BinariesEnv, dir)
		}
		dirs = append(dirs, dir)
	}
	if cache, err := os.UserCacheDir(); err == nil {
		dirs = append(dirs, filepath.Join(cache, "reseat", "bin"))
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not in %s: run `make control-plane`, or set %s to a folder that has it",
		name, strings.Join(dirs, " or "), BinariesEnv)
}
