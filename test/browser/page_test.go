package browser

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"github.com/reseat/reseat/test/scenario"
)

const (
	example = "../../deploy/examples/dump/cluster.yaml"
	mailer  = "shop/mailer-5c8f6-t7v2d"
	search  = "shop/search-0"
)

func pod(name string) string { return fmt.Sprintf("[data-pod=%q]", name) }

func on(node string) string { return fmt.Sprintf(".node:has([data-node=%q]) .pod", node) }

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func save(t *testing.T, args ...string) (address string) {
	t.Helper()
	cmd := exec.Command(scenario.Binary(), append([]string{"plan", "-o", "html"}, args...)...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + t.TempDir()}, t.Output()
	html, err := cmd.Output()
	must(t, err)
	return "file://" + write(t, "plan.html", string(html))
}

func TestTheMapShowsThePlan(t *testing.T) {
	address, _ := serve(t, "-f", example)
	b := open(t, address)
	b.lines("worker-1>worker-4 reseat", "worker-1>worker-4 reseat", "worker-2>worker-4 reseat")
	b.has(".zone:nth-child(2) [data-node]", "data-node", "worker-4")
	b.has(on("worker-2")+".held", "data-pod", search, "shop/cache-6b9d7-q4j6s", "shop/payments-84c5b-d9f3k")
	b.has(on("worker-4"), "data-pod")

	// search-0 requests 3 of its node's 8 CPUs, and 20 of its 32 GiB.
	const area = `s => { const size = e => e.offsetWidth * e.offsetHeight, tile = document.querySelector(s); return [(size(tile) / size(tile.parentNode)).toFixed(1)] }`
	b.await("its share of the CPU", func(got []string) bool { return got[0] == "0.4" }, area, pod(search))
	b.click(`[href*="size=memory"]`)
	b.await("its share of the memory", func(got []string) bool { return got[0] == "0.6" }, area, pod(search))

	b.click(`[href*="when=after"]`)
	b.has(on("worker-4"), "data-pod", mailer, "shop/web-7d4b9-2hq7n", "shop/web-7d4b9-8zc4t")
	b.fill("#search", "shop mailer")
	b.has(".map .pod:not(.dim)", "data-pod", mailer)
	b.lines("worker-2>worker-4 reseat")
	b.click("#theme")
	b.has("html", "data-theme", "dark")

	again := open(t, b.address())
	again.has(on("worker-4")+":not(.dim)", "data-pod", mailer)
	again.has("html", "data-theme", "dark")
}

func TestAClickExplains(t *testing.T) {
	served, _ := serve(t, "-f", example)
	for _, address := range []string{served, save(t, "-f", example)} {
		b := open(t, address)
		b.click(pod(search))
		b.says("#panel", "shop/search-0 is held.", "worker-3: lacks memory (needs 20Gi, free 12Gi)")
		b.click(`[data-node="worker-4"]`)
		b.says("#panel", "Node worker-4 is Ready", "the replacement of "+mailer)
		b.click(`#tabs [href*="view=held"]`)
		b.says("#view", "Held by the pdb check", "Held by the placement check", "Held by the protection check")
		b.click(`#view [href*="payments"]`)
		b.says("#panel", "PodDisruptionBudget payments allows no disruption")
	}
}

func TestTheKeyboardIsEnough(t *testing.T) {
	address, _ := serve(t, "-f", example)
	b := open(t, address)
	b.press(input.Slash)
	b.has(":focus", "id", "search")
	b.press(input.Tab, input.Tab, input.Tab, input.Tab, input.Tab, input.Tab, input.Tab) // two switches, a pool and a zone
	b.has(":focus", "data-node", "worker-1")
	b.press(input.ArrowDown, input.ArrowRight, input.Enter)
	b.says("#panel:focus-within", "shop/search-0 is held.")
	b.press(input.Escape)
	b.has(":focus", "data-pod", search)
	b.has("#panel:not([hidden])", "id")
}

