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

// objectStore reads and writes objects in the bench's own etcd. The API server lists and announces them like any other, but
// is spared admission and field management, with which two cores cannot reach 200 updates a second.
type objectStore struct {
	url    string
	client *http.Client
	codec  runtime.Serializer
}

// entry is a key and its value in etcd's JSON gateway.
type entry struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value,omitempty"`
}

func newObjectStore(etcdURL string) *objectStore {
	return &objectStore{
		url: etcdURL + "/v3/kv/", client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: workers}},
		codec: protobuf.NewSerializer(scheme.Scheme, scheme.Scheme),
	}
}

func storeKey(resource, namespace, name string) []byte {
	return []byte("/registry/" + resource + "/" + namespace + "/" + name)
}

func (s *objectStore) get(ctx context.Context, namespace, name string) (*corev1.Pod, error) {
	value, err := s.read(ctx, storeKey("pods", namespace, name))
	if err != nil {
		return nil, err
	}
	pod := &corev1.Pod{}
	err = runtime.DecodeInto(s.codec, value, pod)
	return pod, err
}

func (s *objectStore) put(ctx context.Context, pod *corev1.Pod) error {
	pod.APIVersion, pod.Kind = "v1", "Pod"
	value, err := runtime.Encode(s.codec, pod)
	if err != nil {
		return err
	}
	return s.write(ctx, storeKey("pods", pod.Namespace, pod.Name), value)
}

func (s *objectStore) read(ctx context.Context, key []byte) ([]byte, error) {
	found, err := s.call(ctx, "range", entry{Key: key})
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("etcd has no %s", key)
	}
	return found[0].Value, nil
}

func (s *objectStore) write(ctx context.Context, key, value []byte) error {
	_, err := s.call(ctx, "put", entry{key, value})
	return err
}

func (s *objectStore) call(ctx context.Context, method string, e entry) ([]entry, error) {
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
