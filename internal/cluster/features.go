package cluster

import (
	"math/bits"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/nodedeclaredfeatures/features/restartallcontainers"
	"k8s.io/component-helpers/nodedeclaredfeatures/features/usernamespaceshostnetwork"
	ndf "k8s.io/component-helpers/nodedeclaredfeatures/types"
)

// Features is a set of the features that a kubelet declares in status.declaredFeatures.
type Features uint8

// scheduledFeatures are those that a new pod can need, by their bit in Features. The alpha VolumeBindMountOptions is
// left out, since volume mounts are cut from listed pods.
var scheduledFeatures = [...]ndf.Feature{restartallcontainers.Feature, usernamespaceshostnetwork.Feature}

func featuresWhere(holds func(ndf.Feature) bool) (set Features) {
	for i, feature := range scheduledFeatures {
		if holds(feature) {
			set |= 1 << i
		}
	}
	return set
}

func declaredFeatures(in *corev1.Node) Features {
	return featuresWhere(func(feature ndf.Feature) bool { return slices.Contains(in.Status.DeclaredFeatures, feature.Name()) })
}

func neededFeatures(in *corev1.Pod) Features {
	pod := &ndf.PodInfo{Spec: &in.Spec}
	return featuresWhere(func(feature ndf.Feature) bool { return feature.InferForScheduling(pod) })
}

func (t *Template) needed() Features { return Features(t.Marks >> featureMarks) }

func (t *Template) undeclared(node *Node) Features { return t.needed() &^ node.Features }

// Undeclared names the first feature that the pod needs and the node does not declare. It is empty if there is none.
func (t *Template) Undeclared(node *Node) string {
	if missing := t.undeclared(node); missing != 0 {
		return scheduledFeatures[bits.TrailingZeros8(uint8(missing))].Name()
	}
	return ""
}

// Admits reports whether the node would take the pod if it were empty: by the pod's rules, and by the kubelet's features.
func (t *Template) Admits(node *Node) bool {
	return t.undeclared(node) == 0 && t.Rules.Admits(node)
}
