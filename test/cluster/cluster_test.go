package cluster_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
)

func TestDeploymentBecomesReadyAndReplacesADeletedPod(t *testing.T) {
	ctx, c := emptyCluster(t, "a", "b")
	deploy(ctx, t, c, 4)
	victim := awaitPods(ctx, t, c, 4, ready)[0].Name

	must(t, c.Client.CoreV1().Pods("default").Delete(ctx, victim, metav1.DeleteOptions{}))
	awaitPods(ctx, t, c, 0, func(pod corev1.Pod) bool { return pod.Name == victim })
	awaitPods(ctx, t, c, 4, ready)
}

func TestStoppedKubeletLosesItsNodeUntilItRestarts(t *testing.T) {
	ctx, c := emptyCluster(t, "lost")
	deploy(ctx, t, c, 2)
	victim := awaitPods(ctx, t, c, 2, ready)[0].Name
	must(t, c.AddNode(ctx, cluster.Node{Name: "spare"}))

	must(t, c.StopKubelet("lost"))
	must(t, c.Client.CoreV1().Pods("default").Delete(ctx, victim, metav1.DeleteOptions{}))
	awaitNode(ctx, t, c, "lost", corev1.ConditionUnknown)
	awaitNode(ctx, t, c, "spare", corev1.ConditionTrue)
	awaitPods(ctx, t, c, 0, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "lost" && ready(pod) })
	awaitPods(ctx, t, c, 1, terminating)

	must(t, c.StartKubelet(ctx, "lost"))
	awaitNode(ctx, t, c, "lost", corev1.ConditionTrue)
	awaitPods(ctx, t, c, 0, terminating)
	awaitPods(ctx, t, c, 2, ready)
}

func TestKubeletKeepsAPodInTheChosenState(t *testing.T) {
	ctx, c := emptyCluster(t, "a")
	c.SetPodHook(func(*corev1.Pod) cluster.PodState { return cluster.PodImagePullBackOff })
	deploy(ctx, t, c, 2)
	pods := awaitPods(ctx, t, c, 2, func(pod corev1.Pod) bool {
		statuses := pod.Status.ContainerStatuses
		return len(statuses) == 1 && statuses[0].State.Waiting != nil && statuses[0].State.Waiting.Reason == "ImagePullBackOff"
	})

	must(t, c.SetPodState(ctx, "default", pods[0].Name, cluster.PodUnknown))
	c.SetPodHook(nil)
	if got := awaitPods(ctx, t, c, 1, ready)[0].Name; got != pods[1].Name {
		t.Errorf("%s is Ready, want %s", got, pods[1].Name)
	}
	awaitPods(ctx, t, c, 1, func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodUnknown })
}

func TestResetLeavesNothingAndTheNamesCanBeReused(t *testing.T) {
	ctx, c := emptyCluster(t, "a", "b")
	deploy(ctx, t, c, 6)
	must(t, c.EnsureNamespace(ctx, "other"))
	must(t, c.Apply(ctx, `
apiVersion: v1
kind: Pod
metadata: {name: held, namespace: other, finalizers: [example.com/hold]}
spec: {containers: [{name: app, image: app}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: other}
spec: {ports: [{port: 80}]}
`))
	awaitPods(ctx, t, c, 6, ready)
	must(t, c.StopKubelet("a"))

	must(t, c.Reset(ctx))
	left, err := c.Kubectl(ctx, "get", "nodes,deployments,replicasets,pods,services", "--all-namespaces", "-o", "name")
	must(t, err)
	if left != "service/kubernetes\n" {
		t.Errorf("Reset left:\n%s", left)
	}

	must(t, c.AddNode(ctx, cluster.Node{Name: "a"}))
	deploy(ctx, t, c, 2)
	awaitPods(ctx, t, c, 2, ready)
}

func TestServiceAccountHasOnlyItsPermissions(t *testing.T) {
	ctx, c := emptyCluster(t)
	account, err := c.ServiceAccount(ctx, "default", "default")
	must(t, err)
	if _, err := account.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("listing nodes: got %v, want Forbidden", err)
	}
}

func TestAPIServerComesBackWithItsData(t *testing.T) {
	ctx, c := emptyCluster(t, "a")
	c.StopAPIServer()
	if _, err := c.Client.CoreV1().Nodes().Get(ctx, "a", metav1.GetOptions{}); err == nil {
		t.Error("the stopped API server answered")
	}
	must(t, c.StartAPIServer(ctx))
	deploy(ctx, t, c, 2)
	awaitPods(ctx, t, c, 2, ready)
}

func TestSchedulerConfigIsUsed(t *testing.T) {
	config := filepath.Join(t.TempDir(), "scheduler.yaml")
	must(t, os.WriteFile(config, []byte("profiles: [{schedulerName: custom}]"), 0o600))
	c := cluster.StartForTest(t, cluster.Options{NoControllerManager: true, NoKubelets: true, SchedulerConfig: config})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, c.AddNode(ctx, cluster.Node{Name: "a"}))
	must(t, c.Apply(ctx, `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {schedulerName: custom, containers: [{name: app, image: app}]}}`))
	awaitPods(ctx, t, c, 1, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "a" })
}

func TestStartSaysWhatIsWrong(t *testing.T) {
	t.Run("a bad flag", func(t *testing.T) {
		_, err := cluster.Start(t.Context(), cluster.Options{APIServerFlags: []string{"--no-such-flag"}})
		if err == nil || !strings.Contains(err.Error(), "unknown flag: --no-such-flag") {
			t.Errorf("got %v, want the API server's complaint", err)
		}
	})
	t.Run("a missing program", func(t *testing.T) {
		for _, variable := range []string{cluster.BinariesEnv, "HOME", "XDG_CACHE_HOME"} {
			t.Setenv(variable, t.TempDir())
		}
		_, err := cluster.Start(t.Context(), cluster.Options{})
		if err == nil || !strings.Contains(err.Error(), "make control-plane") {
			t.Errorf("got %v, want the command that fetches etcd", err)
		}
	})
}

func TestClusterEndsWithAKilledParent(t *testing.T) {
	const asParent = "RESEAT_TEST_AS_PARENT"
	if os.Getenv(asParent) != "" {
		c := cluster.StartForTest(t, cluster.Options{NoScheduler: true, NoControllerManager: true, NoKubelets: true})
		fmt.Printf("%s\t%s\n", strings.TrimPrefix(c.Config.Host, "https://"), c.Dir)
		_, _ = os.Stdin.Read(make([]byte, 1)) // until it is killed
		return
	}
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	parent := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), asParent+"=1")
	_, err := parent.StdinPipe()
	must(t, err)
	output, err := parent.StdoutPipe()
	must(t, err)
	must(t, parent.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	address, dir, ok := strings.Cut(strings.TrimSpace(line), "\t")
	if !ok {
		t.Fatalf("the parent said %q", line)
	}

	must(t, parent.Process.Kill())
	_ = parent.Wait() // it reports the kill
	must(t, cluster.Until(ctx, func(context.Context) error {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is still there", dir)
		}
		if conn, err := net.Dial("tcp", address); err == nil {
			return errors.Join(errors.New("the API server still listens"), conn.Close())
		}
		return nil
	}))
}
