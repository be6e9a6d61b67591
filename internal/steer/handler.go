package steer

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"sync"
	"time"

	jsoniter "github.com/json-iterator/go"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
)

// maxReview is the API server's own limit on a request, and room for the envelope.
const maxReview = 4 << 20

var addGate = []byte(`[{"op":"add","path":"/spec/schedulingGates","value":[{"name":"` + cluster.SteerGate + `"}]}]`)

var buffers = sync.Pool{New: func() any { return &bytes.Buffer{} }}

// review has only the fields that are read, since every pod's creation waits for their decoding.
type review struct {
	Request *struct {
		UID       types.UID               `json:"uid"`
		Kind      metav1.GroupVersionKind `json:"kind"`
		Namespace string                  `json:"namespace"`
		Operation admissionv1.Operation   `json:"operation"`
		DryRun    bool                    `json:"dryRun"`
		Object    newPod                  `json:"object"`
	} `json:"request"`
}

// newPod also takes the probe's Event, for its label.
type newPod struct {
	Metadata struct {
		Name   string `json:"name"`
		Labels struct {
			Probe string `json:"reseat/probe"`
		} `json:"labels"`
		OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
	} `json:"metadata"`
	Spec struct {
		NodeName        string                     `json:"nodeName"`
		SchedulerName   string                     `json:"schedulerName"`
		SchedulingGates []corev1.PodSchedulingGate `json:"schedulingGates"`
	} `json:"spec"`
}

// handler admits everything, and gates what is expected.
type handler struct {
	expectations *Expectations
	clock        clock.PassiveClock
	// gated hears the namespace of each pod that is gated, probed each probe's label, and timed each request's duration.
	gated, probed func(string)
	timed         func(time.Duration)
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer func(began time.Time) { h.timed(time.Since(began)) }(time.Now())
	// Little garbage, and a decoder that skips in one pass: a handler that has to help collect it takes milliseconds.
	body := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(body)
	body.Reset()
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxReview)); err != nil {
		http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		return
	}
	var in review
	if err := jsoniter.Unmarshal(body.Bytes(), &in); err != nil || in.Request == nil {
		http.Error(w, "the body is no AdmissionReview", http.StatusBadRequest)
		return
	}
	response := &admissionv1.AdmissionResponse{UID: in.Request.UID, Allowed: true}
	if in.Request.Kind.Kind == "Event" {
		h.probed(in.Request.Object.Metadata.Labels.Probe)
	} else if h.claims(&in) {
		response.Patch, response.PatchType = addGate, new(admissionv1.PatchTypeJSONPatch)
		h.gated(in.Request.Namespace)
	}
	w.Header().Set("Content-Type", "application/json")
	envelope := metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"}
	_ = json.NewEncoder(w).Encode(admissionv1.AdmissionReview{TypeMeta: envelope, Response: response}) // the API server then goes on without it
}

// claims leaves a pod that has a node, whose creation a gate would fail, and one that another controller gates.
func (h *handler) claims(in *review) bool {
	request, pod := in.Request, &in.Request.Object
	i := slices.IndexFunc(pod.Metadata.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Controller != nil && *owner.Controller })
	return request.Kind.Kind == "Pod" && request.Operation == admissionv1.Create && !request.DryRun && i >= 0 &&
		pod.Spec.NodeName == "" && len(pod.Spec.SchedulingGates) == 0 &&
		h.expectations.claim(request.Namespace, pod.Metadata.OwnerReferences[i].UID, pod, h.clock.Now())
}
