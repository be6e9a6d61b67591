package e2e

import (
	"os/exec"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// run has the scheduler place an app, so that its claims are allocated, and returns its pods.
func (s *environment) run(app string, want layout, option fixture.PodOption, objects ...runtime.Object) []string {
	s.T.Helper()
	replicas := 0
	for _, n := range want {
		replicas += n
	}
	s.Must(s.Create(s.Ctx, append(objects, scenario.Deployment(app, int32(replicas), option))...))
	s.AwaitLayout(app, want)
	return s.PodNames(app)
}

func TestAPodWithAClaimMovesToAFreeDevice(t *testing.T) {
	cluster.SkipBefore(t, 34, "resource.k8s.io/v1")
	s := begin(t, steady, "a", "b", "c", "d")
	// Reseat starts before any pod has a claim.
	r := s.start(onTaints)
	s.run("db", layout{"b": 1}, fixture.ClaimsFrom("gpu"), fixture.GPUClass(), fixture.GPUTemplate("gpu", 1), fixture.GPUs("b", 1))
	pod := s.run("web", layout{"a": 1}, fixture.ClaimsFrom("gpu"), fixture.GPUs("a", 1))[0]
	s.Taint("a")
	r.WantWords(r.Await("Pod not evicted", "pod", pod, "check", "placement"), "reason", "3 lack devices of class gpu.example.com for claim gpu (needs 1, most free 0)")
	r.WantEvicted()

	s.Must(s.Create(s.Ctx, fixture.GPUs("c", 1)))
	r.Await("Pod replaced", "pod", pod, "node", "c")
	s.AwaitLayout("web", layout{"c": 1})
	r.WantEvicted(pod)
	r.WantCount(0, "Missing permission")
	r.WantCount(0, "Cannot read from the API server")
}

func TestANamedClaimMovesOnlyWithItsLastPod(t *testing.T) {
	cluster.SkipBefore(t, 34, "resource.k8s.io/v1")
	s := begin(t, steady, "a", "b")
	s.run("web", layout{"a": 2}, fixture.SharesClaim("model"), fixture.GPUClass(), fixture.GPUClaim("model", 1), fixture.GPUs("a", 1))
	s.Must(s.Create(s.Ctx, fixture.GPUs("b", 1)))
	r := s.start(onTaints)
	s.Taint("a")
	r.WantWords(r.Await("Pod not evicted", "check", "placement"), "reason", "ResourceClaim model is shared with", "keeps it on node a")
	r.WantEvicted()

	s.Must(s.Scale(s.Ctx, "web", 1))
	r.Await("Pod replaced", "node", "b")
	s.AwaitLayout("web", layout{"b": 1})
	r.WantCount(1, "Evicted pod")
}

func TestADeviceTaintRuleHoldsAMove(t *testing.T) {
	cluster.SkipBefore(t, 34, "resource.k8s.io/v1")
	s := begin(t, tainting, "a", "b")
	var version string
	for line := range strings.Lines(s.kubectl("api-resources", "--api-group=resource.k8s.io")) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "devicetaintrules" {
			version = fields[1]
		}
	}
	if version == "" {
		t.Skipf("Kubernetes %s needs a further feature gate for DeviceTaintRules", s.Version)
	}
	pod := s.run("web", layout{"a": 1}, fixture.ClaimsFrom("gpu"), fixture.GPUClass(), fixture.GPUTemplate("gpu", 1), fixture.GPUs("a", 1))[0]
	s.apply("{apiVersion: " + version + ", kind: DeviceTaintRule, metadata: {name: ecc}, spec: {deviceSelector: {pool: b}, taint: {key: ecc, effect: NoSchedule}}}")
	s.Must(s.Create(s.Ctx, fixture.GPUs("b", 1)))
	r := s.start(onTaints)
	s.Taint("a")
	const reason = "1 has the device taint ecc:NoSchedule"
	r.WantWords(r.Await("Pod not evicted", "pod", pod, "check", "placement"), "reason", reason)

	dump := s.kubectl("get", "nodes,pods,deployments,resourceslices,deviceclasses,resourceclaims,resourceclaimtemplates,devicetaintrules", "-A", "-o", "json")
	for _, source := range []string{"--kubeconfig=" + s.Kubeconfig, "-f=" + s.policyFile(dump)} {
		plan := exec.CommandContext(s.Ctx, scenario.Binary(), "plan", source, "--policy-config-file="+s.policyFile(onTaints.String()), "-o", "json")
		plan.Env = s.Environ()
		if output, err := plan.CombinedOutput(); err != nil || !strings.Contains(string(output), reason) {
			t.Errorf("plan %s: %v\n%s", source, err, output)
		}
	}
	r.WantEvicted()

	s.kubectl("delete", "devicetaintrule", "ecc")
	r.Await("Pod replaced", "pod", pod, "node", "b")
}
