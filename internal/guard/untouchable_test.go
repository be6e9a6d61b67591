package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestUntouchable(t *testing.T) {
	self := func(namespace string) func(*env) {
		return func(e *env) { e.Self = types.NamespacedName{Namespace: namespace, Name: "web-0"} }
	}
	run(t, untouchable, decision.CheckProtection, []row{
		{name: "plain pod"},
		{name: "static", pods: fixture.Annotated(corev1.MirrorPodAnnotationKey, "hash"), want: "it is a static pod", never: true},
		{name: "Reseat itself", given: self("default"), want: "it is Reseat's own pod", never: true},
		{name: "Reseat's name in another namespace", given: self("kube-system")},
		{name: "evict: false", pods: fixture.Annotated(cluster.AnnotationEvict, "false"), want: `evict: "false"`, never: true},
		{name: "evict: never", pods: fixture.Annotated(cluster.AnnotationEvict, "never"), want: `evict: "never"`, never: true},
		{name: "evict with a slip", pods: fixture.Annotated(cluster.AnnotationEvict, "ture"), want: `evict: "ture", which is not a clear yes`, never: true},
		{name: "evict with no value", pods: fixture.Annotated(cluster.AnnotationEvict, "")},
	})
}
