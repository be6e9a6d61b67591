package release

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// dumpTime is when testdata/cluster.yaml and testdata/ledger-v1.json are read.
const dumpTime = "2026-03-02T12:00:00Z"

const (
	taints        = "RemovePodsViolatingNodeTaints"
	failedPods    = "RemoveFailedPods"
	duplicates    = "RemoveDuplicates"
	consolidation = "HighNodeUtilization"
	// noNodeFit is the DefaultEvictor with nodeFit: false.
	noNodeFit = "DefaultEvictor"
)

// policy enables strategies in the profile "test". top holds further top-level keys.
func policy(top string, strategies ...string) string {
	var configs, deschedule, balance string
	for _, name := range strategies {
		switch name {
		case consolidation:
			configs, balance = configs+"{name: "+name+", args: {thresholds: {cpu: 20}}},", balance+name+","
		case noNodeFit:
			configs += "{name: " + name + ", args: {nodeFit: false}},"
		case duplicates:
			configs, balance = configs+"{name: "+name+"},", balance+name+","
		default:
			configs, deschedule = configs+"{name: "+name+"},", deschedule+name+","
		}
	}
	return fmt.Sprintf(`apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles: [{name: test, pluginConfig: [%s], plugins: {deschedule: {enabled: [%s]}, balance: {enabled: [%s]}}}]
%s
`, configs, deschedule, balance, top)
}

func configMap(name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "reseat", Name: name},
		Data:       data,
	}
}

func policyConfigMap(text string) *corev1.ConfigMap {
	return configMap("reseat-policy", map[string]string{"policy.yaml": text})
}

// lastGoodPolicy is the one that the released ledger holds.
var lastGoodPolicy = policy("# the last good one", taints, failedPods, duplicates)

func releasedLedger(t *testing.T) *corev1.ConfigMap {
	t.Helper()
	return configMap("reseat-ledger", map[string]string{"ledger.json": read(t, "testdata/ledger-v1.json"), "last-good-policy": lastGoodPolicy})
}

func tempFile(t *testing.T, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	must(t, os.WriteFile(path, text, 0o600))
	return path
}

// ask runs plan or explain on testdata/cluster.yaml with these ConfigMaps, and returns the JSON.
func ask(t *testing.T, command string, configMaps ...*corev1.ConfigMap) string {
	t.Helper()
	args := append(strings.Fields(command), "-o", "json", "--at", dumpTime, "-f", "testdata/cluster.yaml")
	for _, object := range configMaps {
		text, err := json.Marshal(object)
		must(t, err)
		args = append(args, "-f", tempFile(t, text))
	}
	return reseat(t, args...)
}

func decode[T any](t *testing.T, text string) T {
	t.Helper()
	var document T
	must(t, json.Unmarshal([]byte(text), &document))
	return document
}
