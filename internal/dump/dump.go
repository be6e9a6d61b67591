// Package dump fills the cluster model from the output of kubectl get.
package dump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
	"github.com/reseat/reseat/internal/trim"
	"github.com/reseat/reseat/internal/usage"
)

const dumpCommand = "kubectl get nodes,pods,namespaces,services,pdb,pvc,pv,storageclasses,csinodes,priorityclasses," +
	"deployments,replicasets,statefulsets,replicationcontrollers,daemonsets,jobs,cronjobs --all-namespaces -o json"

// progressStep is the number of objects between two reports of progress.
const progressStep = 500

// Contents is what a dump holds.
type Contents struct {
	// Cluster is not marked Loaded, and its undated states count as old.
	Cluster    *cluster.Cluster
	ConfigMaps []*corev1.ConfigMap
	// Warnings say what the dump lacks and what follows from that.
	Warnings []string
}

// Read reads the output of `kubectl get -o yaml` or `-o json` from files, where "-" is stdin.
// progress, if not nil, hears the number of objects so far.
func Read(paths []string, stdin io.Reader, progress func(objects int)) (*Contents, error) {
	return (&Source{Paths: paths, Stdin: stdin, Progress: progress}).Read(context.Background(), nil)
}

// Read reads the files, and evaluates the expressions on their pods and nodes. Once ctx ends, it reads no further.
func (s *Source) Read(ctx context.Context, expressions expression.Set) (*Contents, error) {
	r := &reader{
		Contents:   Contents{Cluster: cluster.New()},
		usage:      usage.New(cluster.MetricsAPI),
		kinds:      map[cluster.Kind]bool{},
		progress:   s.Progress,
		quantities: newQuantities(),
	}
	r.evaluator = trim.NewEvaluator(expressions, func(object cluster.Ref, answer cluster.Answer) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the expression %q fails on %q with %q, and does not match an object on which it fails", answer.Expression, object, answer.Failure))
	})
	for i := range s.Paths {
		if err := r.readFile(ctx, s, i); err != nil {
			return nil, err
		}
	}
	if !r.kinds[cluster.KindNode] {
		return nil, errors.New("the dump has no nodes; make one with: " + dumpCommand)
	}
	r.finish()
	return &r.Contents, nil
}

// reader gathers objects, whichever file and syntax they come from.
type reader struct {
	Contents
	usage      *cluster.Usage
	kinds      map[cluster.Kind]bool
	objects    int
	progress   func(objects int)
	evaluator  *trim.Evaluator
	quantities *quantities
}

func (r *reader) readFile(ctx context.Context, s *Source, i int) error {
	text, done, err := s.open(i)
	if err != nil {
		return err
	}
	defer done()
	if err := readDocuments(cancelable{ctx, text}, r.add); err != nil {
		return fmt.Errorf("%s: %w", s.name(i), err)
	}
	if r.progress != nil {
		r.progress(r.objects)
	}
	return nil
}

func (r *reader) add(typ metav1.TypeMeta, text []byte) error {
	object, namespaced := newObject(typ)
	if object == nil {
		return nil
	}
	meta := object.(metav1.Object)
	if err := r.decode(typ.Kind, object, text); err != nil {
		return fmt.Errorf("%s %.320q: %w", typ.Kind, nameIn(text), err)
	}
	if meta.GetName() == "" {
		return fmt.Errorf("the %s has no metadata.name", typ.Kind)
	}
	if namespaced && meta.GetNamespace() == "" {
		meta.SetNamespace(metav1.NamespaceDefault)
	}
	switch object := object.(type) {
	case *corev1.ConfigMap:
		r.ConfigMaps = append(r.ConfigMaps, object)
	case *metricsv1beta1.NodeMetrics:
		usage.AddNodeMetrics(r.usage, object)
	case *metricsv1beta1.PodMetrics:
		usage.AddPodMetrics(r.usage, object)
	default:
		if trimmed := r.evaluator.Object(object); trimmed != nil {
			r.Cluster.Apply(trimmed, time.Time{})
		}
	}
	r.kinds[cluster.Kind(typ.Kind)] = true
	if r.objects++; r.progress != nil && r.objects%progressStep == 0 {
		r.progress(r.objects)
	}
	return nil
}

func (r *reader) decode(kind string, object runtime.Object, text []byte) error {
	if hasTooManyValues(text) {
		return errValues
	}
	if err := r.quantities.check(kind, object, text); err != nil {
		return err
	}
	if err := utiljson.Unmarshal(text, object); err != nil {
		return cmp.Or(checkTimes(object, text), shorten(err))
	}
	return nil
}

// checkTimes names the field, which the decoder's error for a timestamp does not.
func checkTimes(object runtime.Object, text []byte) error {
	return fieldsOf(reflect.TypeOf(object), reflect.TypeFor[metav1.Time]()).visit(text, func(_, _, value []byte) error {
		if new(metav1.Time).UnmarshalJSON(value) != nil {
			return fmt.Errorf("%.40s is not a time such as 2026-03-01T22:00:00Z", value)
		}
		return nil
	})
}

// nameIn reads the text, since the decoder may give up before it comes to the name.
func nameIn(text []byte) string {
	metadata := member(text, "metadata")
	name := string(unquote(member(metadata, "name")))
	if namespace := unquote(member(metadata, "namespace")); len(namespace) > 0 {
		return string(namespace) + "/" + name
	}
	return name
}

// finish records what the dump lacks. For these kinds, none at all more likely means left out than that there is none.
func (r *reader) finish() {
	for _, kind := range []cluster.Kind{cluster.KindNamespace, cluster.KindClaim, cluster.KindVolume, cluster.KindPriorityClass} {
		if !r.kinds[kind] {
			r.Cluster.Apply(&cluster.Unreadable{Kind: kind}, time.Time{})
		}
	}
	if len(r.usage.Nodes)+len(r.usage.Pods) > 0 {
		r.Cluster.Apply(r.usage, time.Time{})
	}
	if !r.kinds[cluster.KindPod] {
		r.Warnings = append(r.Warnings, "the dump has no pods; make one with: "+dumpCommand)
	}
	claims := false
	var absent []string
	for pod := range r.Cluster.Pods() {
		claims = claims || len(pod.Claims) > 0
		if pod.HoldsRoom() && r.Cluster.Node(pod.NodeName) == nil {
			absent = append(absent, pod.NodeName)
		}
	}
	if claims && (!r.kinds[cluster.KindClaim] || !r.kinds[cluster.KindVolume]) {
		r.Warnings = append(r.Warnings, "the dump lacks persistentvolumeclaims or persistentvolumes, so pods with persistent volumes are not moved")
	}
	r.finishDevices()
	if len(absent) > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the dump lacks the nodes of %d of its pods, such as %q", len(absent), slices.Min(absent)))
	}
}
