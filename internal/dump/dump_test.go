package dump

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
)

const (
	nodeJSON = `{"apiVersion":"v1","kind":"Node","metadata":{"name":"n1"}}`
	podJSON  = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p","namespace":"ns"},"spec":{"nodeName":"n1"}}`
	nodeYAML = "apiVersion: v1\nkind: Node\nmetadata:\n  name: n1\n"
	podYAML  = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\n  namespace: ns\nspec:\n  nodeName: n1\n"
	listJSON = `{"apiVersion":"v1","items":[` + podJSON + `,` + nodeJSON + `],"kind":"List"}`
)

func sequenceYAML(items ...string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("- " + strings.ReplaceAll(strings.TrimSpace(item), "\n", "\n  ") + "\n")
	}
	return list.String()
}

func listYAML(items ...string) string {
	return "apiVersion: v1\nitems:\n" + sequenceYAML(items...) + "kind: List\n"
}

// dumpForms all hold node n1 and its pod ns/p.
func dumpForms() map[string]string {
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	crlf := strings.ReplaceAll(listYAML(nodeYAML, podYAML), "\n", "\r\n")
	return map[string]string{
		"JSON list":           listJSON,
		"JSON stream":         nodeJSON + "\n" + podJSON + "\n",
		"JSON array":          "[" + nodeJSON + "," + podJSON + "]",
		"JSON, then YAML":     nodeJSON + "\n---\n" + podYAML,
		"nested list":         `{"kind":"List","items":[` + listJSON + `]}`,
		"typed, kind first":   `{"kind":"NodeList","apiVersion":"v1","items":[{"metadata":{"name":"n1"}}]}` + podJSON,
		"typed, kind last":    "apiVersion: v1\nitems:\n- metadata: {name: n1}\nkind: NodeList\n---\n" + podYAML,
		"YAML list":           listYAML(nodeYAML, podYAML),
		"YAML items alone":    "# saved\n" + sequenceYAML(nodeYAML, podYAML),
		"YAML documents":      "%YAML 1.1\n---\n# empty\n---\n" + nodeYAML + "...\n--- # a pod\n" + podYAML + "---",
		"YAML appended":       listYAML(nodeYAML) + listYAML(podYAML),
		"YAML flow":           "{kind: Node, metadata: {name: n1}}\n--- " + podJSON,
		"JSON items alone":    `{"items":[` + podJSON + `,` + nodeJSON + `]}`,
		"array of lists":      "[" + listJSON + "]",
		"empty lists":         "kind: List\nitems: []\n---\nkind: List\nitems:\n---\n" + listJSON,
		"CRLF":                crlf,
		"UTF-8 BOM":           "\uFEFF" + listJSON,
		"joined, with BOMs":   "\uFEFF" + listYAML(nodeYAML) + "\uFEFF" + listYAML(podYAML),
		"UTF-16 LE":           utf16(unicode.LittleEndian, crlf),
		"UTF-16 BE":           utf16(unicode.BigEndian, listJSON),
		"kinds of no use":     listYAML(nodeYAML, podYAML, "kind: Secret", "apiVersion: longhorn.io/v1beta2\nkind: Node\nspec: 3"),
		"separator in a text": listYAML(nodeYAML+"  annotations:\n    a: |\n      ---\n      kind: x", podYAML),
	}
}

func readDump(text string) (*Contents, error) {
	return Read([]string{"-"}, strings.NewReader(text), nil)
}

func TestDumpForms(t *testing.T) {
	for name, text := range dumpForms() {
		t.Run(name, func(t *testing.T) {
			got, err := readDump(text)
			if err != nil {
				t.Fatal(err)
			}
			if got.Cluster.Node("n1") == nil || got.Cluster.Pod("ns", "p") == nil || len(got.Warnings) > 0 {
				t.Errorf("the node or the pod is missing; warnings %q", got.Warnings)
			}
		})
	}
}

func manyPods(n int) []string {
	pods := make([]string, n)
	for i := range pods {
		pods[i] = strings.Replace(podYAML, "name: p", fmt.Sprint("name: p", i), 1)
	}
	return pods
}

func TestDumpErrorsSayWhere(t *testing.T) {
	long := listYAML(manyPods(3000)...)
	for _, c := range []struct{ text, want string }{
		{"", "no nodes; make one with: kubectl get nodes,pods"},
		{podYAML, "no nodes"},
		{"NAME READY\nweb 1/1\n", "standard input: document 1: not a Kubernetes object"},
		{"---\n" + nodeYAML + "---\nmetadata: {name: x}\n", "document 2: it has no kind"},
		{listYAML(nodeYAML, "metadata: {name: x}"), "document 1: item 2: it has no kind"},
		{listYAML(nodeYAML, "kind: Pod"), "item 2: the Pod has no metadata.name"},
		{listYAML(nodeYAML, "kind: Pod\nmetadata: {name: p}\nspec: {priority: high}"), `item 2: Pod "p": json: cannot unmarshal string`},
		{listYAML("3"), "item 1: not a Kubernetes object"},
		{`{"items": 3}`, "items is not a list"},
		{nodeJSON + listJSON[:60], "document 2: the text ends in the middle"},
		{nodeYAML + "---\nkind: Pod\n\tspec: 1\n", "document 2: yaml: line 7:"},
		{strings.Replace(long, "name: p2999", "name: a: b", 1), fmt.Sprintf("yaml: line %d:", 2+2999*7+4)},
		{strings.Replace(sequenceYAML(manyPods(3000)...), "name: p2999", "name: a: b", 1), fmt.Sprintf("yaml: line %d:", 2999*7+4)},
	} {
		if _, err := readDump(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q: got %v, want %q", c.text, err, c.want)
		}
	}
}

