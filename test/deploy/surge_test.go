package deploy_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	batchv1 "k8s.io/api/batch/v1"
)

const patchPods = "* /pods patch"

func TestOnlyPermissionsSurgeGrantsThePatchAndConfinesIt(t *testing.T) {
	defaults := render(t, "").withoutPodMoves()
	if slices.Contains(defaults.permissions(t), patchPods) || strings.Contains(string(defaults), "ValidatingAdmissionPolicy") || strings.Contains(string(defaults), "helm.sh/hook") {
		t.Error("the defaults have a part of surge")
	}
	m := render(t, "{permissions: {surge: true}, cleanupOnUninstall: false, serviceAccount: {name: mover}}").withoutPodMoves()
	if diff := cmp.Diff([]string{patchPods}, without(m.permissions(t), defaults.permissions(t))); diff != "" {
		t.Errorf("added permissions (-want +got):\n%s", diff)
	}
	policy := only[admissionv1.ValidatingAdmissionPolicy](t, m, "ValidatingAdmissionPolicy")
	if got, want := policy.Spec.MatchConditions[0].Expression, `request.userInfo.username == "system:serviceaccount:reseat:mover"`; got != want {
		t.Errorf("the policy binds %s, want %s", got, want)
	}
	if binding := only[admissionv1.ValidatingAdmissionPolicyBinding](t, m, "ValidatingAdmissionPolicyBinding"); binding.Spec.PolicyName != policy.Name {
		t.Errorf("the binding names %s, and the policy is %s", binding.Spec.PolicyName, policy.Name)
	}
	if _, err := template(t, "deschedulerPolicy: {moves: {surge: Always}}"); err == nil || !strings.Contains(err.Error(), "permissions.surge") {
		t.Errorf("a policy that surges without the permission gave %v", err)
	}
}

func TestTheSurgeComponentMatchesTheChart(t *testing.T) {
	dir := filepath.Dir(writeFile(t, "kustomization.yaml", "namePrefix: my-\nresources: [deploy/base]\ncomponents: [deploy/components/surge]\n"))
	must(t, os.CopyFS(filepath.Join(dir, "deploy"), os.DirFS("../../deploy")))
	component := kustomize(t, dir).withoutPodMoves()
	if !slices.Contains(component.permissions(t), patchPods) {
		t.Error("the component does not grant the patch")
	}
	got := only[admissionv1.ValidatingAdmissionPolicy](t, component, "ValidatingAdmissionPolicy")
	if binding := only[admissionv1.ValidatingAdmissionPolicyBinding](t, component, "ValidatingAdmissionPolicyBinding"); binding.Spec.PolicyName != got.Name {
		t.Errorf("the binding names %s, and the policy is %s", binding.Spec.PolicyName, got.Name)
	}
	want := only[admissionv1.ValidatingAdmissionPolicy](t, render(t, "{permissions: {surge: true}, cleanupOnUninstall: false, podMoves: false}"), "ValidatingAdmissionPolicy")
	want.Spec.MatchConditions = got.Spec.MatchConditions
	if diff := cmp.Diff(want.Spec, got.Spec); diff != "" {
		t.Errorf("admission policy (-chart +component):\n%s", diff)
	}
}

func TestTheCleanupHookMayUndoOnlyWhatReseatMayDo(t *testing.T) {
	for values, want := range map[string][]string{
		"permissions: {surge: true}": {patchPods, patchPods},
		"deschedulerPolicy: {profiles: [{plugins: {balance: {enabled: [HighNodeUtilization]}}}]}": {patchNodes, patchNodes},
	} {
		m := render(t, values)
		if diff := cmp.Diff(want, without(m.permissions(t), render(t, "").permissions(t))); diff != "" {
			t.Errorf("%s: added permissions, of the controller and the hook (-want +got):\n%s", values, diff)
		}
		job := only[batchv1.Job](t, m, "Job")
		if job.Annotations["helm.sh/hook"] != "post-delete" || job.Spec.Template.Spec.Containers[0].Image != m.pod(t).Spec.Containers[0].Image {
			t.Errorf("%s: the Job is %v", values, job)
		}
	}
}
