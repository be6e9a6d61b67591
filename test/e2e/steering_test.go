package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

var returnsSteered = policy{strategy: tolerated, top: "moves: {steer: true}"}

// steered is a cluster of the nodes a, b and c, to which a spot node can return.
type steered struct{ *environment }

func beginSteered(t *testing.T) steered {
	t.Helper()
	return steered{begin(t, steering, "a", "b", "c")}
}

// launchSteering routes the webhook to a new process, and does not wait.
func (s steered) launchSteering() *scenario.Reseat {
	s.T.Helper()
	flag, err := s.RouteWebhook(s.Ctx)
	s.Must(err)
	return s.launch(flag)
}

func (s steered) startSteering(p policy) *scenario.Reseat {
	s.T.Helper()
	s.SetPolicy(p.String())
	r := s.launchSteering()
	r.Await("Webhook reachable")
	r.Await("Evaluated", "trigger", "Startup")
	return r
}

// addSpot adds a small node, which the scheduler would not choose.
func (s steered) addSpot() {
	s.T.Helper()
	spot := withCPU("spot", "500m")
	spot.Taints = []corev1.Taint{{Key: spotTaint, Effect: corev1.TaintEffectNoSchedule}}
	s.AddNodes(spot)
}

// wantNothingLeft waits until web's pods have no gate, nomination or rule from Reseat.
func (s steered) wantNothingLeft() {
	s.T.Helper()
	s.Until(func() error {
		pods, err := s.Pods(s.Ctx, "web")
		for _, pod := range pods {
			if len(pod.Spec.SchedulingGates) > 0 || pod.Status.NominatedNodeName != "" || pod.Spec.Affinity != nil || strings.Contains(fmt.Sprint(pod.Labels, pod.Annotations), "reseat/") {
				err = errors.Join(err, fmt.Errorf("pod %s has a trace of steering", pod.Name))
			}
		}
		return err
	})
}

func isNomination(r cluster.Request) bool {
	return isPodPatch(r) && strings.Contains(string(r.Body), `"nominatedNodeName":"`)
}

func TestSteeringReturnsEveryReplicaToItsToleratedNode(t *testing.T) {
	t.Parallel()
	for _, moves := range []string{"{steer: true}", "{steer: true, surge: Always}"} {
		t.Run(moves, func(t *testing.T) {
			s := beginSteered(t)
			s.Place("web", layout{"a": 1, "b": 1, "c": 1}, fixture.Tolerates(spotTaint))
			old, p := s.PodNames("web"), policy{strategy: tolerated, top: "moves: " + moves}
			r := s.startSteering(p)
			s.addSpot()
			r.AwaitCount(3, "Pod replaced", "node", "spot", "helped", "true")
			s.AwaitLayout("web", layout{"spot": 3})
			r.WantCount(3, "Evicted pod", "steered", "true", "destination", "spot")
			r.WantRest(p)
			r.WantEvicted(old...)
			s.wantNothingLeft()
			r.WantCount(0, "Gate lifted")
		})
	}
}

func TestSteeringAStatefulSet(t *testing.T) {
	s := beginSteered(t)
	s.Must(s.Create(s.Ctx, scenario.StatefulSet("db", 2, fixture.Tolerates(spotTaint))))
	s.AwaitReady("db", 2)
	r := s.startSteering(returnsSteered)
	s.addSpot()
	s.AwaitLayout("db", layout{"spot": 2})
	r.WantEvicted("default/db-0", "default/db-1")
}

func TestSteeringFindsOneNodeAmong400(t *testing.T) {
	t.Parallel()
	s := steered{&environment{steering.Borrow(t)}} // without an agent on each node
	for i := range 399 {
		s.AddNodes(cluster.Node{Name: "node-" + strconv.Itoa(i)})
	}
	s.Must(s.Create(s.Ctx, scenario.Deployment("web", 10, fixture.Prefers("pool", "spot"))))
	s.AwaitReady("web", 10)
	old := s.PodNames("web")
	s.SetPolicy(policy{
		strategy: "RemovePodsViolatingNodeAffinity", args: "nodeAffinityType: [preferredDuringSchedulingIgnoredDuringExecution]", top: "moves: {steer: true}",
	}.String())
	flag, err := s.RouteWebhook(s.Ctx)
	s.Must(err)
	r := s.Launch(s.NewProxy(s.Installation.Access), flag)
	r.Await("Webhook reachable")
	s.AddNodes(cluster.Node{Name: "spot", Labels: map[string]string{"pool": "spot"}})
	r.AwaitCount(10, "Pod replaced", "node", "spot")
	s.AwaitLayout("web", layout{"spot": 10})
	r.WantEvicted(old...)
}

