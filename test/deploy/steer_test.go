package deploy_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/steer"
)

func TestTheChartTheComponentAndTheProgramHaveOneWebhook(t *testing.T) {
	dir := filepath.Dir(writeFile(t, "kustomization.yaml", "resources: [deploy/base]\ncomponents: [deploy/components/steer]\n"))
	must(t, os.CopyFS(filepath.Join(dir, "deploy"), os.DirFS("../../deploy")))
	const configurations = "* admissionregistration.k8s.io/mutatingwebhookconfigurations/reseat "
	var validations [][]admissionv1.Validation
	for name, install := range map[string][2]manifests{
		"chart":     {render(t, ""), render(t, "{permissions: {steer: true, surge: true}, cleanupOnUninstall: false}")},
		"component": {kustomize(t, baseDir), kustomize(t, dir)},
	} {
		m := install[1]
		wantPermissions := []string{patchPods, "* /pods/status patch", configurations + "get", configurations + "update", configurations + "watch"}
		if diff := cmp.Diff(wantPermissions, without(m.permissions(t), install[0].permissions(t))); diff != "" {
			t.Errorf("%s: added permissions (-want +got):\n%s", name, diff)
		}
		service := only[corev1.Service](t, m, "Service")
		want := steer.Webhooks(admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: "reseat", Name: service.Name}}, "reseat")
		if diff := cmp.Diff(want, only[admissionv1.MutatingWebhookConfiguration](t, m, "MutatingWebhookConfiguration").Webhooks); diff != "" {
			t.Errorf("%s: webhooks (-want +got):\n%s", name, diff)
		}
		container := m.pod(t).Spec.Containers[0]
		listens := corev1.ContainerPort{Name: service.Spec.Ports[0].TargetPort.StrVal, ContainerPort: 10250}
		if !slices.Contains(container.Args, "--webhook-port=10250") || !slices.Contains(container.Ports, listens) {
			t.Errorf("%s: the container has the args %v and the ports %v", name, container.Args, container.Ports)
		}
		policies := all[admissionv1.ValidatingAdmissionPolicy](t, m.withoutPodMoves(), "ValidatingAdmissionPolicy")
		validations = append(validations, slices.Concat(policies[0].Spec.Validations, policies[1].Spec.Validations))
	}
	if diff := cmp.Diff(validations[0], validations[1]); diff != "" {
		t.Errorf("the admission policies differ:\n%s", diff)
	}
}

func TestSteeringNeedsItsOwnPermission(t *testing.T) {
	for values, want := range map[string]string{
		"{deschedulerPolicy: {moves: {steer: true}}, permissions: {surge: true}}":   "permissions.steer",
		"{deschedulerPolicy: {moves: {surge: Always}}, permissions: {steer: true}}": "permissions.surge",
		"deschedulerPolicy: {profiles: [{name: a, moves: {steer: true}}]}":          "profiles[0].moves.steer",
		"deschedulerPolicy: {profiles: [{name: a, moves: {surge: Always}}]}":        "profiles[0].moves.surge",
		"{permissions: {steer: true}, hostNetwork: true}":                           "webhookPort",
	} {
		if _, err := template(t, values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", values, err, want)
		}
	}
	if m := string(render(t, "permissions: {surge: true}")); strings.Contains(m, "MutatingWebhookConfiguration") {
		t.Error("permissions.surge installs a webhook")
	}
	if m := string(render(t, "permissions: {steer: true}")); !strings.Contains(m, "!variables.detaches") {
		t.Error("permissions.steer alone allows a pod to be detached")
	}
}
