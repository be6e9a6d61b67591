package guard

import (
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

const (
	whenNeeded = "moves: {surge: WhenNeeded}"
	always     = "moves: {surge: Always}"
)

func webWith(replicas int32, edit func(*appsv1.Deployment)) fixture.Objects {
	deployment := fixture.Deployment("web", replicas)
	edit(deployment)
	return fixture.Objects{deployment}
}

func surgeAnnotation(value string) func(*appsv1.Deployment) {
	return func(d *appsv1.Deployment) { d.Annotations = map[string]string{cluster.AnnotationSurge: value} }
}

func maxSurge(value intstr.IntOrString) func(*appsv1.Deployment) {
	return func(d *appsv1.Deployment) {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: &value}
	}
}

func budgetWith(healthy int32, edit func(*policyv1.PodDisruptionBudgetSpec)) fixture.Objects {
	pdb := fixture.Budget("web", "web", healthy, 1)
	edit(&pdb.Spec)
	return fixture.Objects{pdb}
}

func TestSurge(t *testing.T) {
	surging := func(e *env) { e.Cluster.SetSurging(e.pod("web-1"), true) }
	surgeOnly := func(e *env) { e.proposal.SurgeOnly = true }
	run(t, surge, decision.CheckSurge, []row{
		{name: "the first", policy: always},
		{name: "maxSurge is used up", policy: always, given: surging, want: "has 1 extra pod already, and its maxSurge is 1", topic: decision.Topic(web)},
		{name: "maxSurge has room", policy: always, given: surging, objects: webWith(3, maxSurge(intstr.FromString("50%")))},
		{name: "an eviction needs none", policy: whenNeeded, given: surging},
		{name: "a scale-down", policy: always, objects: fixture.Objects{fixture.Deployment("web", 2)}, want: "scaling down from 3 replicas to 2"},
		{name: "a rollout", policy: always, kind: decision.Removal, want: "is rolling out",
			objects: webWith(3, func(d *appsv1.Deployment) { d.Status.Replicas, d.Status.UpdatedReplicas = 3, 1 })},
		{name: "a quota", policy: always, want: "cannot create pods: exceeded quota", objects: webWith(3, func(d *appsv1.Deployment) {
			d.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Message: "exceeded quota"}}
		})},
		{name: "only by surge", policy: whenNeeded, given: surgeOnly},
		{name: "only by surge, which is off", given: surgeOnly, want: "it cannot surge: moves.surge is Never"},
	})
}