func TestSteeringNeverKeepsAPodFromStarting(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(steered, *scenario.Reseat){
		"killed": func(_ steered, r *scenario.Reseat) { r.Kill() },
		"hung":   func(s steered, r *scenario.Reseat) { s.Must(r.Signal(syscall.SIGSTOP)) },
		"unreachable": func(s steered, r *scenario.Reseat) {
			_, err := s.RouteWebhook(s.Ctx)
			s.Must(err)
			r.WantWords(r.Await("Cannot steer"), "reason", "does not reach the webhook")
		},
		"running": func(steered, *scenario.Reseat) {},
	} {
		t.Run(name, func(t *testing.T) {
			s := beginSteered(t)
			r := s.startSteering(returnsSteered)
			fault(s, r)
			s.Must(s.Create(s.Ctx, scenario.Deployment("web", 2)))
			s.AwaitReady("web", 2)
			if patches := r.Proxy.Requests(isPodPatch); len(patches) > 0 {
				t.Errorf("%d pods that nobody expected were patched", len(patches))
			}
		})
	}
}

func TestSteeringLeavesAnotherControllersGate(t *testing.T) {
	s := beginSteered(t)
	queue := corev1.PodSchedulingGate{Name: "example.com/queue"}
	old := s.Place("web", layout{"a": 1}, fixture.Tolerates(spotTaint))["a"][0]
	r := s.startSteering(returnsSteered)
	arrived, release := r.HoldNextEviction()
	s.addSpot()
	arrived()
	// As a webhook that runs earlier would. The Deployment is paused, so that it does not roll out.
	s.kubectl("rollout", "pause", "deployment/web")
	s.kubectl("patch", "replicaset", "web-6d4b9", "-p", `{"spec":{"template":{"spec":{"schedulingGates":[{"name":"example.com/queue"}]}}}}`)
	release()
	r.Await("Evicted pod", "pod", old)
	waiting := scenario.Bare(s.AwaitPending("web"))

	both := fixture.Pod("both", "", func(p *corev1.Pod) {
		p.Spec.SchedulingGates = []corev1.PodSchedulingGate{queue, {Name: "reseat/steer"}}
	})
	s.Must(s.Create(s.Ctx, both))
	r.Await("Gate lifted", "pod", "default/both")
	for _, name := range []string{waiting, "both"} {
		pod, err := s.Client.CoreV1().Pods(scenario.Namespace).Get(s.Ctx, name, metav1.GetOptions{})
		if s.Must(err); !slices.Equal(pod.Spec.SchedulingGates, []corev1.PodSchedulingGate{queue}) || pod.Status.NominatedNodeName != "" {
			t.Errorf("pod %s has the gates %v and the nomination %q", name, pod.Spec.SchedulingGates, pod.Status.NominatedNodeName)
		}
	}
}

// holdNomination returns once the replacement is gated. Reseat's nomination goes on when release is called.
func (s steered) holdNomination(r *scenario.Reseat) (release func()) {
	s.T.Helper()
	var came atomic.Bool
	released := make(chan struct{})
	r.Proxy.Intercept(isNomination, 1, func(w http.ResponseWriter, request *http.Request, forward http.Handler) {
		came.Store(true)
		select {
		case <-released:
			forward.ServeHTTP(w, request)
		case <-request.Context().Done():
		}
	})
	s.addSpot()
	s.Until(func() error {
		if !came.Load() {
			return errors.New("no pod was nominated")
		}
		return nil
	})
	return func() { close(released) }
}

