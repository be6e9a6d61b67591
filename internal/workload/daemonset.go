package workload

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/reseat/reseat/internal/cluster"
)

var daemonSet = &Adapter{
	Kind:           cluster.KindDaemonSet,
	RevisionLabel:  appsv1.ControllerRevisionHashLabelKey,
	Identity:       ByNode,
	Timing:         WhenGone,
	NoReplicaCount: true,
}
