package workload

var argoRollout = &Adapter{
	Kind:            "Rollout.argoproj.io",
	RevisionLabel:   "rollouts-pod-template-hash",
	OwnsReplicaSets: true,
	Timing:          AtOnce,
}
