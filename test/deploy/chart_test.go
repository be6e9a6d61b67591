package deploy_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
)

const migratedValues = "testdata/migrated-values.yaml"

func template(t *testing.T, values string) (string, error) {
	t.Helper()
	// A Helm that was built with go install would assume Kubernetes 1.20.
	return offline(t, "helm", "template", "reseat", chartDir, "--namespace=reseat", "--kube-version=1.34.0", "--values", writeFile(t, "values.yaml", values))
}

func render(t *testing.T, values string) manifests {
	t.Helper()
	text, err := template(t, values)
	must(t, err)
	return manifests(text)
}

func TestChartPassesLint(t *testing.T) {
	for _, values := range []string{chartDir + "/values.yaml", migratedValues} {
		if _, err := offline(t, "helm", "lint", "--strict", chartDir, "--values", values); err != nil {
			t.Errorf("with %s: %v", values, err)
		}
	}
}

func TestChartRefusesOnlyAServerThatIsTooOld(t *testing.T) {
	for version, accepted := range map[string]bool{
		"v1.21.14": false, "v1.22.0-gke.1": true, "v1.31.2-eks-abc": true, "v1.33.1+k3s1": true, "v1.40.0": true,
	} {
		_, err := offline(t, "helm", "template", "reseat", chartDir, "--kube-version="+version)
		if accepted != (err == nil) || (err != nil && !strings.Contains(err.Error(), "requires kubeVersion")) {
			t.Errorf("on %s: got %v, want accepted to be %v", version, err, accepted)
		}
	}
}

func TestChartDefaultsMatchTheBase(t *testing.T) {
	base, chart := kustomize(t, baseDir), render(t, "")
	if diff := cmp.Diff(base.policy(t), chart.policy(t)); diff != "" {
		t.Errorf("policy (-base +chart):\n%s", diff)
	}
	if diff := cmp.Diff(without(base.permissions(t), readMetrics), chart.permissions(t)); diff != "" {
		t.Errorf("permissions (-base +chart):\n%s", diff)
	}
	container := func(m manifests) corev1.Container {
		c := m.pod(t).Spec.Containers[0]
		c.SecurityContext = nil // the base sets the user on the pod
		return c
	}
	if diff := cmp.Diff(container(base), container(chart)); diff != "" {
		t.Errorf("container (-base +chart):\n%s", diff)
	}
}

func TestPermissionsFollowThePolicy(t *testing.T) {
	defaults := render(t, "").permissions(t)
	for name, test := range map[string]struct {
		policy string
		want   []string
	}{
		"consolidation":                 {`{profiles: [{name: a}, {plugins: {balance: {enabled: [HighNodeUtilization]}}}]}`, []string{patchNodes}},
		"room for Pending pods":         {`{profiles: [{plugins: {balance: {enabled: [MakeRoomForPendingPods]}}}]}`, []string{patchNodes}},
		"consolidation only configured": {`{profiles: [{pluginConfig: [{name: HighNodeUtilization}], plugins: {balance: {enabled: [RemoveDuplicates]}}}]}`, nil},
		"v1alpha1 consolidation":        {`{strategies: {HighNodeUtilization: {enabled: true}}}`, []string{patchNodes}},
		"v1alpha1 consolidation off":    {`{strategies: {HighNodeUtilization: {enabled: false}}}`, nil},
		"metrics provider":              {`{metricsProviders: [{source: KubernetesMetrics}]}`, readMetrics},
		"metrics collector":             {`{metricsCollector: {enabled: true}}`, readMetrics},
		"Prometheus with no token":      {`{metricsProviders: [{source: Prometheus, prometheus: {url: "http://prometheus"}}]}`, nil},
		"Prometheus with a token": {
			`{metricsProviders: [{source: Prometheus, prometheus: {authToken: {secretReference: {namespace: monitoring, name: token}}}}]}`,
			[]string{"monitoring /secrets/token get", "monitoring /secrets/token list", "monitoring /secrets/token watch"},
		},
		"supplied by the user": {`null`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			added := slices.Compact(without(render(t, "deschedulerPolicy: "+test.policy).permissions(t), defaults))
			if diff := cmp.Diff(test.want, added); diff != "" {
				t.Errorf("added permissions (-want +got):\n%s", diff)
			}
		})
	}
}

func TestPolicyChangeLeavesThePodAlone(t *testing.T) {
	before, after := render(t, ""), render(t, "deschedulerPolicy: {maxNoOfPodsToEvictTotal: 3}")
	if diff := cmp.Diff(before.pod(t), after.pod(t)); diff != "" {
		t.Errorf("pod template (-before +after):\n%s", diff)
	}
	want := before.policy(t)
	want["maxNoOfPodsToEvictTotal"] = 3.0
	if diff := cmp.Diff(want, after.policy(t)); diff != "" {
		t.Errorf("policy (-want +got):\n%s", diff)
	}
}

