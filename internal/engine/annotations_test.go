package engine_test

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
)

func TestRemovingAnOptOutWakesItsPods(t *testing.T) {
	meta := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: f.Namespace, Name: name} }
	scheduled := &batchv1.Job{ObjectMeta: meta("web")}
	scheduled.OwnerReferences = []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "CronJob", Name: "nightly", Controller: new(true)}}
	yes := f.Annotated(cluster.AnnotationEvict, "true")
	for name, test := range map[string]struct {
		pods  f.Objects
		plain runtime.Object
	}{
		"Namespace default": {f.App("web", "a", yes), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.Namespace}}},
		"Deployment web":    {f.App("web", "a"), f.Deployment("web", 1)},
		"DaemonSet web":     {f.Pods("web", "a", f.Owner("DaemonSet", "web"), yes), &appsv1.DaemonSet{ObjectMeta: meta("web")}},
		"Job web":           {f.Pods("web", "a", f.Owner("Job", "web"), yes), &batchv1.Job{ObjectMeta: meta("web")}},
		"CronJob nightly":   {append(f.Pods("web", "a", f.Owner("Job", "web"), yes), scheduled), &batchv1.CronJob{ObjectMeta: meta("nightly")}},
	} {
		t.Run(name, func(t *testing.T) {
			optedOut := test.plain.DeepCopyObject()
			optedOut.(metav1.Object).SetAnnotations(map[string]string{cluster.AnnotationEvict: "never"})
			r := newEnv(t, f.Policy("PodLifeTime {maxPodLifeTimeSeconds: 3600}"), f.Nodes("a b"), test.pods, f.Objects{optedOut})
			r.run(time.Hour)
			r.expectEvicted("")
			r.expectExplained("web-0", "its "+name+" is annotated")
			r.apply(test.plain)
			r.run(time.Second)
			r.expectEvicted("web-0")
		})
	}
}

func TestAJobThatIsReadHasNoReplicaCount(t *testing.T) {
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: f.Namespace, Name: "web"}}
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Pods("web", "a a", f.Owner("Job", "web"), f.Annotated(cluster.AnnotationEvict, "true")), f.Objects{job})
	r.run(time.Hour)
	r.expectEvicted("web-0 web-1")
	r.expectWhere("web", "b=2")
}

func TestDoNotDisruptEndsOnTime(t *testing.T) {
	lasting := func(name, value string) f.Objects {
		return f.App(name, "a", f.Aged(10*time.Minute), f.Annotated(cluster.AnnotationDoNotDisrupt, value))
	}
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), lasting("over", "5m"), lasting("soon", "30m"), lasting("late", "876000h"), lasting("always", "true"))
	r.run(24 * time.Hour)
	r.expectEvicted("over-0 soon-0")
	expect(r, "times", fmt.Sprint(r.times), "[0s 20m0s]")
	r.expectExplained("late-0", `"876000h", which runs from its start`)
	r.expectExplained("always-0", `do-not-disrupt: "true"`)
}

func TestOnlyPodsWhoseLocalVolumesAreAllNamedMove(t *testing.T) {
	named := f.Annotated("cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes", "scratch")
	data := func(p *corev1.Pod) {
		p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{}}})
	}
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("named", "a", f.Scratch, named), f.App("partly", "a", f.Scratch, data, named), f.App("plain", "a", f.Scratch))
	r.run(time.Hour)
	r.expectEvicted("named-0")
	r.expectExplained("partly-0", "hostPath volume data")
	r.expectExplained("plain-0", "emptyDir volume scratch")
}
