package cluster

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/yesno"
)

// annotationScaleDownDisabled keeps Cluster Autoscaler from removing a node.
const annotationScaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// controlPlaneRoles are label and taint keys: kubeadm's, its older one, and Rancher's two.
var controlPlaneRoles = []string{
	"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master", "node-role.kubernetes.io/controlplane", "node-role.kubernetes.io/etcd",
}

// whyKept says why no autoscaler will remove the node, or nothing.
func whyKept(in *corev1.Node) string {
	for _, key := range []string{AnnotationDoNotDisrupt, annotationScaleDownDisabled} {
		// Whoever set the key meant to protect the node, so only a clear no undoes that.
		if value, ok := in.Annotations[key]; ok && !yesno.No(value) {
			return fmt.Sprintf("it is annotated %s: %q", key, value)
		}
	}
	for _, role := range controlPlaneRoles {
		if _, labelled := in.Labels[role]; labelled || slices.ContainsFunc(in.Spec.Taints, func(t corev1.Taint) bool { return t.Key == role }) {
			return "it is a control-plane node (" + role + ")"
		}
	}
	return ""
}