func TestAWhatIf(t *testing.T) {
	address, _ := serve(t, "-f", example)
	b := open(t, address)
	b.click("#fail-zone")
	b.says("#answer", "3 pods do not fit.", "3 pods of shop/Deployment/web", "would exceed maxSkew 1")
	b.has(".node[data-state=down] [data-node]", "data-node", "worker-1", "worker-2", "worker-3")
	b.says(".pool h2", "CPU 43% → 73%") // of the node that is left
	b.click(`[href*="when=before"]`)
	b.click(pod(search))
	b.says("#panel", "it stops, and Kubernetes does not replace it")

	b.click("#answer .chip")
	b.says("#answer", "!do not fit")
	b.fill("#node", "worker-3")
	b.click("#drain")
	b.says("#answer", "1 pod blocks the drain. No pod is left Pending.")
	b.fill("#count", "2")
	b.click("#add")
	b.has(".node[data-state=new] [data-node]", "data-node", "worker-3-new-1", "worker-3-new-2")
	b.has(".routes .route.kubernetes", "class", "route kubernetes")

	b.fill("#node", "pool=none")
	b.click("#fail")
	b.says("#alerts", `"pool=none" matches no node`)
	b.click("#answer .chip:last-child")
	b.says("#alerts", "!matches")
	b.says("#answer", "1 pod blocks the drain. No pod is left Pending.")
}

func TestASavedFileNeedsNothingElse(t *testing.T) {
	address := save(t, "-f", example, "--drain", "worker-2")
	b := open(t, address)
	b.says("#answer", "Drain worker-2", "1 pod blocks the drain.")
	b.click(pod("shop/payments-84c5b-d9f3k"))
	b.says("#panel", "it blocks the drain: PodDisruptionBudget payments")
	b.says("#whatif", "!Fail zone")
	b.mu.Lock()
	defer b.mu.Unlock()
	if requests := slices.DeleteFunc(b.requests, func(url string) bool { return url == "data:," }); !slices.Equal(requests, []string{address}) {
		t.Errorf("it asked for %q", requests)
	}
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `</script><img src=x onerror="alert(1)"><b id=injected>{{script}}`
	quoted := func(prefix string) string {
		text, err := json.Marshal(prefix + markup)
		must(t, err)
		return string(text)
	}
	dump := write(t, "dump.yaml", fmt.Sprintf(`
{apiVersion: v1, kind: Node, metadata: {name: %[1]s, labels: {pool: %[2]s, topology.kubernetes.io/zone: %[3]s}},
 spec: {taints: [{key: k, value: %[4]s, effect: NoSchedule}]}, status: {allocatable: {cpu: 1, memory: 1Gi, pods: 9}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: %[5]s, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[6]s, uid: u, controller: true}]},
 spec: {nodeName: %[1]s, containers: [{name: c, resources: {requests: {cpu: 1}}}]}, status: {phase: Running}}
`, quoted("node"), quoted("pool"), quoted("zone"), quoted("taint\x1b[31m"), quoted("pod\u202e"), quoted("owner")))
	args := []string{"-f", dump, "--policy-config-file", "../../deploy/base/policy.yaml"}
	served, _ := serve(t, args...)
	for _, address := range []string{served, save(t, args...)} {
		b := open(t, address)
		b.says(".map", "Pool pool"+markup, "Zone zone"+markup, "node"+markup)
		b.click(".map .pod")
		b.says("#panel", `Pod default/pod\u202e`+markup, `taint\x1b[31m`+markup, "owner"+markup)
		b.click(`#tabs [href*="view=held"]`)
		b.says("#view", `taint\u001b[31m`+markup)
		b.has("img, #injected", "id")
	}
}

func TestALargeClusterIsGrouped(t *testing.T) {
	var dump strings.Builder
	for i := range 400 {
		fmt.Fprintf(&dump, `---
{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {topology.kubernetes.io/zone: z%d}}, status: {allocatable: {cpu: 4, memory: 4Gi, pods: 9}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: app%[1]d-x, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: app%[1]d, uid: u%[1]d, controller: true}]},
 spec: {nodeName: n%[1]d, containers: [{name: c, resources: {requests: {cpu: 1}}}]}, status: {phase: Running}}
`, i, min(1, i/350))
	}
	address, _ := serve(t, "-f", write(t, "dump.yaml", dump.String()))
	b := open(t, address+"#drain=topology.kubernetes.io/zone=z0")
	b.says(".zone h3", "350 nodes · 25% → 0% · 150 out, 0 in")
	b.has(".map .pod", "data-pod")
	b.fill("#search", "app399")
	b.has(".map .pod", "data-pod", "default/app399-x")
}