func TestOneSafetyKeyKeepsTheOthersOfTheShippedPolicy(t *testing.T) {
	for given, want := range map[string]string{
		"{mode: DryRun}":        "{mode: DryRun, allowDowntime: false}",
		"{allowDowntime: true}": "{allowDowntime: true}",
	} {
		got := render(t, "deschedulerPolicy: {safety: "+given+"}").policy(t)["safety"]
		if diff := cmp.Diff(any(parseYAML(t, want)), got); diff != "" {
			t.Errorf("safety for %s (-want +got):\n%s", given, diff)
		}
	}
}

func TestWholePolicyTakesNothingFromTheDefault(t *testing.T) {
	for values, want := range map[string]string{
		`{profiles: [{name: "{{ .Release.Name }}"}]}`:       `{apiVersion: descheduler/v1alpha2, kind: DeschedulerPolicy, profiles: [{name: reseat}]}`,
		`{strategies: {RemoveDuplicates: {enabled: true}}}`: `{apiVersion: descheduler/v1alpha1, kind: DeschedulerPolicy, strategies: {RemoveDuplicates: {enabled: true}}}`,
	} {
		if diff := cmp.Diff(parseYAML(t, want), render(t, "deschedulerPolicy: "+values).policy(t)); diff != "" {
			t.Errorf("policy for %s (-want +got):\n%s", values, diff)
		}
	}
	if made := all[corev1.ConfigMap](t, render(t, "deschedulerPolicy: null"), "ConfigMap"); len(made) > 0 {
		t.Errorf("a null policy made %v", made)
	}
}

func TestMigratedValues(t *testing.T) {
	values, err := os.ReadFile(migratedValues)
	must(t, err)
	m := render(t, string(values))

	container := m.pod(t).Spec.Containers[0]
	wantArgs := []string{
		"--configmap=reseat/reseat-policy",
		"--descheduling-interval=5m",
		"--leader-elect",
		"--leader-elect-resource-namespace=kube-system",
		"--leader-elect-resource-name=descheduler",
		"--leader-elect-lease-duration=15s",
		"--leader-elect-renew-deadline=10s",
		"--leader-elect-retry-period=2s",
		"--client-connection-burst=1000000",
		"--dry-run",
		"--v=3",
	}
	if diff := cmp.Diff(wantArgs, container.Args); diff != "" {
		t.Errorf("args (-want +got):\n%s", diff)
	}
	if !slices.Contains(container.Env, corev1.EnvVar{Name: "GOMEMLIMIT", Value: "800MiB"}) {
		t.Errorf("GOMEMLIMIT does not follow a limit of 1Gi: %v", container.Env)
	}
	if permission := "kube-system coordination.k8s.io/leases/descheduler update"; !slices.Contains(m.permissions(t), permission) {
		t.Errorf("the permission %q is missing", permission)
	}
	if spec := only[policyv1.PodDisruptionBudget](t, m, "PodDisruptionBudget").Spec; spec.MinAvailable.IntValue() != 1 || spec.MaxUnavailable != nil {
		t.Errorf("the PDB is %v, want only minAvailable 1", spec)
	}
	port := only[corev1.Service](t, m, "Service").Spec.Ports[0]
	if port.TargetPort.StrVal != container.Ports[0].Name {
		t.Errorf("the Service targets port %s, which the container lacks", port.TargetPort.StrVal)
	}
	endpoint := only[map[string]any](t, m, "ServiceMonitor")["spec"].(map[string]any)["endpoints"].([]any)[0]
	wantEndpoint := parseYAML(t, `{port: `+port.Name+`, scheme: https, interval: 30s, honorLabels: true, tlsConfig: {insecureSkipVerify: true}}`)
	if diff := cmp.Diff(any(wantEndpoint), endpoint); diff != "" {
		t.Errorf("the ServiceMonitor's endpoint (-want +got):\n%s", diff)
	}
}

func TestChartRefusesWithAReason(t *testing.T) {
	for values, want := range map[string]string{
		`{kind: CronJob}`:                                            "Set kind: Deployment",
		`{schedule: "0 3 * * *"}`:                                    "safety.windows",
		`{replicas: 2, leaderElection: {enabled: false}}`:            "needs leaderElection.enabled",
		`{image: {repository: example.com/descheduler/descheduler}}`: "make image",
		`{deschedulingInterval: 0s}`:                                 "exit after one pass",
		`{cmdOptions: {leader-elect: true}}`:                         "Use leaderElection",
		`{deschedulerPolicyAPIVersion: descheduler/v1alpha1}`:        "needs deschedulerPolicy.strategies",
		`{replica: 2}`: "replica",
		`{deschedulerPolicy: {metricsProviders: [{source: Prometheus, prometheus: {authToken: {secretReference: {name: token}}}}]}}`: "both a namespace and a name",
	} {
		if _, err := template(t, values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", values, err, want)
		}
	}
}