func TestSteeringLeavesNoGateBehind(t *testing.T) {
	t.Parallel()
	unsteered := policy{strategy: tolerated}
	for name, free := range map[string]func(steered, *scenario.Reseat, func()){
		"the standby": func(s steered, leader *scenario.Reseat, gate func()) {
			standby := s.launch("--webhook-port=0")
			standby.Await("Standing by")
			gate()
			leader.Kill()
			standby.Await("Gate lifted")
			standby.WantCount(0, "Lease acquired")
		},
		"the next process, which does not steer": func(s steered, r *scenario.Reseat, gate func()) {
			gate()
			r.Kill()
			s.SetPolicy(unsteered.String())
			s.launch("--webhook-port=0").Await("Gate lifted")
		},
		"a process that is stopping": func(s steered, r *scenario.Reseat, gate func()) {
			gate()
			s.Must(r.Stop(s.Ctx))
			r.WantCount(1, "Gate lifted")
		},
		"cleanup": func(s steered, r *scenario.Reseat, gate func()) {
			gate()
			r.Kill()
			s.Must(scenario.Lacks(s.cleanup(s.Installation.Access), "gate lifted"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := beginSteered(t)
			s.Place("web", layout{"a": 1}, fixture.Tolerates(spotTaint))
			r := s.startSteering(returnsSteered)
			free(s, r, func() { s.holdNomination(r) })
			s.AwaitReady("web", 1)
			s.wantNothingLeft()
		})
	}
}

func TestSteeringIsJudgedOnWhereThePodLands(t *testing.T) {
	s := beginSteered(t)
	old := s.Place("web", layout{"a": 1}, fixture.Tolerates(spotTaint))["a"][0]
	r := s.startSteering(returnsSteered)
	release := s.holdNomination(r)
	s.Must(s.Create(s.Ctx, fixture.Pod("hog", "spot", fixture.CPU("450m"), fixture.Tolerates(spotTaint))))
	s.awaitOutput([]string{"get", "pod", "hog"}, "Running")
	release()
	r.WantWords(r.Await("Steering missed", "pod", old, "destination", "spot"), "reason", "did not follow the nomination")
	r.Await("Pod replaced", "pod", old, "helped", "false")
	r.Await("Backing off", "workload", workload("web"))
	s.wantNothingLeft()
}

func TestSteeringWithdrawsFromAPodThatFitsNowhere(t *testing.T) {
	s := beginSteered(t)
	s.kubectl("create", "priorityclass", "polite", "--value=0", "--preemption-policy=Never") // the scheduler then keeps a nomination
	s.Place("web", layout{"a": 1}, fixture.Tolerates(spotTaint), func(p *corev1.Pod) { p.Spec.PriorityClassName = "polite" })
	r := s.startSteering(returnsSteered)
	release := s.holdNomination(r)
	s.kubectl("cordon", "a", "b", "c", "spot")
	release()
	s.awaitOutput([]string{"get", "pods", "-l", "app=web", "-o", "jsonpath={..conditions[*].reason}"}, "Unschedulable")
	s.wantNothingLeft()
}

// Outside a cluster each replica has a URL, and the leader points the configuration at its own.
func TestSteeringByURLAcrossAChangeOfLeader(t *testing.T) {
	s := steered{begin(t, steady, "a", "b", "c")}
	s.SetPolicy(returnsSteered.String())
	s.Place("web", layout{"a": 1, "b": 1}, fixture.Tolerates(spotTaint))
	launch := func() *scenario.Reseat {
		port, err := cluster.FreePort()
		s.Must(err)
		return s.Launch(s.NewProxy(s.Access), fmt.Sprint("--webhook-url=https://127.0.0.1:", port))
	}
	leader := launch()
	leader.Await("Webhook reachable")
	standby := launch()
	standby.Await("Standing by")
	s.Must(leader.Stop(s.Ctx))
	standby.Await("Webhook reachable")
	s.addSpot()
	s.AwaitLayout("web", layout{"spot": 2})
	standby.WantCount(2, "Evicted pod", "steered", "true")
	standby.Kill()
	s.Must(scenario.Lacks(s.cleanup(s.Access), "mutatingwebhookconfiguration/reseat-local: deleted"))
}

func TestSteeringWithoutAWebhookSaysSo(t *testing.T) {
	s := steered{begin(t, steady, "a", "b", "c")}
	old := s.Place("web", layout{"a": 1}, fixture.Tolerates(spotTaint))["a"][0]
	s.addSpot()
	r := s.start(returnsSteered)
	r.WantWords(r.Await("Pod not evicted", "pod", old), "reason", "moves.steer cannot help", "--webhook-port")
	r.WantCount(1, "Cannot steer")
	r.WantEvicted()
}
