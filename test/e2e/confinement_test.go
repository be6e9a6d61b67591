package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/evict"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/scenario"
)

func TestSurgePermissionIsConfined(t *testing.T) {
	s := beginLone(t, surging)
	name := scenario.Bare(s.old)
	uid := func(kind, name string) string { return s.kubectl("get", kind, name, "-o", "jsonpath={.metadata.uid}") }
	setUID, deploymentUID := uid("replicaset", "solo-6d4b9"), uid("deployment", solo)
	owner := func(kind, name, uid string) string {
		return fmt.Sprintf(`"ownerReferences":[{"apiVersion":"apps/v1","kind":%q,"name":%q,"uid":%q,"controller":true}]`, kind, name, uid)
	}
	record := func(uid string) string {
		return fmt.Sprintf(`"annotations":{"reseat/move":%q}`, fmt.Sprintf(`{"replicaSetUID":%q,"replicaSet":"solo-6d4b9"}`, uid))
	}
	const (
		detached = `"labels":{"pod-template-hash":null,"reseat/detached":"6d4b9"}`
		attached = `"labels":{"pod-template-hash":"6d4b9","reseat/detached":null},"annotations":{"reseat/move":null}`
	)
	metadata := func(parts ...string) string { return `{"metadata":{` + strings.Join(parts, ",") + `}}` }
	patch := func(body string, options metav1.PatchOptions) error {
		_, err := s.Installation.Access.Client.CoreV1().Pods(scenario.Namespace).Patch(s.Ctx, name, types.MergePatchType, []byte(body), options)
		return err
	}
	refused := func(body string) error {
		if err := patch(body, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}); err == nil || !strings.Contains(err.Error(), "denied request: Reseat may") {
			return errors.Join(errors.New("the admission policy did not refuse "+body), err)
		}
		return nil
	}
	wantRefused := func(bodies ...string) {
		t.Helper()
		for _, body := range bodies {
			if err := refused(body); err != nil {
				t.Error(err)
			}
		}
	}
	s.Until(func() error { return refused(metadata(`"labels":{"tier":"db"}`)) }) // a new policy takes a moment

	tolerations := s.kubectl("get", "pod", name, "-o", "jsonpath={.spec.tolerations}")
	containers := s.kubectl("get", "pod", name, "-o", "jsonpath={.spec.containers}")
	wantRefused(
		`{"spec":{"containers":`+strings.Replace(containers, "app:1", "other:1", 1)+`}}`,
		`{"spec":{"tolerations":`+strings.Replace(tolerations, "[", `[{"operator":"Exists"},`, 1)+`}}`,
		metadata(`"labels":{"app":null}`),
		metadata(`"labels":{"pod-template-hash":"other"}`),
		metadata(`"annotations":{"example.com/note":"x"}`),
		metadata(`"finalizers":["example.com/keep"]`),
		metadata(`"ownerReferences":null`),
		metadata(owner("ReplicaSet", "solo-6d4b9", "stale")),
		metadata(detached),
		metadata(detached, record(setUID), owner("Deployment", "foreign", deploymentUID)),
		metadata(detached, record(setUID), owner("StatefulSet", solo, deploymentUID)),
		metadata(detached, record("stale"), owner("Deployment", solo, deploymentUID)),
	)
	s.Must(patch(metadata(detached, record(setUID), owner("Deployment", solo, deploymentUID)), metav1.PatchOptions{}))
	wantRefused(
		metadata(record("stale")),
		metadata(owner("Deployment", solo, "stale")),
		metadata(attached, owner("ReplicaSet", "solo-6d4b9", "stale")),
		metadata(attached, owner("ReplicaSet", "foreign", setUID)),
	)
	s.Must(patch(metadata(attached, owner("ReplicaSet", "solo-6d4b9", setUID)), metav1.PatchOptions{}))
	s.kubectl("label", "pods", "-l", "app=agent", "tier=system") // it binds nobody else
}

