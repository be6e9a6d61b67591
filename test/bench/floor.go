package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	floorCommand = "floor"
	floorReady   = "watching"
	// victimAnnotation comes with each taint, as "namespace name uid", so that the floor needs no cache of pods.
	victimAnnotation = "bench.reseat/victim"
)

// runFloor is the least that any descheduler must do: it watches nodes, and answers floorTaint with one eviction.
func runFloor(ctx context.Context) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	config.QPS, config.ContentType = -1, runtime.ContentTypeProtobuf
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	nodes := client.CoreV1().Nodes()
	list, err := nodes.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	watcher, err := watchFrom(ctx, list.ResourceVersion, nodes.Watch)
	if err != nil {
		return err
	}
	fmt.Println(floorReady)
	for event := range watcher.ResultChan() {
		node, ok := event.Object.(*corev1.Node)
		if !ok || len(node.Spec.Taints) == 0 || node.Spec.Taints[0].Key != floorTaint {
			continue
		}
		victim := strings.Fields(node.Annotations[victimAnnotation])
		if len(victim) != 3 {
			return fmt.Errorf("node %s names no pod to evict", node.Name)
		}
		err := client.CoreV1().Pods(victim[0]).EvictV1(ctx, &policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: victim[0], Name: victim[1]},
			DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(victim[2])},
		})
		if err != nil {
			return err
		}
	}
	return nil
}
