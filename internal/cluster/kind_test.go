package cluster_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reseat/reseat/internal/cluster"
)

func TestAKindCarriesItsGroupUnlessItIsBuiltIn(t *testing.T) {
	for _, test := range []struct {
		apiVersion, name string
		kind             cluster.Kind
		group            string
	}{
		{"v1", "ReplicationController", cluster.KindReplicationController, ""},
		{"apps/v1", "StatefulSet", cluster.KindStatefulSet, ""},
		{"batch/v1", "Job", cluster.KindJob, ""},
		{"extensions/v1beta1", "ReplicaSet", cluster.KindReplicaSet, ""},
		{"", "Job", cluster.KindJob, ""},
		{"apps.kruise.io/v1beta1", "StatefulSet", "StatefulSet.apps.kruise.io", "apps.kruise.io"},
	} {
		kind := cluster.OwnerKind(test.apiVersion, test.name)
		equal(t, []any{test.kind, test.name, test.group}, []any{kind, kind.Name(), kind.Group()})
	}
}

func TestRefAsTextAndJSON(t *testing.T) {
	for _, test := range []struct {
		ref        cluster.Ref
		text, json string
	}{
		{cluster.Ref{Kind: cluster.KindNode, Name: "a"}, "Node/a", `{"kind":"Node","name":"a"}`},
		{cluster.Ref{Kind: "Job.x.io", Namespace: "n", Name: "a"}, "n/Job/a", `{"group":"x.io","kind":"Job","namespace":"n","name":"a"}`},
	} {
		stored, err := json.Marshal(test.ref)
		var read cluster.Ref
		equal(t, nil, errors.Join(err, json.Unmarshal(stored, &read)))
		equal(t, []any{test.text, test.json, test.ref}, []any{test.ref.String(), string(stored), read})
	}
	var read cluster.Ref
	equal(t, nil, json.Unmarshal([]byte(`{"group":"apps","kind":"Deployment"}`), &read))
	equal(t, cluster.KindDeployment, read.Kind)
	equal(t, true, json.Unmarshal([]byte(`{"kind":1}`), &read) != nil)
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
