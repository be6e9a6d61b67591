package workload

var argoRollout = &Adapter{
	Kind:            "Rollout.argoproj.io",
	RevisionLabel:   "rollouts-pod-template-hash",
	OwnsReplicaSets: true,
	Timing:          AtOnce,
	// Pods do not show whether a Rollout is a canary or blue/green, where only one ReplicaSet serves.
	RevisionsApart: true,
	RolloutEnds:    "its pods are of one revision",
}
