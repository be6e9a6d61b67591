// Package cli tests plan and explain, as a binary, against a real control plane.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

var (
	binary       string
	env          scenario.Environment
	installation *scenario.Installation
)

func TestMain(m *testing.M) {
	code, err := withCluster(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func withCluster(m *testing.M) (code int, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	var remove func()
	if binary, remove, err = scenario.Build(ctx); err != nil {
		return 0, err
	}
	defer remove()
	if env.Cluster, err = cluster.Start(ctx, cluster.Options{NodeGracePeriod: 10 * time.Minute}); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, env.Stop()) }()
	if installation, err = env.Install(ctx); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// begin gives a test an empty cluster with this policy installed, and these nodes.
func begin(t *testing.T, policy string, nodes ...cluster.Node) context.Context {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	must(t, env.Reset(ctx))
	must(t, installation.Forget(ctx))
	must(t, installation.SetPolicy(ctx, policy))
	for _, node := range nodes {
		must(t, env.AddNode(ctx, node))
	}
	return ctx
}

func startController(t *testing.T) *cluster.Reseat {
	t.Helper()
	controller, err := installation.Start(cluster.ReseatOptions{Binary: binary})
	must(t, err)
	t.Cleanup(func() {
		if controller.Kill(); t.Failed() {
			t.Log(controller.String())
		}
	})
	return controller
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ask runs a command with -o json, and with only this kubeconfig to go by.
func ask[T any](ctx context.Context, kubeconfig, stdin string, args ...string) (document T, err error) {
	cmd := exec.CommandContext(ctx, binary, append(args, "-o", "json")...)
	var stderr strings.Builder
	cmd.Env, cmd.Stdin, cmd.Stderr = append(env.Environ(), "KUBECONFIG="+kubeconfig), strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return document, fmt.Errorf("reseat %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	err = json.Unmarshal(out, &document)
	return document, err
}
