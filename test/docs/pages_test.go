// Package docs runs the commands of the README and of each task page, and checks the manual's links.
package docs

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m) }

const install = "helm install reseat deploy/chart -n reseat --create-namespace --set image.repository=YOUR-REGISTRY/reseat,image.tag=v1"

// scenes gives each page the cluster that it tells of.
var scenes = map[string]func(*reader){
	"README.md":          twoReplicasOnOneNode,
	"try-it-safely.md":   twoReplicasOnOneNode,
	"see-the-cluster.md": func(*reader) {},
	"upgrade.md":         func(r *reader) { twoReplicasOnOneNode(r); r.do(step{command: install}) },
	"incident.md": func(r *reader) {
		twoReplicasOnOneNode(r)
		r.do(step{command: install})
		r.do(step{command: "reseat history -A", shows: []string{"Succeeded"}})
	},
	"retire-a-node-pool.md": func(r *reader) {
		r.nodes(cluster.Node{Name: "old-1", Labels: map[string]string{"pool": "old"}}, cluster.Node{Name: "new-1"})
		r.place("shop", "billing", "old-1")
		r.do(step{command: "kubectl -n shop create pdb billing --selector app=billing --min-available 1"})
	},
	"spot-pools.md": func(r *reader) {
		const spot = "example.com/spot"
		r.nodes(cluster.Node{Name: "on-demand-1"}, cluster.Node{
			Name: "spot-1", Labels: map[string]string{"pool": "spot"}, Taints: []corev1.Taint{{Key: spot, Effect: corev1.TaintEffectNoSchedule}},
		})
		r.place("shop", "web", "on-demand-1 on-demand-1", fixture.Tolerates(spot))
	},
	"save-money.md": func(r *reader) {
		for i := range 4 {
			r.nodes(cluster.Node{Name: fmt.Sprint("worker-", i+1), Labels: map[string]string{corev1.LabelInstanceTypeStable: "m6i.xlarge"}})
		}
		r.place("shop", "web", "worker-1 worker-2 worker-3 worker-4")
	},
	"gpus.md": func(r *reader) {
		gpus := func(n string) corev1.ResourceList {
			return corev1.ResourceList{"nvidia.com/gpu": resource.MustParse(n)}
		}
		needs := func(n string) fixture.PodOption {
			return func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Limits = gpus(n) }
		}
		r.nodes(cluster.Node{Name: "gpu-1", Allocatable: gpus("8")}, cluster.Node{Name: "gpu-2", Allocatable: gpus("8")})
		r.place("ml", "infer", "gpu-1 gpu-2", needs("1"))
		train := scenario.StatefulSet("train", 1, needs("8"))
		train.Namespace = "ml"
		r.Must(r.Create(r.Ctx, train))
	},
	"write-a-rule.md": func(r *reader) {
		r.nodes(cluster.Node{Name: "worker-1"}, cluster.Node{Name: "worker-2"})
		r.place("shop", "web", "worker-1 worker-2")
		r.patchStatus("worker-1", `{"type": "KernelDeadlock", "status": "True"}`)
	},
	"pools-and-teams.md": func(r *reader) {
		r.nodes(cluster.Node{Name: "worker-1"})
		r.Must(r.EnsureNamespace(r.Ctx, "payments"))
		api := scenario.StatefulSet("api", 1)
		api.Namespace = "payments"
		r.Must(r.Create(r.Ctx, api))
	},
	"switch-from-upstream.md": func(r *reader) {
		twoReplicasOnOneNode(r)
		const policy = "{profiles: [{name: p, pluginConfig: [{name: RemoveDuplicates}], plugins: {balance: {enabled: [RemoveDuplicates]}}}]"
		r.save("values.yaml", "deschedulerPolicy: "+policy+"}")
		r.save("upstream.yaml", policy+", apiVersion: descheduler/v1alpha2, kind: DeschedulerPolicy}")
		r.do(step{command: `kubectl -n kube-system create configmap descheduler --from-file policy.yaml=upstream.yaml
			kubectl -n kube-system create cronjob descheduler --image descheduler --schedule "0 0 1 1 *"`})
	},
}

func twoReplicasOnOneNode(r *reader) {
	r.nodes(cluster.Node{Name: "worker-1"}, cluster.Node{Name: "worker-2"})
	r.place("shop", "web", "worker-1 worker-1")
}

// nodes adds nodes that have been Ready for an hour, as a reader's are.
func (r *reader) nodes(nodes ...cluster.Node) {
	r.T.Helper()
	r.AddNodes(nodes...)
	for _, node := range nodes {
		r.patchStatus(node.Name, fmt.Sprintf(`{"type": "Ready", "lastTransitionTime": %q}`, time.Now().Add(-time.Hour).Format(time.RFC3339)))
	}
}

func (r *reader) patchStatus(node, condition string) {
	r.T.Helper()
	patch := fmt.Appendf(nil, `{"status": {"conditions": [%s]}}`, condition)
	_, err := r.Client.CoreV1().Nodes().Patch(r.Ctx, node, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	r.Must(err)
}

func (r *reader) place(namespace, app, nodes string, options ...fixture.PodOption) {
	r.T.Helper()
	r.Must(r.EnsureNamespace(r.Ctx, namespace))
	r.Must(r.In(namespace).Place(r.Ctx, app, strings.Fields(nodes), options...))
}

func TestThePagesWorkAsWritten(t *testing.T) {
	pages, err := filepath.Glob("../../docs/tasks/*.md")
	if err != nil || len(pages)+1 != len(scenes) {
		t.Fatalf("the task pages are %v, and each needs a scene: %v", pages, err)
	}
	turns := make(chan struct{}, 2) // each page has a control plane of its own
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			turns <- struct{}{}
			t.Cleanup(func() { <-turns })
			r := newReader(t)
			scenes[filepath.Base(page)](r)
			for _, s := range stepsOf(t, page) {
				r.do(s)
			}
		})
	}
}
