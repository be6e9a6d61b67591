// Package io_test holds the packages that do I/O to what a real API server, Prometheus and promtool answer.
package io_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	testcluster "github.com/reseat/reseat/test/cluster"
)

const patience = 45 * time.Second

// shared is only an API server, so objects stay as the tests write them. Each test has a namespace of its own.
var shared *testcluster.Cluster

func TestMain(m *testing.M) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	var err error
	shared, err = testcluster.Start(ctx, testcluster.Options{NoScheduler: true, NoControllerManager: true, NoKubelets: true})
	cancel()
	if err == nil {
		code := m.Run()
		if err = shared.Stop(); err == nil {
			os.Exit(code)
		}
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, check func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	must(t, testcluster.Until(ctx, check))
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}

// background runs a function until stop is called or the test ends. Both wait for it.
func background(t *testing.T, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func namespace(t *testing.T) string {
	t.Helper()
	made, err := shared.Client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "io-"}}, metav1.CreateOptions{})
	must(t, err)
	return made.Name
}

func allow(group, resources, verbs string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs)}
}

// account returns an identity with only these permissions, once they hold.
func account(t *testing.T, rules ...rbacv1.PolicyRule) testcluster.Access {
	t.Helper()
	ctx, name := t.Context(), namespace(t)
	meta, marker := metav1.ObjectMeta{Name: name}, allow("", "limitranges", "list")
	_, err := shared.Client.CoreV1().ServiceAccounts(name).Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, metav1.CreateOptions{})
	must(t, err)
	_, err = shared.Client.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: append(rules, marker)}, metav1.CreateOptions{})
	must(t, err)
	_, err = shared.Client.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: name, Name: name}},
	}, metav1.CreateOptions{})
	must(t, err)
	access, err := shared.ServiceAccount(ctx, name, name)
	must(t, err)
	eventually(t, func(ctx context.Context) error {
		_, err := access.Client.CoreV1().LimitRanges(name).List(ctx, metav1.ListOptions{})
		return err
	})
	return access
}

func startProxy(t *testing.T) *testcluster.Proxy {
	t.Helper()
	proxy, err := shared.StartProxy(shared.Access)
	must(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

// runningPod makes a Ready pod with the label app=name.
func runningPod(t *testing.T, namespace, name string) *corev1.Pod {
	t.Helper()
	pods := shared.Client.CoreV1().Pods(namespace)
	pod, err := pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{NodeName: "n1", Containers: []corev1.Container{{Name: "main", Image: "app"}}},
	}, metav1.CreateOptions{})
	must(t, err)
	testcluster.PodRunning.Apply(pod)
	pod, err = pods.UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
	must(t, err)
	return pod
}
