package workload_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/workload"
)

func TestIdentify(t *testing.T) {
	hash := labels.Set{"pod-template-hash": "v1"}
	for name, test := range map[string]struct {
		controller, want cluster.Ref
		labels           labels.Set
		revision         string
	}{
		"a Deployment's ReplicaSet": {controller: ref("ReplicaSet", "my-web-v1"), labels: hash, want: ref("Deployment", "my-web"), revision: "v1"},
		"no label":                  {controller: ref("ReplicaSet", "web-v1"), want: ref("ReplicaSet", "web-v1")},
		"the name lacks the hash":   {controller: ref("ReplicaSet", "webv1"), labels: hash, want: ref("ReplicaSet", "webv1"), revision: "v1"},
		"no ReplicaSet":             {controller: ref("Job", "web-v1"), labels: hash, want: ref("Job", "web-v1"), revision: "v1"},
		"another group's":           {controller: ref("ReplicaSet.example.com", "web-v1"), labels: hash, want: ref("ReplicaSet.example.com", "web-v1"), revision: "v1"},
		"a label of a kind without ReplicaSets": {
			controller: ref("ReplicaSet", "web-v2"), labels: labels.Set{"controller-revision-hash": "v2"}, want: ref("ReplicaSet", "web-v2"), revision: "v2",
		},
		"the first label counts": {
			controller: ref("CloneSet", "web"), labels: labels.Set{"pod-template-hash": "v1", "controller-revision-hash": "v2"}, want: ref("CloneSet", "web"), revision: "v1",
		},
	} {
		if got, revision := workload.Identify(test.controller, test.labels); got != test.want || revision != test.revision {
			t.Errorf("%s: got %#v at %q, want %#v at %q", name, got, revision, test.want, test.revision)
		}
	}
}

func TestFor(t *testing.T) {
	type traits struct {
		identity workload.Identity
		timing   workload.Timing
		read     bool
	}
	for kind, want := range map[cluster.Kind]traits{
		"StatefulSet":                {identity: workload.ByName, timing: workload.WhenGone, read: true},
		"StatefulSet.apps.kruise.io": {identity: workload.ByName, timing: workload.WhenGone},
		"CloneSet.apps.kruise.io":    {identity: workload.Interchangeable, timing: workload.UnknownTiming},
	} {
		a := workload.For(kind)
		if got := (traits{identity: a.Identity, timing: a.Timing, read: a.Source != nil}); got != want || a.Kind != kind {
			t.Errorf("For(%s) = %s %+v, want %+v", kind, a.Kind, got, want)
		}
	}
}

func TestEachSourceReadsItsOwnKind(t *testing.T) {
	readable := workload.Readable()
	if len(readable) == 0 {
		t.Fatal("no kind is readable")
	}
	for _, a := range readable {
		example := a.Source.Example.DeepCopyObject()
		example.GetObjectKind().SetGroupVersionKind(a.Source.Resource.GroupVersion().WithKind(a.Kind.Name()))
		owner := workload.ReadOwner(example)
		if owner == nil || owner.Workload.Kind != a.Kind || a.Source.Resource.Resource != strings.ToLower(a.Kind.Name())+"s" {
			t.Errorf("%s: reads %+v from %s", a.Kind, owner, a.Source.Resource)
		}
	}
	if got := workload.ReadOwner(fixture.Node("a")); got != nil {
		t.Errorf("a node was read as %+v", got)
	}
}
