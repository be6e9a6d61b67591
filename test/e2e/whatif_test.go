package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// No two workloads compete for room at one priority, where the real outcome is a race.
func TestAWhatIfAgreesWithARealLossOfAZone(t *testing.T) {
	s := begin(t, fragile)
	for _, name := range []string{"a1", "a2", "b1", "c1"} {
		s.AddNodes(cluster.Node{Name: name, Labels: map[string]string{corev1.LabelTopologyZone: name[:1]}})
	}
	lostFor := func(seconds *int64) fixture.PodOption {
		return fixture.Tolerating(corev1.Toleration{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: seconds})
	}
	soon := lostFor(new(int64(1)))
	urgent, err := s.Client.SchedulingV1().PriorityClasses().Create(s.Ctx, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{GenerateName: "urgent-"}, Value: 100}, metav1.CreateOptions{})
	s.Must(err)
	small := fixture.CPU("10m")
	s.Place("web", layout{"a1": 2, "b1": 1}, soon, small)
	s.Place("spread", layout{"a1": 1, "a2": 1, "b1": 2, "c1": 2}, soon, small, fixture.Spread(corev1.LabelTopologyZone, corev1.DoNotSchedule))
	s.Place("apart", layout{"a1": 1, "a2": 1, "b1": 1}, soon, small, fixture.Avoids("apart", corev1.LabelHostname))
	s.Place("pinned", layout{"a2": 1}, soon, small, fixture.Requires(corev1.LabelTopologyZone, "a"))
	s.Place("patient", layout{"a2": 1}, lostFor(nil), small)
	s.Place("memory", layout{"a1": 1, "a2": 1, "b1": 1}, soon, fixture.Requests("10m", "10Gi"))
	s.Place("batch", layout{"b1": 1, "c1": 1}, soon, fixture.CPU("3"))
	s.Place("api", layout{"a1": 1}, soon, fixture.CPU("3"), func(p *corev1.Pod) { p.Spec.PriorityClassName = urgent.Name })
	s.Must(s.Create(s.Ctx, scenario.StatefulSet("db", 1, soon, small, fixture.Requires(corev1.LabelTopologyZone, "a"))))
	s.AwaitReady("db", 1)

	cmd := exec.CommandContext(s.Ctx, scenario.Binary(), "plan", "--fail", corev1.LabelTopologyZone+"=a", "-o", "json", "--kubeconfig", s.Kubeconfig,
		"--policy-config-file", "/dev/stdin")
	cmd.Env, cmd.Stderr, cmd.Stdin = s.Environ(), t.Output(), strings.NewReader("{apiVersion: descheduler/v1alpha2, profiles: []}")
	out, err := cmd.Output()
	s.Must(err)
	var plan report.Plan
	s.Must(json.Unmarshal(out, &plan))
	predicted := map[string]int{}
	for _, u := range plan.WhatIf.Unschedulable {
		predicted[path.Base(u.Workload)+" Pending"]++
	}
	for _, c := range plan.WhatIf.NotReplaced {
		predicted[path.Base(c.Workload)+" missing"]++
	}
	if want := map[string]int{"spread Pending": 2, "apart Pending": 1, "pinned Pending": 1, "memory Pending": 1, "batch Pending": 1, "patient missing": 1, "db missing": 1}; !maps.Equal(predicted, want) {
		t.Errorf("the what-if has %v, want %v", predicted, want)
	}

	s.Must(s.StopKubelet("a1"))
	s.Must(s.StopKubelet("a2"))
	replicas := map[string]int{"web": 3, "spread": 6, "apart": 3, "pinned": 1, "patient": 1, "memory": 3, "batch": 2, "api": 1, "db": 1}
	s.Until(func() error {
		pods, err := s.Client.CoreV1().Pods(scenario.Namespace).List(s.Ctx, metav1.ListOptions{LabelSelector: scenario.AppLabel + "!=agent"})
		if err != nil {
			return err
		}
		seen := map[string]int{}
		for app, n := range replicas {
			seen[app+" missing"] = n
		}
		for _, pod := range pods.Items {
			app := pod.Labels[scenario.AppLabel]
			if pod.Status.Phase == corev1.PodPending && scenario.IsUnschedulable(&pod) {
				seen[app+" Pending"]++
			} else if !scenario.IsReady(&pod) || pod.DeletionTimestamp != nil {
				continue
			}
			seen[app+" missing"]--
		}
		if maps.DeleteFunc(seen, func(_ string, n int) bool { return n == 0 }); !maps.Equal(seen, predicted) {
			return fmt.Errorf("the cluster has %v, and the what-if %v", seen, predicted)
		}
		return nil
	})
}
