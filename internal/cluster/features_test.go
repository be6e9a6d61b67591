package cluster_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

const restartAll = "RestartAllContainersOnContainerExits"

func declares(features ...string) f.NodeOption {
	return func(n *corev1.Node) { n.Status.DeclaredFeatures = features }
}

func TestAPodRunsOnlyWhereItsFeaturesAreDeclared(t *testing.T) {
	restarts := func(p *corev1.Pod) {
		p.Spec.Containers[0].RestartPolicyRules = []corev1.ContainerRestartRule{{Action: corev1.ContainerRestartRuleActionRestartAllContainers}}
	}
	userNamespace := func(p *corev1.Pod) { p.Spec.HostNetwork, p.Spec.HostUsers = true, new(false) }
	node := cluster.NewNode(f.Node("a", declares("FromTheFuture", restartAll)))
	// The pods differ in nothing else, so they would share a template if features did not count.
	plain, restarting, both := trim.Pod(f.Pod("p", "a")), trim.Pod(f.Pod("p", "a", restarts)), trim.Pod(f.Pod("p", "a", restarts, userNamespace))
	for _, c := range []struct {
		pod  *cluster.Pod
		node *cluster.Node
		want string
	}{
		{plain, cluster.NewNode(f.Node("old")), ""},
		{restarting, cluster.NewNode(f.Node("old")), restartAll},
		{restarting, node, ""},
		{restarting, node.Twin("twin"), ""},
		{both, node, "UserNamespacesHostNetworkSupport"},
	} {
		equal(t, c.want, c.pod.Undeclared(c.node))
		equal(t, c.want == "", c.pod.CouldRun(c.node))
	}
	equal(t, false, plain.RunsLike(restarting.Template))
}

func TestANewlyDeclaredFeatureIsAChange(t *testing.T) {
	c := f.Cluster(f.Objects{f.Node("a")})
	c.TakeChanges()
	c.Apply(trim.Object(f.Node("a", declares("OfNoUseToTheScheduler"))), f.Now())
	equal(t, 0, len(c.TakeChanges()))
	c.Apply(trim.Object(f.Node("a", declares(restartAll))), f.Now())
	equal(t, 1, len(c.TakeChanges()))
	equal(t, true, c.Node("a").ChangedAt.Equal(f.Now()))
}