func TestSteeringPermissionsAreConfined(t *testing.T) {
	s := beginSteered(t)
	client := s.Installation.Access.Client
	gated := func(p *corev1.Pod) {
		p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/queue"}, {Name: "reseat/steer"}}
	}
	s.Must(s.Create(s.Ctx, fixture.Pod("gated", "", gated), fixture.Pod("plain", "", fixture.Scheduler("absent"))))
	dryRun := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
	patch := func(name, body string, subresources ...string) error {
		_, err := client.CoreV1().Pods(scenario.Namespace).Patch(s.Ctx, name, types.MergePatchType, []byte(body), dryRun, subresources...)
		return err
	}
	configure := func(edit func(*registrationv1.MutatingWebhook)) error {
		configurations := client.AdmissionregistrationV1().MutatingWebhookConfigurations()
		configuration, err := configurations.Get(s.Ctx, scenario.WebhookConfiguration, metav1.GetOptions{})
		s.Must(err)
		edit(&configuration.Webhooks[0])
		_, err = configurations.Update(s.Ctx, configuration, metav1.UpdateOptions{DryRun: dryRun.DryRun})
		return err
	}
	for name, write := range map[string]func() error{
		"another's gate":       func() error { return patch("gated", `{"spec":{"schedulingGates":null}}`) },
		"a gated pod's node":   func() error { return patch("gated", `{"spec":{"nodeSelector":{"pool":"a"}}}`) },
		"the rest of a status": func() error { return patch("gated", `{"status":{"phase":"Failed"}}`, "status") },
		"a label, by status":   func() error { return patch("gated", `{"metadata":{"labels":{"tier":"db"}}}`, "status") },
		"an ungated pod":       func() error { return patch("plain", `{"status":{"nominatedNodeName":"a"}}`, "status") },
		"a foreign leader":     func() error { return patch("plain", `{"metadata":{"labels":{"reseat/leader":"true"}}}`) },
		"the webhook's URL": func() error {
			return configure(func(w *registrationv1.MutatingWebhook) { w.ClientConfig.URL = new("https://127.0.0.1:1") })
		},
		"its rules": func() error {
			return configure(func(w *registrationv1.MutatingWebhook) { w.Rules[0].Resources = []string{"secrets"} })
		},
		"its conditions": func() error { return configure(func(w *registrationv1.MutatingWebhook) { w.MatchConditions = nil }) },
		"its failurePolicy": func() error {
			return configure(func(w *registrationv1.MutatingWebhook) { w.FailurePolicy = new(registrationv1.Fail) })
		},
	} {
		s.Until(func() error { // a new policy takes a moment
			if err := write(); err == nil || !strings.Contains(err.Error(), "denied request: Reseat may") {
				return errors.Join(errors.New("the admission policy did not refuse "+name), err)
			}
			return nil
		})
	}
	s.Must(patch("gated", `{"status":{"nominatedNodeName":"a"}}`, "status"))
	s.Must(patch("gated", `{"spec":{"schedulingGates":[{"name":"example.com/queue"}]}}`))
}

// The Service cannot reach a process on loopback, so this checks only which pod it selects.
func TestSteeringLabelsTheLeadersPodAlone(t *testing.T) {
	s := beginSteered(t)
	s.InstallWith(scenario.Surge, scenario.Steer) // an earlier test's end has removed the Service
	pod := func(name string) types.NamespacedName {
		s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: reseat, labels: {app.kubernetes.io/name: reseat}}, spec: {
  serviceAccountName: reseat, securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: reseat, image: reseat, ports: [{name: webhook, containerPort: 10250}], securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]}}`, name))
		return types.NamespacedName{Namespace: scenario.ReseatNamespace, Name: name}
	}
	selector := strings.NewReplacer(`"`, "", ":", "=", "{", "", "}", "").Replace(s.kubectl("-n", "reseat", "get", "service", "reseat-webhook", "-o", "jsonpath={.spec.selector}"))
	first, second := pod("first"), pod("second")
	for _, step := range []struct {
		self  types.NamespacedName
		leads bool
		want  string
	}{{first, true, "first"}, {second, true, "second"}, {first, false, "second"}, {second, false, ""}} {
		s.Must(evict.LabelLeaderPod(s.Ctx, s.Installation.Access.Client, step.self, step.leads))
		if got := s.kubectl("-n", "reseat", "get", "pods", "-l", selector, "-o", "jsonpath={.items[*].metadata.name}"); got != step.want {
			t.Errorf("after %+v the Service selects %q", step, got)
		}
	}
}