func TestWhichPodsSurge(t *testing.T) {
	lone := fixture.App("web", "a")
	loneWith := func(options ...fixture.PodOption) fixture.Objects { return fixture.App("web", "a", options...) }
	noUnavailable := func(spec *policyv1.PodDisruptionBudgetSpec) { spec.MaxUnavailable = new(intstr.FromInt32(0)) }
	allAvailable := func(spec *policyv1.PodDisruptionBudgetSpec) { spec.MinAvailable = new(intstr.FromString("100%")) }
	shared := fixture.Volume("data", "")
	shared[1].(*corev1.PersistentVolumeClaim).Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	service := func(selector map[string]string) fixture.Objects {
		return fixture.Objects{&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: fixture.Namespace, Name: "web"}, Spec: corev1.ServiceSpec{Selector: selector}}}
	}
	disk := func(p *corev1.Pod) {
		p.Spec.Volumes = []corev1.Volume{{Name: "disk", VolumeSource: corev1.VolumeSource{ISCSI: &corev1.ISCSIVolumeSource{}}}}
	}
	tainted := fixture.Nodes("a", fixture.Tainted("broken"))

	// Each row's want is "surge", "evict", or a phrase of why it does not surge or is held.
	for _, r := range []row{
		{name: "off by default", app: lone, want: "evict"},
		{name: "a lone replica", policy: whenNeeded, app: lone, want: "surge"},
		{name: "one of three", policy: whenNeeded, want: "evict"},
		{name: "one of three, always", policy: always, want: "surge"},
		{name: "the last available of two", policy: whenNeeded, app: fixture.App("web", "a b"), objects: fixture.Objects{replica("web-1", "b", unready)}, want: "surge"},
		{name: "a budget that needs all", policy: whenNeeded, objects: fixture.Objects{fixture.Budget("web", "web", 3, 3)}, want: "surge"},
		{name: "a budget that will open", policy: whenNeeded, objects: fixture.Objects{fixture.Budget("web", "web", 2, 2), replica("web-2", "b", unready)}, want: "allows no disruption"},
		{name: "a budget whose status trails", policy: whenNeeded, objects: fixture.Objects{fixture.Budget("web", "web", 2, 2)}, want: "allows no disruption"},
		{name: "a budget that one more pod would not open", policy: whenNeeded, app: lone, objects: fixture.Objects{fixture.Budget("web", "web", 1, 2)}, want: "allows no disruption"},
		{name: "a closed budget names the key", app: lone, objects: fixture.Objects{fixture.Budget("web", "web", 1, 1)}, want: "it needs every replica, so it will never allow one; with moves.surge"},
		{name: "so does allowDowntime", policy: "safety: {allowDowntime: false}", app: lone, want: "allowDowntime is false; with moves.surge"},
		{name: "maxUnavailable 0", policy: always, app: lone, objects: budgetWith(1, noUnavailable), want: "has maxUnavailable: 0, so Reseat leaves the pod alone"},
		{name: "minAvailable 100%", policy: always, app: lone, objects: budgetWith(1, allAvailable), want: "has minAvailable: 100%"},
		{name: "the same, annotated", policy: whenNeeded, app: lone, objects: append(budgetWith(1, noUnavailable), webWith(1, surgeAnnotation("true"))...), want: "surge"},
		{name: "annotated true", policy: whenNeeded, objects: webWith(3, surgeAnnotation("true")), want: "surge"},
		{name: "annotated true under Never", objects: webWith(3, surgeAnnotation("true")), want: "evict"},
		{name: "annotated false", policy: always, objects: webWith(3, surgeAnnotation("false")), want: `annotated reseat/surge: "false"`},
		{name: "annotated with a slip", policy: always, objects: webWith(3, surgeAnnotation("flase")), want: `annotated reseat/surge: "flase"`},
		{name: "the pod annotated false", policy: always, pods: fixture.Annotated(cluster.AnnotationSurge, "no"), want: `it is annotated reseat/surge: "no"`},
		{name: "Recreate", policy: always, objects: webWith(3, func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType }), want: "strategy Recreate"},
		{name: "maxSurge 0", policy: always, objects: webWith(3, maxSurge(intstr.FromInt32(0))), want: "maxSurge of 0"},
		{name: "a long minReadySeconds", policy: always, objects: webWith(3, func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 600 }), want: "would outlast the surgeTimeout"},
		{name: "a ReadWriteOnce volume", policy: always, app: loneWith(fixture.Mounts("data")), objects: fixture.Volume("data", ""), want: "volume data is ReadWriteOnce"},
		{name: "a ReadWriteMany volume", policy: always, app: loneWith(fixture.Mounts("data")), objects: shared, want: "surge"},
		{name: "a disk without a claim", policy: always, app: loneWith(disk), want: "only one node can write to"},
		{name: "a Service on the hash", policy: always, objects: service(map[string]string{"app": "web", cluster.LabelHash: "v1"}), want: "Service web selects on pod-template-hash"},
		{name: "another app's Service on the hash", policy: always, objects: service(map[string]string{"app": "api", cluster.LabelHash: "v1"}), want: "surge"},
		{name: "a budget on the hash", policy: always, want: "PodDisruptionBudget web selects on pod-template-hash",
			objects: budgetWith(3, func(spec *policyv1.PodDisruptionBudgetSpec) { spec.Selector.MatchLabels[cluster.LabelHash] = "v1" })},
		{name: "Services cannot be read", policy: always, given: func(e *env) { e.Cluster.Apply(&cluster.Unreadable{Kind: cluster.KindService}, now) }, want: "cannot be read"},
		{name: "a StatefulSet", policy: whenNeeded, app: fixture.Pods("web", "a", fixture.Owner("StatefulSet", "web")), want: "only a Deployment's pods can surge"},
		{name: "two revisions", policy: always, objects: fixture.Objects{replica("web-2", "b", fixture.Label(cluster.LabelHash, "v2"), fixture.Owner("ReplicaSet", "web-v2"))}, want: "several revisions"},
		{name: "no permission", policy: always, moves: fakeMoves{surgeForbiddenUntil: now.Add(time.Second)}, want: "may not patch pods"},
		{name: "an unready pod", policy: always, app: loneWith(unready), want: "evict"},
		{name: "a removal for age", policy: whenNeeded, app: lone, kind: decision.Removal, want: "surge"},
		{name: "a removal for a bad state", policy: always, app: lone, kind: decision.Removal, given: func(e *env) { e.proposal.BadState = true }, want: "evict"},
		{name: "it repels its replacement from the only zone", policy: whenNeeded, app: loneWith(fixture.Avoids("web", corev1.LabelTopologyZone)), kind: decision.Removal,
			objects: fixture.Nodes("a b c", fixture.Zone("x")), want: "while the pod still runs, no other node fits"},
		{name: "it tolerates what it should leave", policy: whenNeeded, app: loneWith(fixture.Prefers(corev1.LabelHostname, "a"), fixture.Tolerates("broken")), want: "is the pod's own"},
	} {
		t.Run(r.name, func(t *testing.T) {
			if r.kind == "" {
				r.objects = append(r.objects, tainted...)
			}
			verdict, got := r.build().judge(), "evict"
			switch {
			case len(verdict.Refusals) > 0:
				got = verdict.Refusals[0].Reason
			case verdict.Surge:
				got = "surge"
			case verdict.NoSurge != "":
				got = verdict.NoSurge
			}
			if exact := r.want == "surge" || r.want == "evict"; (exact && got != r.want) || !strings.Contains(got, r.want) || (verdict.Surge && verdict.Downtime) {
				t.Errorf("got %q with downtime %t, want %q", got, verdict.Downtime, r.want)
			}
		})
	}
}
