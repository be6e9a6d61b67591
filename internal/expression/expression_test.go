package expression_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
	f "github.com/reseat/reseat/internal/fixture"
)

func compile(t testing.TB, kind cluster.Kind, text string) expression.Set {
	t.Helper()
	e, mistakes := expression.Compile(kind, text)
	if e == nil {
		t.Fatalf("%s: %v", text, mistakes)
	}
	return expression.NewSet(e)
}

func expectAnswers(t *testing.T, kind cluster.Kind, object runtime.Object, want map[string]string) {
	t.Helper()
	for text, want := range want {
		answer := expression.Evaluate(compile(t, kind, text), object)[0]
		if got := strings.TrimSpace(fmt.Sprint(answer.Matches, " ", answer.Failure)); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAPodReadsAsItsJSON(t *testing.T) {
	pod := f.Pod("web", "a", f.Label("tier", "web"), f.Scratch, f.Priority(7), func(p *corev1.Pod) {
		p.Status.PodIP = "10.1.2.3"
		p.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "MODE", Value: "old"}}
		p.Spec.Containers[0].LivenessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}}}
	})
	const hundred = "lists.range(100)"
	expectAnswers(t, cluster.KindPod, pod, map[string]string{
		`object.kind == "Pod" && object.metadata.namespace == "default"`:                    "true",
		`object.metadata.labels[?"tier"].orValue("") == "web"`:                              "true",
		`object.metadata.?labels[?"tier"].orValue("") == "web"`:                             "true",
		`object.metadata.?annotations[?"tier"].orValue("") == "web"`:                        "false",
		`object.metadata.annotations["tier"] == "web"`:                                      "false no such key: annotations",
		`object.spec.priority > 5 && object.spec.volumes.exists(v, has(v.emptyDir))`:        "true",
		`object.spec.containers.exists(c, c.env.exists(e, e.value.upperAscii() == "OLD"))`:  "true",
		`object.spec.containers[0].livenessProbe.tcpSocket.port == 80`:                      "true",
		`cidr("10.0.0.0/8").containsIP(object.status.podIP)`:                                "true",
		`object.spec.containers.map(c, c.image).join(",").find("[0-9]+") == "1"`:            "true",
		`object.metadata.labels.exists(key, value, key == "tier" && value == "web")`:        "true",
		`timestamp(object.metadata.creationTimestamp) < timestamp("2027-01-01T00:00:00Z")`:  "true",
		hundred + ".all(a, " + hundred + ".all(b, " + hundred + ".all(c, a + b + c >= 0)))": "false it costs more than the limit of 1000000",
	})
}

func TestANodeReadsAsItsJSON(t *testing.T) {
	expectAnswers(t, cluster.KindNode, f.Node("a"), map[string]string{
		`quantity(object.status.allocatable["memory"]).isLessThan(quantity("17Gi"))`: "true",
		`has(object.spec.taints) || object.spec.?unschedulable.orValue(false)`:       "false",
		`object.spec.unschedulable`: "false no such key: unschedulable",
	})
}

func TestAMistakeIsPointedAt(t *testing.T) {
	for text, want := range map[string]string{
		`object.spec.nodeName == "a"`:                   `undefined field 'nodeName', at column 12 of the expression: .nodeName == "a"`,
		"true &&\n  \"é\" == node.metadata.name":        `undeclared reference to 'node', at line 2, column 10 of the expression: node.metadata.name`,
		`object.status.nodeInfo.kubeletVersion < 33`:    `found no matching overload for '_<_' applied to '(string, int)', at column 39 of the expression: < 33`,
		`object.metadata.name`:                          `must give true or false, but its type is string`,
		`object.metadata.name.matches("(")`:             `invalid matches argument, at column 30 of the expression: "(")`,
		`object.status.conditions.exists(c, c.typ > 1)`: `undefined field 'typ', at column 37 of the expression: .typ > 1)`,
	} {
		if e, mistakes := expression.Compile(cluster.KindNode, text); e != nil || len(mistakes) != 1 || mistakes[0].String() != want {
			t.Errorf("%s:\ngot  %v\nwant %s", text, mistakes, want)
		}
	}
	for _, text := range []string{" ", "(", "a b c", "'", "\x00", strings.Repeat("(", 5000), strings.Repeat("true && ", 20000) + "true"} {
		if e, mistakes := expression.Compile(cluster.KindNode, text); e != nil || len(mistakes) != 1 {
			t.Errorf("%.20q has the mistakes %v", text, mistakes)
		}
	}
}

func BenchmarkEvaluate(b *testing.B) {
	set, pod := compile(b, cluster.KindPod, `object.spec.containers.exists(c, c.image.startsWith("proxy:1.19."))`), f.Pod("web", "a")
	b.ReportAllocs()
	for b.Loop() {
		expression.Evaluate(set, pod)
	}
}
