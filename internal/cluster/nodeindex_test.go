package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func TestANodesStatesKeepTheirDatesUntilTheyChange(t *testing.T) {
	c, ready := cluster.New(), f.Condition(corev1.ConditionTrue)
	for minute, step := range []struct {
		node *corev1.Node
		// The minutes of ConditionSince, AvailableSince and ChangedAt; 0 also stands for never.
		want []int
	}{
		{f.Node("a", f.Condition(corev1.ConditionFalse)), []int{0, 0, 0}},
		{f.Node("a", ready), []int{1, 1, 0}},
		{f.Node("a", ready, f.Zone("x")), []int{1, 1, 2}},
		{f.Node("a", ready, f.Zone("x"), f.Cordoned), []int{1, 1, 2}},
		{f.Node("a", ready, f.Zone("x")), []int{1, 4, 2}},
	} {
		c.Apply(trim.Object(step.node), f.Now().Add(time.Duration(minute)*time.Minute))
		node := c.Node("a")
		equal(t, step.want, []int{node.ConditionSince.Minute(), node.AvailableSince.Minute(), node.ChangedAt.Minute()})
	}
}

func TestNodeIndexesFollowChanges(t *testing.T) {
	image := func(n *corev1.Node) { n.Status.Images = []corev1.ContainerImage{{Names: []string{"app"}}} }
	down := f.Condition(corev1.ConditionFalse)
	c := f.Cluster(f.Objects{f.Node("c", f.Zone("y"), image), f.Node("a", f.Zone("x"), image), f.Pod("p", "b")})
	for _, step := range []struct {
		update cluster.Update
		want   string
	}{
		{nil, "x=a y=c; image on 2; 0 of 2 down"},
		{trim.Object(f.Node("b", f.Zone("x"), down)), "x=a,b y=c; image on 2; 1 of 3 down"},
		{deleted(f.Pod("p", "b")), "x=a,b y=c; image on 2; 0 of 2 down"},
		{trim.Object(f.Node("a", f.Zone("y"))), "y=a,c x=b; image on 1; 0 of 2 down"},
		{deleted(f.Node("c")), "y=a x=b; image on 0; 0 of 1 down"},
	} {
		c.Apply(step.update, f.Now())
		var domains []string
		for _, domain := range c.Domains(corev1.LabelTopologyZone) {
			var names []string
			for _, node := range domain.Nodes {
				names = append(names, node.Name)
			}
			domains = append(domains, domain.Value+"="+strings.Join(names, ","))
		}
		notReady, inService := c.Outage()
		equal(t, step.want, fmt.Sprintf("%s; image on %d; %d of %d down", strings.Join(domains, " "), c.NodesWithImage("app"), notReady, inService))
	}
}

func deleted(object runtime.Object) cluster.Update {
	return cluster.Deleted{Object: trim.Object(object).Ref()}
}
