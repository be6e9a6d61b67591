package watch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/reseat/reseat/internal/cluster"
)

const dumpCommand = "kubectl get nodes,pods,namespaces,services,pdb,pvc,pv,storageclasses,csinodes,priorityclasses," +
	"deployments,replicasets,statefulsets,replicationcontrollers --all-namespaces -o json"

// DumpContents is what a dump holds.
type DumpContents struct {
	// Cluster is not marked Loaded, and its undated states count as old.
	Cluster    *cluster.Cluster
	ConfigMaps []*corev1.ConfigMap
	// Warnings say what the dump lacks and what follows from that.
	Warnings []string
}

// Dump reads the output of `kubectl get -o yaml` or `-o json` from files, where "-" is stdin.
// progress, if not nil, hears the number of objects so far.
func Dump(paths []string, stdin io.Reader, progress func(objects int)) (*DumpContents, error) {
	d := &dump{
		DumpContents: DumpContents{Cluster: cluster.New()},
		usage:        newUsage(cluster.MetricsAPI),
		kinds:        map[cluster.Kind]bool{},
		progress:     progress,
	}
	for _, path := range paths {
		if err := d.readFile(path, stdin); err != nil {
			return nil, err
		}
	}
	if !d.kinds[cluster.KindNode] {
		return nil, errors.New("the dump has no nodes; make one with: " + dumpCommand)
	}
	d.finish()
	return &d.DumpContents, nil
}

// dump gathers objects, whichever file and syntax they come from.
type dump struct {
	DumpContents
	usage    *cluster.Usage
	kinds    map[cluster.Kind]bool
	objects  int
	progress func(objects int)
}

func (d *dump) readFile(path string, stdin io.Reader) error {
	name, text := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		name, text = path, file
	}
	if err := readDocuments(text, d.add); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if d.progress != nil {
		d.progress(d.objects)
	}
	return nil
}

// blank returns an object to decode into, or nil for a kind of no use. Custom resources reuse names such as
// Node and Service, so the group counts.
func blank(typ metav1.TypeMeta) (object runtime.Object, namespaced bool) {
	in := func(group string) bool { return typ.APIVersion == "" || typ.GroupVersionKind().Group == group }
	switch {
	case typ.Kind == "ConfigMap" && in(corev1.GroupName):
		return &corev1.ConfigMap{}, true
	case typ.Kind == "NodeMetrics" && in(metricsv1beta1.GroupName):
		return &metricsv1beta1.NodeMetrics{}, false
	case typ.Kind == "PodMetrics" && in(metricsv1beta1.GroupName):
		return &metricsv1beta1.PodMetrics{}, true
	}
	for _, r := range resources {
		if typ.Kind == string(r.kind) && in(r.group) {
			return r.example.DeepCopyObject(), r.namespaced
		}
	}
	return nil, false
}

func (d *dump) add(typ metav1.TypeMeta, text []byte) error {
	object, namespaced := blank(typ)
	if object == nil {
		return nil
	}
	meta := object.(metav1.Object)
	if err := utiljson.Unmarshal(text, object); err != nil {
		return fmt.Errorf("%s %q: %w", typ.Kind, meta.GetName(), err)
	}
	if meta.GetName() == "" {
		return fmt.Errorf("the %s has no metadata.name", typ.Kind)
	}
	if namespaced && meta.GetNamespace() == "" {
		meta.SetNamespace(metav1.NamespaceDefault)
	}
	switch object := object.(type) {
	case *corev1.ConfigMap:
		d.ConfigMaps = append(d.ConfigMaps, object)
	case *metricsv1beta1.NodeMetrics:
		addNodeMetrics(d.usage, object)
	case *metricsv1beta1.PodMetrics:
		addPodMetrics(d.usage, object)
	default:
		if trimmed := cluster.From(object); trimmed != nil {
			d.Cluster.Apply(trimmed, time.Time{})
		}
	}
	d.kinds[cluster.Kind(typ.Kind)] = true
	if d.objects++; d.progress != nil && d.objects%batchSize == 0 {
		d.progress(d.objects)
	}
	return nil
}

// finish records what the dump lacks. For these kinds, none at all more likely means left out than that there is none.
func (d *dump) finish() {
	for _, kind := range []cluster.Kind{cluster.KindNamespace, cluster.KindClaim, cluster.KindVolume, cluster.KindPriorityClass} {
		if !d.kinds[kind] {
			d.Cluster.Apply(&cluster.Unreadable{Kind: kind}, time.Time{})
		}
	}
	if len(d.usage.Nodes)+len(d.usage.Pods) > 0 {
		d.Cluster.Apply(d.usage, time.Time{})
	}
	if !d.kinds[cluster.KindPod] {
		d.Warnings = append(d.Warnings, "the dump has no pods; make one with: "+dumpCommand)
	}
	claims := false
	var absent []string
	for pod := range d.Cluster.Pods() {
		claims = claims || len(pod.Claims) > 0
		if pod.HoldsRoom() && d.Cluster.Node(pod.NodeName) == nil {
			absent = append(absent, pod.NodeName)
		}
	}
	if claims && (!d.kinds[cluster.KindClaim] || !d.kinds[cluster.KindVolume]) {
		d.Warnings = append(d.Warnings, "the dump lacks persistentvolumeclaims or persistentvolumes, so "+withoutVolumes)
	}
	if len(absent) > 0 {
		d.Warnings = append(d.Warnings, fmt.Sprintf("the dump lacks the nodes of %d of its pods, such as %q", len(absent), slices.Min(absent)))
	}
}
