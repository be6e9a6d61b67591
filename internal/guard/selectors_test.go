package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestSelectors(t *testing.T) {
	const pods, namespaces = "{labelSelector: {matchLabels: {tier: front}}}", "{namespaceLabelSelector: {matchLabels: {team: shop}}}"
	team := func(name string) fixture.Objects {
		return fixture.Objects{&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default", Labels: map[string]string{"team": name}}}}
	}
	namespace := decision.Topic{Kind: cluster.KindNamespace, Name: "default"}
	run(t, selectors, decision.CheckProtection, []row{
		{name: "no selectors"},
		{name: "the pod matches", evictor: pods, pods: fixture.Label("tier", "front")},
		{name: "the pod does not, despite the annotation", evictor: pods, pods: waiver, want: `labelSelector "tier=front"`, never: true},
		{name: "the namespace matches", evictor: namespaces, objects: team("shop")},
		{name: "the namespace does not", evictor: namespaces, objects: team("bank"), want: `namespace default does not match "team=shop"`, never: true, topic: namespace},
		{name: "the namespace cannot be read", evictor: namespaces, want: "namespace default cannot be read", never: true, topic: namespace},
	})
}
