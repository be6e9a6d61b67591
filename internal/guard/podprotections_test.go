package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestPodProtections(t *testing.T) {
	off := func(name string) string { return "{podProtections: {defaultDisabled: [" + name + "]}}" }
	on := func(name string) string { return "{podProtections: {extraEnabled: [" + name + "]}}" }
	class := func(name string) string {
		return "{podProtections: {extraEnabled: [PodsWithPVC], config: {PodsWithPVC: {protectedStorageClasses: [{name: " + name + "}]}}}}"
	}
	failedBare := fixture.Pods("web", "a", fixture.Phase(corev1.PodFailed))
	claims := func(p *corev1.Pod) { p.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu"}} }
	reluctant := fixture.Annotated(cluster.AnnotationPreferNoEviction, "true")
	mounts, ssd := fixture.Mounts("data"), fixture.Volume("data", "")
	run(t, podProtections, decision.CheckProtection, []row{
		{name: "plain pod"},
		{name: "DaemonSet", pods: daemon, want: "it belongs to a DaemonSet", never: true},
		{name: "DaemonSet, disabled", pods: daemon, evictor: off("DaemonSetPods")},
		{name: "bare", app: fixture.Pods("web", "a"), evictor: off("FailedBarePods"), want: "it has no owner", never: true},
		{name: "bare and failed", app: failedBare, want: "it has failed but has no owner", never: true},
		{name: "bare and failed, disabled", app: failedBare, evictor: off("FailedBarePods")},
		{name: "local storage", pods: fixture.Scratch, want: "it has the emptyDir volume scratch", never: true},
		{name: "local storage, disabled", pods: fixture.Scratch, evictor: off("PodsWithLocalStorage")},
		{name: "resource claims", pods: claims},
		{name: "resource claims, enabled", pods: claims, evictor: on("PodsWithResourceClaims"), want: "it has resource claims", never: true},
		{name: "with a PDB", evictor: on("PodsWithoutPDB"), objects: fixture.Objects{fixture.Budget("web", "web", 3, 1)}},
		{name: "without a PDB", evictor: on("PodsWithoutPDB"), want: "no PodDisruptionBudget", never: true, topic: decision.AnyOf(cluster.KindBudget, "default")},
		{name: "no eviction preferred", pods: reluctant},
		{name: "no eviction mandatory", pods: reluctant, evictor: "{noEvictionPolicy: Mandatory}", want: "prefer-no-eviction", never: true},
		{name: "claim", pods: mounts, objects: ssd},
		{name: "claim, enabled", pods: mounts, objects: ssd, evictor: on("PodsWithPVC"), want: "it mounts the claim data", never: true},
		{name: "claim of another class", pods: mounts, objects: ssd, evictor: class("nfs")},
		{name: "claim of a protected class", pods: mounts, objects: ssd, evictor: class("ssd"), want: "it mounts the claim data", never: true},
		{name: "claim that cannot be read", pods: mounts, evictor: class("nfs"),
			want: "it mounts the claim data", never: true, topic: decision.Topic{Kind: cluster.KindClaim, Namespace: "default", Name: "data"}},
		{name: "waived", app: fixture.Pods("web", "a", fixture.Scratch, waiver)},
	})
}

func TestLocalVolumesThatMayBeLost(t *testing.T) {
	app := func(names string) fixture.Objects {
		return fixture.App("web", "a", fixture.Scratch, fixture.Annotated("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes", names))
	}
	run(t, podProtections, decision.CheckProtection, []row{
		{name: "one of a list", app: app("cache, scratch")},
		{name: "a longer name", app: app("scratch-2"), want: "emptyDir volume scratch", never: true},
		{name: "a yes names no volume", app: app("true"), want: "emptyDir volume scratch", never: true},
	})
}
