package workload

import (
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reseat/reseat/internal/cluster"
)

var argoRollout = &Adapter{
	Kind:            "Rollout.argoproj.io",
	Source:          customSource("argoproj.io", "v1alpha1", "Rollout", readRollout),
	RevisionLabel:   "rollouts-pod-template-hash",
	OwnsReplicaSets: true,
	Timing:          AtOnce,
	// In blue/green only one ReplicaSet serves, and a canary's may get any share of the traffic.
	RevisionsApart: true,
	RolloutEnds:    "the rollout is promoted or aborted",
}

func readRollout(in *unstructured.Unstructured, owner *cluster.Owner) {
	stable, _, _ := unstructured.NestedString(in.Object, "status", "stableRS")
	current, _, _ := unstructured.NestedString(in.Object, "status", "currentPodHash")
	aborted, _, _ := unstructured.NestedBool(in.Object, "status", "abort")
	owner.RollingOut = current != stable && !aborted
	owner.MinReady = time.Duration(number(in, 0, "spec", "minReadySeconds")) * time.Second
}
