package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// The hook's pod is simulated, so the test runs its command under its account, and then lets it succeed.
func TestSurgeAndTaintsEndWithHelmUninstall(t *testing.T) {
	s := beginLone(t, surging).behindBudget()
	root, err := scenario.Root()
	s.Must(err)
	_, err = s.Helm(s.Ctx, "install", "charted", filepath.Join(root, "deploy", "chart"), "--namespace=charted", "--create-namespace", "--values", s.policyFile(`
fullnameOverride: mover
permissions: {surge: true}
deschedulerPolicy:
  moves: {surge: WhenNeeded}
  triggers: [{event: NodeReady, after: 0s}]
  profiles:
  - name: test
    pluginConfig: [{name: RemovePodsViolatingNodeTaints}, {name: HighNodeUtilization, args: {thresholds: {cpu: 1}}}]
    plugins: {deschedule: {enabled: [RemovePodsViolatingNodeTaints]}, balance: {enabled: [HighNodeUtilization]}}
`))
	s.Must(err)
	s.Installation, err = s.TakeOver(s.Ctx, "charted", "mover")
	s.Must(err)
	s.holdNewPods()
	s.Taint("a")
	r := s.launch()
	r.Await("Pod detached", "pod", s.old)
	r.Kill()
	s.kubectl("taint", "node", "b", "reseat/consolidating:PreferNoSchedule")

	uninstalled := make(chan error, 1)
	go func() {
		_, err := s.Helm(s.Ctx, "uninstall", "charted", "--namespace=charted")
		uninstalled <- err
	}()
	hook := []string{"-n", "charted", "get", "pods", "-l", "job-name=mover-cleanup", "-o", "jsonpath={range .items[*]}{.metadata.name} {.spec.serviceAccountName} {.spec.containers[0].args} {.status.phase}{end}"}
	s.awaitOutput(hook, `["cleanup"]`, string(corev1.PodRunning))
	pod := strings.Fields(s.kubectl(hook...))
	account, err := s.ServiceAccount(s.Ctx, "charted", pod[1])
	s.Must(err)
	s.Must(scenario.Lacks(s.cleanup(account), "attached", "node/b: untainted"))
	// Helm deletes the pod as soon as it has succeeded, which can be before the second write of SetPodState.
	s.kubectl("-n", "charted", "annotate", "pod", pod[0], cluster.PodStateAnnotation+"="+string(cluster.PodSucceeded))
	s.Must(<-uninstalled)

	s.wantOldPodBack()
	if left := s.kubectl("get", "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings", "-o", "name"); strings.Contains(left, "mover") {
		t.Errorf("the release left objects behind:\n%s", left)
	}
}