func TestLongListsAreStreamed(t *testing.T) {
	const pods = 6000
	for name, text := range map[string]string{
		"YAML":                listYAML(manyPods(pods)...),
		"YAML with a comment": strings.Replace(listYAML(manyPods(pods)...), "items:", "items: # pods", 1),
		"YAML items alone":    "---\n" + sequenceYAML(manyPods(pods)...),
		"JSON":                `{"items":[` + strings.Repeat(podJSON+",", pods-1) + podJSON + `],"kind":"List"}`,
	} {
		source, seen, unreadAtFirst := strings.NewReader(text), 0, 0
		err := readDocuments(source, func(metav1.TypeMeta, []byte) error {
			if seen++; seen == 1 {
				unreadAtFirst = source.Len()
			}
			return nil
		})
		if err != nil || seen != pods || unreadAtFirst < len(text)/2 {
			t.Errorf("%s: %d items, the first with %d of %d bytes unread; error %v", name, seen, unreadAtFirst, len(text), err)
		}
	}
}

func TestAnchorsReachAcrossALongList(t *testing.T) {
	items := append([]string{nodeYAML, "kind: Pod\nmetadata: {name: first}\nspec: &spec\n  nodeName: n1"}, manyPods(3000)...)
	got, err := readDump(listYAML(append(items, "kind: Pod\nmetadata: {name: last}\nspec: *spec")...))
	if err != nil {
		t.Fatal(err)
	}
	if last := got.Cluster.Pod("default", "last"); last == nil || last.NodeName != "n1" {
		t.Errorf("the last pod is %+v", last)
	}
}

func TestDumpOfSeveralFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "rest.yaml")
	err := os.WriteFile(path, []byte(listYAML(
		"kind: Namespace\nmetadata: {name: ns}",
		"kind: ConfigMap\nmetadata: {name: policy}\ndata: {policy.yaml: text}",
		"kind: Pod\nmetadata: {name: db}\nspec: {nodeName: n2, volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]}",
		"apiVersion: metrics.k8s.io/v1beta1\nkind: NodeMetrics\nmetadata: {name: n1}\nusage: {cpu: 250m, memory: 1Ki}",
		"apiVersion: metrics.k8s.io/v1beta1\nkind: PodMetrics\nmetadata: {name: p, namespace: ns}\ncontainers: [{usage: {cpu: 1}}, {usage: {cpu: 2m}}]",
	)), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	objects := 0
	got, err := Read([]string{"-", path}, strings.NewReader(listJSON), func(n int) { objects = n })
	if err != nil {
		t.Fatal(err)
	}
	if objects != 7 || len(got.ConfigMaps) != 1 || got.ConfigMaps[0].Data["policy.yaml"] != "text" {
		t.Errorf("%d objects, ConfigMaps %v", objects, got.ConfigMaps)
	}
	for kind, want := range map[cluster.Kind]bool{
		cluster.KindNamespace: true, cluster.KindBudget: true, cluster.KindClaim: false, cluster.KindVolume: false, cluster.KindPriorityClass: false,
	} {
		if got.Cluster.Readable(kind) != want {
			t.Errorf("%s: readable is not %v", kind, want)
		}
	}
	usage := cluster.Find[*cluster.Usage](got.Cluster, cluster.KindUsage, "", string(cluster.MetricsAPI))
	if usage == nil || usage.Nodes["n1"].CPU != 250 || usage.Pods[cluster.PodKeyOf("ns", "p")].CPU != 1002 {
		t.Errorf("usage: %+v", usage)
	}
	want := []string{
		"the dump lacks persistentvolumeclaims or persistentvolumes, so pods with persistent volumes are not moved",
		`the dump lacks the nodes of 1 of its pods, such as "n2"`,
	}
	if diff := cmp.Diff(want, got.Warnings); diff != "" {
		t.Error(diff)
	}
	if _, err := Read([]string{path + ".absent"}, nil, nil); err == nil || !strings.Contains(err.Error(), "rest.yaml.absent") {
		t.Errorf("got %v, want the file's name", err)
	}
}

func podCount(model *cluster.Cluster) int { return len(slices.Collect(model.Pods())) }

func FuzzDump(f *testing.F) {
	for _, text := range dumpForms() {
		f.Add([]byte(text))
	}
	for _, bad := range slices.Concat(badQuantities(), badDumps()) {
		if len(bad.text) < 1<<16 {
			f.Add([]byte(bad.text))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		got, err := Read([]string{"-"}, io.LimitReader(bytes.NewReader(text), 1<<16), nil)
		if (got == nil) == (err == nil) {
			t.Fatalf("contents %v with error %v", got, err)
		}
		if got != nil && podCount(got.Cluster.Clone()) != podCount(got.Cluster) {
			t.Error("the model does not hold together")
		}
	})
}
