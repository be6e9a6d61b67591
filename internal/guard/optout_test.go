package guard

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func evictMeta(name, value string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: fixture.Namespace, Name: name, Annotations: map[string]string{cluster.AnnotationEvict: value}}
}

func TestOptedOut(t *testing.T) {
	no := evictMeta("web", "no")
	owned := func(kind string, owner runtime.Object) row {
		return row{name: kind, app: fixture.Pods("web", "a", fixture.Owner(kind, "web"), waiver), objects: fixture.Objects{owner},
			want: "its " + kind + ` web is annotated descheduler.alpha.kubernetes.io/evict: "no"`, never: true,
			topic: decision.Topic{Kind: cluster.Kind(kind), Namespace: fixture.Namespace, Name: "web"}}
	}
	namespace := func(name, value string) fixture.Objects {
		return fixture.Objects{&corev1.Namespace{ObjectMeta: evictMeta(name, value)}}
	}
	jobPods := fixture.Pods("web", "a", fixture.Owner("Job", "web"))
	scheduled := func(apiVersion string) fixture.Objects {
		job := &batchv1.Job{ObjectMeta: evictMeta("web", "true")}
		job.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: "CronJob", Name: "nightly", Controller: new(true)}}
		return fixture.Objects{job, &batchv1.CronJob{ObjectMeta: evictMeta("nightly", "never")}}
	}
	run(t, optedOut, decision.CheckProtection, []row{
		{name: "nobody has opted out"},
		{name: "namespace, over the pod's yes", pods: waiver, objects: namespace("default", "false"), want: "its Namespace default is annotated", never: true,
			topic: decision.Topic{Kind: cluster.KindNamespace, Name: "default"}},
		{name: "a slip", objects: namespace("default", "flase"), want: `"flase", which is not a clear yes`, never: true},
		{name: "a yes", objects: namespace("default", "True")},
		{name: "another namespace", objects: namespace("other", "false")},
		{name: "Deployment", objects: fixture.Objects{&appsv1.Deployment{ObjectMeta: no}}, want: "its Deployment web", never: true, topic: decision.Topic(web)},
		owned("StatefulSet", &appsv1.StatefulSet{ObjectMeta: no}),
		owned("ReplicaSet", &appsv1.ReplicaSet{ObjectMeta: no}),
		owned("ReplicationController", &corev1.ReplicationController{ObjectMeta: no}),
		owned("DaemonSet", &appsv1.DaemonSet{ObjectMeta: no}),
		owned("Job", &batchv1.Job{ObjectMeta: no}),
		{name: "CronJob", app: jobPods, objects: scheduled("batch/v1"), want: "its CronJob nightly", never: true,
			topic: decision.Topic{Kind: cluster.KindCronJob, Namespace: fixture.Namespace, Name: "nightly"}},
		{name: "a CronJob's namesake in another group", app: jobPods, objects: scheduled("example.com/v1")},
		{name: "another kind of the same name", objects: fixture.Objects{&batchv1.Job{ObjectMeta: no}}},
		{name: "Jobs may not be read", app: jobPods, given: func(e *env) { e.Cluster.Apply(&cluster.Unreadable{Kind: cluster.KindJob}, time.Time{}) }},
		{name: "a plan", plan: true, app: fixture.App("web", "a"), objects: namespace("default", "0"), want: "pod default/web-0 stays: its Namespace", never: true},
	})
}

func TestOnlyAPodsOwnYesWaives(t *testing.T) {
	const want = "emptyDir volume scratch"
	rows := []row{
		{name: "namespace", pods: fixture.Scratch, objects: fixture.Objects{&corev1.Namespace{ObjectMeta: evictMeta("default", "true")}}, want: want, never: true},
		{name: "Deployment", pods: fixture.Scratch, objects: fixture.Objects{&appsv1.Deployment{ObjectMeta: evictMeta("web", "true")}}, want: want, never: true},
	}
	for _, value := range []string{"", "true", "Yes", "1", "on", "always", `"true"`} {
		rows = append(rows, row{name: "pod " + value, app: fixture.App("web", "a", fixture.Scratch, fixture.Annotated(cluster.AnnotationEvict, value))})
	}
	run(t, podProtections, decision.CheckProtection, rows)
}
