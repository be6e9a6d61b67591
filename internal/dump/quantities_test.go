package dump

import (
	"fmt"
	"strings"
	"testing"
)

// badDump is a text, and what its refusal must say.
type badDump struct{ text, want string }

func podRequesting(name, resource, quantity string) string {
	return fmt.Sprintf(`{"kind":"Pod","metadata":{"name":%q},"spec":{"nodeName":"n1","containers":[{},{"resources":{"requests":{%q:%s}}}]}}`, name, resource, quantity)
}

func badQuantities() []badDump {
	const requests = `Pod "p": spec.containers[1].resources.requests.`
	var heavy strings.Builder
	for i := range 33 {
		heavy.WriteString(podRequesting(fmt.Sprint("p", i), "memory", `"64Pi"`))
	}
	return []badDump{
		{podRequesting("p", "cpu", `"1e-999999999"`), requests + "cpu: the quantity 1e-999999999 has an exponent of more than 2 digits"},
		{podRequesting("p", "cpu", `1E+999999999`), "the quantity 1E+999999999 has an exponent"},
		{podRequesting("p", "cpu", `" 1e-999999999\u0020"`), "is not a quantity"},
		{podRequesting("p", "cpu", `"`+strings.Repeat("9", 1_000_000)+`"`), requests + `cpu: the quantity "99999999999999999999"... has 1000000 characters`},
		{podRequesting("p", "cpu", `"-5"`), requests + "cpu: the quantity -5 is negative"},
		{podRequesting("p", "memory", `1e30`), requests + "memory: the quantity 1e30 is above 8Ei"},
		{podRequesting("p", "memory", `"65Pi"`), "the quantity 65Pi is above the limit of 64Pi"},
		{podRequesting("p", "cpu", `"1P"`), "the quantity 1P is above the limit of 64Pi millicores"},
		{podRequesting("p", "memory", `"2GB"`), requests + `memory: "2GB" is not a quantity`},
		{heavy.String(), `Pod "p32": spec.containers[1].resources.requests.memory: with this 64Pi, the total over the dump is above the limit of 2Ei`},
		{"kind: Pod\nmetadata: {name: p}\nspec:\n  overhead:\n    cpu: 1e-999999999\n", "line 5: the number 1e-999999999 is so small that it would be read as 0"},
		{nodeYAML + "---\nkind: Pod\nspec: {overhead: {cpu: 0." + strings.Repeat("0", 400) + "1}}", "line 7: the number 0.000"},
	}
}

func wantRefusals(t *testing.T, dumps []badDump) {
	t.Helper()
	for _, bad := range dumps {
		if _, err := readDump(bad.text); err == nil || !strings.Contains(err.Error(), bad.want) || len(err.Error()) > 500 {
			t.Errorf("%.80q: got %.600v, want %q", bad.text, err, bad.want)
		}
	}
}

func TestBadQuantitiesAreRefused(t *testing.T) { wantRefusals(t, badQuantities()) }

func TestEveryQuantityIsChecked(t *testing.T) {
	for _, c := range []struct{ kind, body, path string }{
		{"Pod", `"spec":{"initContainers":[{"resources":{"limits":{"cpu":Q}}}]}`, "spec.initContainers[0].resources.limits.cpu"},
		{"Pod", `"spec":{"ephemeralContainers":[{"resources":{"limits":{"cpu":Q}}}]}`, "spec.ephemeralContainers[0].resources.limits.cpu"},
		{"Pod", `"spec":{"overhead":{"cpu":"1"},"overh\u0065ad":{"cpu":Q}}`, "spec.overhead.cpu"},
		{"Pod", `"spec":{"volumes":[{"name":"\"]}","emptyDir":{"sizeLimit":Q}}]}`, "spec.volumes[0].emptyDir.sizeLimit"},
		{"Pod", `"status":{"containerStatuses":[null,{"allocatedResources":{"cpu":Q}}]}`, "status.containerStatuses[1].allocatedResources.cpu"},
		{"Node", `"status":{"capacity":3,"allocatable":{"pods":Q}}`, "status.allocatable.pods"},
		{"Deployment", `"spec":{"template":{"spec":{"resources":{"requests":{"cpu":Q}}}}}`, "spec.template.spec.resources.requests.cpu"},
		{"PersistentVolume", `"spec":{"capacity":{"storage":Q}}`, "spec.capacity.storage"},
		{"NodeMetrics", `"usage":{"cpu":Q}`, "usage.cpu"},
		{"PodMetrics", `"containers":[{"usage":{"memory":Q}}]`, "containers[0].usage.memory"},
		{"ResourceSlice", `"spec":{"devices":[{"capacity":{"memory":{"value":Q}}}]}`, "spec.devices[0].capacity.memory.value"},
	} {
		for _, quantity := range []string{`"1e-999999999"`, "-5", `"1e30"`} {
			text := fmt.Sprintf(`{"kind":%q,%s,"metadata":{"name":"x"}}`, c.kind, strings.Replace(c.body, "Q", quantity, 1))
			wantRefusals(t, []badDump{{text, fmt.Sprintf(`%s "x": %s: the quantity`, c.kind, c.path)}})
		}
	}
}

func TestLargeAndOddQuantitiesAreRead(t *testing.T) {
	got, err := readDump(nodeJSON + podRequesting("large", "memory", `"64Pi"`) + podRequesting("small", "cpu", `1e-003`) + podRequesting("none", "cpu", "null") +
		`{"kind":"PersistentVolume","metadata":{"name":"nfs","labels":{"requests":"-5"}},"spec":{"capacity":{"storage":"8Ei"}}}` +
		"\n---\nkind: ConfigMap\nmetadata: {name: c}\ndata: {quoted: '1e-999', text: about 1e-999 }")
	if err != nil {
		t.Fatal(err)
	}
	if held := got.Cluster.Node("n1").Held; held.Memory != 64<<50 || held.CPU != 1 {
		t.Errorf("the node holds %+v", held)
	}
}
