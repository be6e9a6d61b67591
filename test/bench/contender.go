package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/reseat/reseat/test/cluster"
)

//go:embed policy.yaml
var sharedPolicy string

// reseatSettings lift the global rate, which the samples would otherwise measure, and let a new node count at once.
const reseatSettings = `safety: {evictionsPerSecond: 1000, burst: 1000, maxInFlight: 1000}
triggers: [{event: NodeReady, after: 0s}]
`

const policyName = "reseat-policy"

// contender is a descheduler to measure.
type contender struct {
	name, binary string
	args, env    []string
	// polls is set for one that works in cycles, and whose log the bench does not read.
	polls bool
}

func (b *bench) newReseat(ctx context.Context) (contender, error) {
	limit, err := memoryLimit(b.manifest)
	if err != nil {
		return contender{}, err
	}
	// With no ledger left from an earlier round, each starts alike.
	err = b.Client.CoreV1().ConfigMaps(metav1.NamespaceDefault).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{})
	args := []string{"run", "--configmap=" + metav1.NamespaceDefault + "/" + policyName}
	if err == nil && b.steering {
		var webhook string
		webhook, err = b.installFeatures(ctx)
		args = append(args, webhook)
	}
	return contender{name: "Reseat", binary: b.reseat, args: args, env: []string{"GOMEMLIMIT=" + limit}}, errors.Join(err, b.writePolicy(ctx))
}

// writePolicy writes a text that differs each time, which makes Reseat evaluate everything again.
func (b *bench) writePolicy(ctx context.Context) error {
	text := sharedPolicy
	if b.steering {
		text += featuresPolicy
	}
	text = fmt.Sprintf("%s%s# %d\n", text, reseatSettings, time.Now().UnixNano())
	object := corev1apply.ConfigMap(policyName, metav1.NamespaceDefault).WithData(map[string]string{"policy.yaml": text})
	_, err := b.Client.CoreV1().ConfigMaps(metav1.NamespaceDefault).Apply(ctx, object, metav1.ApplyOptions{FieldManager: "bench"})
	return err
}

func (b *bench) newPeer() (contender, error) {
	path := filepath.Join(b.Dir, "policy.yaml")
	return contender{name: "peer", binary: b.peer, args: []string{"--policy-config-file=" + path, "--descheduling-interval=1s"}, polls: true},
		os.WriteFile(path, []byte(sharedPolicy), 0o600)
}

func memoryLimit(manifest string) (string, error) {
	text, err := os.ReadFile(manifest)
	if err != nil {
		return "", err
	}
	var deployment appsv1.Deployment
	if err := yaml.Unmarshal(text, &deployment); err != nil {
		return "", fmt.Errorf("reading %s: %w", manifest, err)
	}
	for _, container := range deployment.Spec.Template.Spec.Containers {
		for _, variable := range container.Env {
			if variable.Name == "GOMEMLIMIT" && variable.Value != "" {
				return variable.Value, nil
			}
		}
	}
	return "", fmt.Errorf("%s sets no GOMEMLIMIT", manifest)
}

// process is a running contender.
type process struct {
	*cluster.Reseat
	contender
}

// while runs the contender for the length of a function, whose context ends if the contender exits.
func (b *bench) while(ctx context.Context, c contender, access cluster.Access, do func(context.Context, process) error) error {
	running, err := b.StartReseat(cluster.ReseatOptions{
		Binary: c.binary, Args: slices.Concat(c.args, []string{"--kubeconfig=" + access.Kubeconfig}), Kubeconfig: access.Kubeconfig, Env: c.env,
	})
	if err != nil {
		return err
	}
	defer running.Kill()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		if code, err := running.Wait(ctx); err == nil {
			cancel(fmt.Errorf("%s exited with %d", c.name, code))
		}
	}()
	if err := do(ctx, process{running, c}); err != nil {
		output := running.String()
		return fmt.Errorf("%w\nthe end of %s's log:\n%s", err, c.name, output[max(0, len(output)-3000):])
	}
	return nil
}

// cpuTime is the user and system time so far.
func (p process) cpuTime() (time.Duration, error) {
	const tick = 10 * time.Millisecond // USER_HZ is 100 wherever Go runs on Linux
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID()))
	if err != nil {
		return 0, err
	}
	// The name, in brackets, may hold spaces. The times are the 12th and 13th fields after it.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	user, userErr := strconv.Atoi(fields[11])
	system, systemErr := strconv.Atoi(fields[12])
	return time.Duration(user+system) * tick, errors.Join(userErr, systemErr)
}

// peakMiB is the highest resident memory so far.
func (p process) peakMiB() (float64, error) {
	kib, err := strconv.ParseFloat(strings.TrimSuffix(procField(fmt.Sprintf("/proc/%d/status", p.PID()), "VmHWM"), " kB"), 64)
	if err != nil {
		return 0, fmt.Errorf("reading the VmHWM of %s: %w", p.name, err)
	}
	return kib / 1024, nil
}

// procField returns the value of a "name: value" line, or nothing.
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
