package cluster_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func TestSelected(t *testing.T) {
	c := f.Cluster(f.Pods("web", "a b", f.Label("tier", "front")), f.Pods("db", "a"), f.Pods("far", "a", f.In("other"), f.Label("tier", "front")))
	for text, want := range map[string]string{
		"": "db-0 web-0 web-1", "tier=front": "web-0 web-1", "app in (web, db)": "db-0 web-0 web-1",
		"app!=web": "db-0", "!tier": "db-0", "app=db,tier=front": "", "app=far": "",
	} {
		selector, err := labels.Parse(text)
		equal(t, nil, err)
		equal(t, text+": "+want, text+": "+names(c.Selected(f.Namespace, selector)))
	}
	equal(t, "", names(c.Selected(f.Namespace, labels.Nothing()))+names(c.Selected("absent", labels.Everything())))
}

func TestATermSelectsInItsNamespacesAndIsFoundFromThere(t *testing.T) {
	matching := func(key, value string) *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
	}
	for name, test := range map[string]struct {
		namespaces []string
		selector   *metav1.LabelSelector
		want       string
	}{
		"its own":            {nil, nil, "near"},
		"listed":             {[]string{"x", "y"}, nil, "x y"},
		"by label":           {nil, matching("team", "t"), "x"},
		"by name, if unread": {nil, matching(corev1.LabelMetadataName, "y"), "y"},
		"all":                {nil, &metav1.LabelSelector{}, "near x y"},
	} {
		t.Run(name, func(t *testing.T) {
			avoider := f.Pod("avoider", "a", f.Avoids("db", "zone"))
			term := &avoider.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
			term.Namespaces, term.NamespaceSelector = test.namespaces, test.selector
			db := f.Label("app", "db")
			c := f.Cluster(f.Objects{avoider, f.Pod("near", "a", db), f.Pod("x", "a", db, f.In("x")), f.Pod("y", "a", db, f.In("y"))})
			c.Apply(&cluster.Namespace{Name: "x", Labels: labels.Set{"team": "t"}}, f.Now())
			avoided := func() string {
				var pods []*cluster.Pod
				for pod := range c.Pods() {
					for range c.TermsSelecting(pod.Template) {
						pods = append(pods, pod)
					}
				}
				return names(slices.Values(pods))
			}
			equal(t, test.want, names(c.SelectedByTerm(&trim.Pod(avoider).Terms[0])))
			equal(t, test.want, avoided())
			equal(t, test.want != "near", c.AffinityCrossesNamespaces())
			c.Apply(deleted(avoider), f.Now())
			equal(t, "", avoided())
		})
	}
}

func TestDefaultSpreadSelectsByControllerAndServices(t *testing.T) {
	c := f.Cluster(f.App("web", "a"), f.Pods("served", "a"), f.Pods("bare", "a"))
	c.Apply(&cluster.Service{Namespace: f.Namespace, Name: "s", Selector: labels.Set{"app": "served"}}, f.Now())
	for pod, want := range map[string]string{"web-0": "owner true, selector ", "served-0": "owner false, selector app=served", "bare-0": ""} {
		var got string
		for _, spread := range c.DefaultSpread(c.Pod(f.Namespace, pod).Template, []cluster.Spread{{TopologyKey: "zone"}}) {
			got += fmt.Sprintf("owner %t, selector %s", spread.Owner != nil, spread.Selector)
		}
		equal(t, want, got)
	}
}
