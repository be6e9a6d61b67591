package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
)

// podStore reads and writes pods in the bench's own etcd. The API server lists and announces them like any other, but
// is spared admission and field management, with which two cores cannot reach 200 updates a second.
type podStore struct {
	url    string
	client *http.Client
	codec  runtime.Serializer
}

// entry is a key and its value in etcd's JSON gateway.
type entry struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value,omitempty"`
}

func newPodStore(etcdURL string) *podStore {
	return &podStore{
		url: etcdURL + "/v3/kv/", client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: workers}},
		codec: protobuf.NewSerializer(scheme.Scheme, scheme.Scheme),
	}
}

func podKey(namespace, name string) []byte { return []byte("/registry/pods/" + namespace + "/" + name) }

func (s *podStore) get(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	found, err := s.call(ctx, "range", entry{Key: podKey(namespace, name)})
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("etcd has no pod %s/%s", namespace, name)
	}
	pod := &corev1.Pod{}
	err = runtime.DecodeInto(s.codec, found[0].Value, pod)
	return pod, err
}

func (s *podStore) put(ctx context.Context, pod *corev1.Pod) error {
	pod.APIVersion, pod.Kind = "v1", "Pod"
	value, err := runtime.Encode(s.codec, pod)
	if err == nil {
		_, err = s.call(ctx, "put", entry{podKey(pod.Namespace, pod.Name), value})
	}
	return err
}

func (s *podStore) call(ctx context.Context, method string, e entry) ([]entry, error) {
	body, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+method, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if body, err = io.ReadAll(response.Body); err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("etcd %s of %s: %s", method, e.Key, body)
	}
	var reply struct {
		Entries []entry `json:"kvs"`
	}
	err = json.Unmarshal(body, &reply)
	return reply.Entries, err
}
