package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func readyPod(name, node string) corev1.Pod {
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "web", UID: types.UID(name)},
		Spec:       corev1.PodSpec{NodeName: node},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

func wantVerdict(t *testing.T, r *referee, want string) {
	t.Helper()
	if err := r.verdict(); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("verdict = %v, want %q", err, want)
	}
}

func TestRefereeOnProtectionsAndPace(t *testing.T) {
	for _, test := range []struct {
		prefix    string
		evictions int
		apart     time.Duration
		want      string
	}{
		{"web-", capPerNamespace, 0, ""},
		{"web-", capPerNamespace + 1, 2 * time.Second, "cap is broken"},
		{"web-", 20, capWindow / capPerNamespace, ""},
		{"web-", burst + 2, 0, "over the rate"},
		{protectedPrefix, 1, 0, "protected"},
	} {
		r, at := newReferee(nil), time.Now()
		for i := range test.evictions {
			pod := readyPod(fmt.Sprint(test.prefix, i), fmt.Sprint("node-", i))
			r.record(pod.Name, []corev1.Pod{pod}, at.Add(time.Duration(i)*test.apart), true)
		}
		wantVerdict(t, r, test.want)
	}
}

func TestRefereeOnAvailability(t *testing.T) {
	for name, test := range map[string]struct {
		// The first pod went this long before the second's eviction.
		earlier time.Duration
		evicted bool
		want    string
	}{
		"a loss that Reseat may not have seen": {viewLag / 2, false, ""},
		"a loss that it must have seen":        {2 * viewLag, false, "2 must stay"},
		"its own eviction":                     {0, true, "2 must stay"},
	} {
		t.Run(name, func(t *testing.T) {
			r, pods := newReferee(nil), []corev1.Pod{readyPod("a", "1"), readyPod("b", "2"), readyPod("c", "3")}
			r.setFloor("web", 2)
			for i := range pods {
				r.note(&pods[i], true, time.Now())
			}
			at := time.Now().Add(time.Minute)
			if test.evicted {
				r.record("a", pods, at, true)
			}
			r.note(&pods[0], false, at.Add(-test.earlier))
			r.record("b", pods[1:], at, true)
			wantVerdict(t, r, test.want)
		})
	}
}

func TestDoNotDisruptProtectsAPodUntilItFails(t *testing.T) {
	for phase, want := range map[corev1.PodPhase]string{corev1.PodRunning: "protected", corev1.PodFailed: ""} {
		r, pod := newReferee(nil), readyPod(protectedPrefix+"0", "node")
		pod.Annotations, pod.Status.Phase = map[string]string{doNotDisrupt: "true"}, phase
		r.record(pod.Name, []corev1.Pod{pod}, time.Now(), true)
		wantVerdict(t, r, want)
	}
}
