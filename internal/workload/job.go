package workload

import "github.com/reseat/reseat/internal/cluster"

var job = &Adapter{
	Kind:           cluster.KindJob,
	Timing:         AtOnce,
	RunsOnce:       true,
	NoReplicaCount: true,
}
