package guard

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func inBadState(e *env) { e.proposal.BadState = true }

func TestAllowDowntime(t *testing.T) {
	const off = "safety: {allowDowntime: false}"
	once := fixture.RestartPolicy(corev1.RestartPolicyNever)
	vm := fixture.CustomOwner("kubevirt.io/v1", "VirtualMachineInstance", "web")
	pool := func(name string) fixture.PodOption {
		return fixture.CustomOwner("core.strimzi.io/v1", "StrimziPodSet", name)
	}
	run(t, allowDowntime, decision.CheckAvailability, []row{
		{name: "allowed by default", app: fixture.App("web", "a")},
		{name: "others serve", policy: off},
		{name: "a lone replica", policy: off, app: fixture.App("web", "a"), want: "it is its workload's last available replica, and allowDowntime is false"},
		{name: "the others are not Ready", policy: off, app: fixture.App("web", "a b"), objects: fixture.Objects{replica("web-1", "b", unready)}, want: "last available replica"},
		{name: "it does not serve anyway", policy: off, app: fixture.App("web", "a", unready)},
		{name: "the evict annotation is no waiver", policy: off, app: fixture.App("web", "a", waiver), want: "last available replica"},
		{name: "a Job's pod", policy: off, app: fixture.Pods("web", "a b", fixture.Owner("Job", "web")), want: "it runs once"},
		{name: "restartPolicy Never", policy: off, pods: once, want: "it runs once"},
		{name: "the removal of a broken one", policy: off, kind: decision.Removal, app: fixture.App("web", "a", once, unready), given: inBadState},
		{name: "a removal for age alone", policy: off, kind: decision.Removal, app: fixture.App("web", "a", once, unready), want: "it runs once"},
		{name: "its init container runs", policy: off, app: fixture.App("web", "a", once, fixture.Phase(corev1.PodPending)), want: "it runs once"},
		{name: "a gang", policy: off, pods: fixture.Label("scheduling.x-k8s.io/pod-group", "g"), want: "it belongs to a gang"},
		{name: "a VM behind a closed PDB migrates", policy: off, app: fixture.Pods("web", "a", once, vm), objects: fixture.Objects{fixture.Budget("web", "web", 1, 1)}},
		{name: "so does an annotated one", policy: off, app: fixture.Pods("web", "a", once, vm, fixture.Annotated(cluster.AnnotationRequestEvictOnly, ""))},
		{name: "any other may shut down", policy: off, app: fixture.Pods("web", "a", once, vm), want: "last available replica"},
		{name: "a broker alone in its pool", policy: off, app: fixture.Pods("web", "a", pool("one")),
			objects: fixture.Objects{fixture.Pod("other-0", "b", fixture.Label("app", "web"), pool("two")), fixture.Budget("web", "web", 2, 2)}},
		{name: "a lone broker restarts", policy: off, app: fixture.Pods("web", "a", fixture.CustomOwner("core.strimzi.io/v1", "StrimziPodSet", "web")), want: "last available replica"},
		{name: "the last whole group", policy: off, app: fixture.Group("web", 0, "a b"), want: "the last complete group of LeaderWorkerSet web"},
		{name: "one of two groups", policy: off, app: slices.Concat(fixture.Group("web", 0, "a b"), fixture.Group("web", 1, "b c"))},
		{name: "a plan", policy: off, plan: true, app: fixture.App("web", "a"), want: "pod default/web-0 stays: it is its workload's last"},
	})
}
