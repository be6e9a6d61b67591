package dump

import (
	"strings"
	"testing"

	"github.com/reseat/reseat/internal/cluster"
)

func TestDevicesInADump(t *testing.T) {
	const (
		pod = "{kind: Pod, metadata: {name: p}, spec: {nodeName: n1, resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}"
		api = "\n--- {apiVersion: resource.k8s.io/"
		all = api + "v1, kind: ResourceSlice, metadata: {name: s}, spec: {driver: d, nodeName: n1, pool: {name: n1}}}" +
			api + "v1, kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: example.com/gpu}}" +
			api + "v1, kind: ResourceClaimTemplate, metadata: {name: gpu}}" +
			api + "v1, kind: ResourceClaim, metadata: {name: p-gpu, ownerReferences: [{kind: Pod, name: p, controller: true}]}}" +
			api + "v1alpha3, kind: DeviceTaintRule, metadata: {name: ecc}}"
	)
	read := func(text string) *Contents {
		contents, err := Read([]string{"-"}, strings.NewReader(nodeYAML+"--- "+text), nil)
		if err != nil {
			t.Fatal(err)
		}
		return contents
	}
	whole := read(pod + all)
	if c := whole.Cluster; len(whole.Warnings) > 0 || len(c.PoolsFor("n1")) != 1 || !c.DeviceBacked("example.com/gpu") || len(c.OwnClaims(c.Pod("default", "p"))) != 1 ||
		cluster.Find[*cluster.ClaimTemplate](c, cluster.KindClaimTemplate, "default", "gpu") == nil ||
		cluster.Find[*cluster.DeviceTaintRule](c, cluster.KindDeviceTaintRule, "", "ecc") == nil {
		t.Errorf("an object is missing; the warnings are %q", whole.Warnings)
	}
	for name, text := range map[string]string{"left out": pod, "an older API": pod + strings.ReplaceAll(all, "/v1,", "/v1beta1,")} {
		if got := read(text); got.Cluster.Readable(cluster.KindResourceSlice) || len(got.Warnings) != 1 ||
			!strings.HasPrefix(got.Warnings[0], "the dump has no ResourceSlice or DeviceClass or ResourceClaim, so") {
			t.Errorf("%s: the warnings are %q", name, got.Warnings)
		}
	}
	if plain := read(podJSON); len(plain.Warnings) > 0 {
		t.Errorf("without devices, the warnings are %q", plain.Warnings)
	}
}
