package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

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
