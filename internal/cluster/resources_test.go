package cluster

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func TestAHugeRequestStaysHuge(t *testing.T) {
	huge := resource.MustParse("1e30")
	got := newResources(corev1.ResourceList{corev1.ResourceCPU: huge, corev1.ResourceMemory: huge, "example.com/gpu": huge, corev1.ResourcePods: resource.MustParse("3")})
	if got.CPU != MaxAmount/1000*1000 || got.Memory != MaxAmount || got.Get("example.com/gpu") != MaxAmount || got.Pods != 3 {
		t.Errorf("got %+v", got)
	}
}
