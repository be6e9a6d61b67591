package cluster

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
)

// kubelets is the set of simulated kubelets. They share one podRunner, so that a node costs only its heartbeat.
type kubelets struct {
	client  kubernetes.Interface
	options Options

	// adding keeps a node of AddNode from being adopted before it has its own kubelet. It also guards version.
	adding  sync.RWMutex
	version string

	mu     sync.Mutex
	byNode map[string]*kubelet
	hook   PodHook
	// runner is nil while the API server is stopped.
	runner *podRunner
}

func newKubelets(client kubernetes.Interface, options Options) *kubelets {
	return &kubelets{client: client, options: options, byNode: map[string]*kubelet{}}
}

func (s *kubelets) setVersion(version string) {
	s.adding.Lock()
	defer s.adding.Unlock()
	s.version = version
}

func (s *kubelets) newKubelet(node *corev1.Node, ready bool) *kubelet {
	k := &kubelet{client: s.client, name: node.Name, uid: node.UID, contradicted: make(chan struct{}, 1)}
	k.ready.Store(ready)
	return k
}

func (s *kubelets) add(k *kubelet) {
	s.mu.Lock()
	previous := s.byNode[k.name]
	s.byNode[k.name] = k
	s.mu.Unlock()
	if previous != nil {
		previous.stop()
	}
	s.start(k)
}

func (s *kubelets) start(k *kubelet) {
	k.start(s.options.NodeGracePeriod / 5)
	s.revisit(func(pod *corev1.Pod) bool { return pod.Spec.NodeName == k.name })
}

func (s *kubelets) get(name string) (*kubelet, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	k, ok := s.byNode[name]
	if !ok {
		return nil, fmt.Errorf("node %s has no simulated kubelet", name)
	}
	return k, nil
}

// runningOn is nil if the node's kubelet is stopped, or if it has none.
func (s *kubelets) runningOn(node string) *kubelet {
	if k, err := s.get(node); err == nil && k.running() {
		return k
	}
	return nil
}

func (s *kubelets) nodeChanged(node *corev1.Node) {
	if k, err := s.get(node.Name); err == nil && k.uid == node.UID {
		k.observe(node)
	} else if s.options.AdoptNodes {
		s.adopt(node)
	}
}

func (s *kubelets) nodeDeleted(node *corev1.Node) {
	s.mu.Lock()
	k := s.byNode[node.Name]
	gone := k != nil && k.uid == node.UID
	if gone {
		delete(s.byNode, node.Name)
	}
	s.mu.Unlock()
	if gone {
		k.stop()
	}
}

// reset stops and forgets every kubelet, and the hook.
func (s *kubelets) reset() {
	s.mu.Lock()
	all := s.byNode
	s.byNode, s.hook = map[string]*kubelet{}, nil
	s.mu.Unlock()
	for _, k := range all {
		k.stop()
	}
}

func (s *kubelets) setHook(hook PodHook) {
	s.mu.Lock()
	s.hook = hook
	s.mu.Unlock()
	s.revisit(func(*corev1.Pod) bool { return true })
}

// wantedState is the annotation's state, else the hook's, else running.
func (s *kubelets) wantedState(pod *corev1.Pod) PodState {
	s.mu.Lock()
	hook := s.hook
	s.mu.Unlock()
	state := PodState(pod.Annotations[PodStateAnnotation])
	if state == "" && hook != nil {
		state = hook(pod)
	}
	if state == "" {
		return PodRunning
	}
	return state
}

func (s *kubelets) revisit(matches func(*corev1.Pod) bool) {
	s.mu.Lock()
	runner := s.runner
	s.mu.Unlock()
	if runner != nil {
		runner.revisit(matches)
	}
}

// startWatching makes a new runner after each outage, since an informer can take half a minute to reconnect.
func (s *kubelets) startWatching(ctx context.Context) error {
	runner, err := startPodRunner(ctx, s)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runner = runner
	return err
}

func (s *kubelets) stopWatching() {
	s.mu.Lock()
	runner := s.runner
	s.runner = nil
	s.mu.Unlock()
	if runner != nil {
		runner.halt()
	}
}
