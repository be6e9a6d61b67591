package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/test/scenario"
)

// basePolicy names the policy, since an earlier test on the cluster may have left a chart's.
const basePolicy = "--configmap=" + scenario.ReseatNamespace + "/" + scenario.PolicyConfigMap

// onRequest has a strategy that a cordon does not set off.
var onRequest = policy{strategy: lifetime, args: "maxPodLifeTimeSeconds: 86400", top: "moves: {surge: WhenNeeded}"}

// wantDrainState takes node a's cordon and the first word of its annotation, as "true|false".
func (s *environment) wantDrainState(want string) {
	s.T.Helper()
	got, _, _ := strings.Cut(s.kubectl("get", "node", "a", "-o", `jsonpath={.spec.unschedulable}|{.metadata.annotations.reseat/drain}`), ",")
	if got != want {
		s.T.Errorf("node a has the cordon and annotation %q, want %q", got, want)
	}
}

func TestDrainMovesLoneReplicasAndListsWhatBlocks(t *testing.T) {
	s := beginLone(t, surging).behindBudget()
	other := s.Place("other", layout{"a": 1})["a"][0]
	s.Must(s.Create(s.Ctx, scenario.PDB("other", "other", 1)))
	s.KeepAvailable("other", 1)
	cache := s.Place("cache", layout{"a": 1}, fixture.Scratch)["a"][0]
	s.SetPolicy(onRequest.String())

	s.reseat("drain", "a").want(2, "no Reseat controller answered")
	s.reseat("drain", "a", "--dry-run", basePolicy).want(1, s.old+": would move from a to b, starting its replacement first", cache+": blocked")
	s.wantDrainState("|")

	r := s.start(onRequest)
	r.Await("PodMoves synced")
	s.reseat("drain", "a").want(1, s.old+": moved from a to b", other+": moved from a to b", "with no downtime",
		"not drained, with 1 pod left", cache+": blocked: it has the emptyDir volume", "--delete-emptydir-data", "reseat drain --cancel a")
	s.wantMoved()
	s.wantDrainState("true|true")
	r.WantEvicted(s.old, other)

	s.reseat("drain", "-l", "kubernetes.io/hostname=a", "--delete-emptydir-data").want(0, "node/a: drained")
	s.wantDrainState("true|false")
	s.reseat("drain", "a", "--cancel").want(0, "uncordoned")
	s.wantDrainState("|")

	s.awaitPodMoves(3, decision.PhaseSucceeded)
	s.Must(r.Stop(s.Ctx))
	s.start(onRequest).Await("PodMoves synced")
	s.reseat("history", "-A", "--since", "1h").want(0, s.old, other, cache, "RequestedDrain: node a is being drained")
	if listed := s.reseat("history", "deployment/solo").want(0, s.old, "none"); strings.Contains(listed, other) {
		t.Errorf("the history of solo has another workload's pod")
	}
	s.reseat("explain", basePolicy, "pod", s.old).want(0, "is gone", "moved from a to b")
	s.reseat("explain", basePolicy, "deploy/solo").want(0, "default/Deployment/solo", "History", s.old)
	s.awaitOutput([]string{"get", "podmoves", "-A"}, "PHASE", "DOWNTIME", scenario.Bare(cache), "Succeeded", "RequestedDrain")
}

func TestMoveLandsOnTheNodeThatWasAskedFor(t *testing.T) {
	s := beginSteered(t)
	s.AddNodes(withCPU("small", "500m"))
	pods := s.Place("web", layout{"a": 2})["a"]
	r := s.startSteering(policy{strategy: taints, top: "moves: {steer: true}"})
	r.Await("PodMoves synced")

	s.reseat("move", pods[0], "--to", "small", "--dry-run", basePolicy).want(0, "would move from a to small")
	s.reseat("move", pods[0], "--to", "nowhere").want(1, "refused: there is no node nowhere")
	var m podmove.PodMove
	s.Must(json.Unmarshal([]byte(s.reseat("move", "pod/"+scenario.Bare(pods[0]), "--to", "small", "-o", "json").want(0, "moved from a to small")), &m))
	if m.Kind != "PodMove" || m.Status.To != "small" || !m.Status.Steered || !*m.Status.Helped || m.Status.FinishedAt.IsZero() {
		t.Errorf("got %+v", m)
	}
	s.AwaitLayout("web", layout{"a": 1, "small": 1})
	r.WantEvicted(pods[0])
}

func TestStoppingTheCommandDoesNotStopTheMove(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.Place("web", layout{"a": 2})["a"]
	s.reseat("move", pods[0]).want(2, "no Reseat controller answered")
	s.awaitPodMoves(0, "")
	r := s.start(onTaints)
	r.Await("PodMoves synced")
	s.patchPolicyConfigMap(`{"metadata":{"annotations":{"reseat/paused":"true"}}}`)
	r.Await("Paused")

	waiting := s.reseat("move", pods[0]).await("held by the paused check")
	s.Must(waiting.Process.Signal(os.Interrupt))
	waiting.want(130, "kubectl delete podmove "+scenario.Bare(pods[0]))
	_, cancel, _ := strings.Cut(s.reseat("move", pods[1], "--timeout", "100ms").await("kubectl delete podmove ").err.String(), "kubectl ")
	s.kubectl(strings.Fields(cancel)...)
	r.AwaitMetric(1, "reseat_held_pods", `check="paused"`)

	s.patchPolicyConfigMap(`{"metadata":{"annotations":null}}`)
	s.awaitPodMoves(1, decision.PhaseSucceeded)
	r.WantEvicted(pods[0])
}

func TestNothingMovesUntilItIsApproved(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	pods := s.Place("web", layout{"a": 2, "b": 1})
	approving := policy{strategy: taints, top: "safety: {mode: Approve}"}
	r := s.start(approving)
	s.Taint("a")
	s.Taint("b")
	s.awaitPodMoves(3, decision.PhaseAwaitingApproval)
	r.AwaitMetric(3, "reseat_proposed_moves")
	r.AwaitMetric(3, "reseat_strategy_measure", `strategy="`+taints+`"`)
	s.Must(s.Untaint(s.Ctx, "b", maintenance))
	withdrawn := s.awaitPodMoves(1, decision.PhaseWithdrawn)[0]
	s.reseat("approve", withdrawn.Name).want(2, "no longer waits")
	s.Must(r.Stop(s.Ctx))
	r.WantEvicted()

	waiting := s.awaitPodMoves(2, decision.PhaseAwaitingApproval)
	s.reseat("approve", "--all", "--dry-run").want(0, waiting[0].Name, waiting[1].Name)
	s.reseat("approve", waiting[0].Name).want(0, "approved: pod "+waiting[0].Spec.Pod)
	r = s.start(approving)
	if done := s.awaitPodMoves(1, decision.PhaseSucceeded)[0]; done.UID != waiting[0].UID {
		t.Errorf("PodMove %s has succeeded, want %s", done.Name, waiting[0].Name)
	}
	r.WantEvicted(scenario.Namespace + "/" + waiting[0].Spec.Pod)
	s.reseat("approve", "--all", "-A").want(0, waiting[1].Name)
	s.awaitPodMoves(2, decision.PhaseSucceeded)
	r.WantEvicted(pods["a"]...)

	r.SetPolicy(policy{strategy: taints, top: "history: {max: 1}"}.String())
	s.awaitPodMoves(0, decision.PhaseWithdrawn)
	s.awaitPodMoves(1, decision.PhaseSucceeded)
}

func TestAPlanIsApprovedByAnyOfItsMoves(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	s.InstallWith(scenario.Consolidation)
	s.ballast("2500m", layout{"b": 1, "c": 1})
	pods := s.Place("web", layout{"a": 2})["a"]
	r := s.start(policy{strategy: highUsage, args: "thresholds: {cpu: 30}", top: "safety: {mode: Approve}"})
	plan := s.awaitPodMoves(2, decision.PhaseAwaitingApproval)
	r.WantCount(0, "Consolidating node")
	s.reseat("approve", plan[1].Name).want(0, plan[0].Name)
	r.Await("Node emptied", "node", "a")
	r.WantEvicted(pods...)
}

const tenants = `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: tenant, namespace: default}
rules:
- {apiGroups: [reseat.github.io], resources: [podmoves], verbs: [get, create, patch]}
- {apiGroups: [reseat.github.io], resources: [podmoves], resourceNames: [trusted], verbs: [approve]}
- {apiGroups: [""], resources: [pods/eviction], resourceNames: [mine], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: tenant, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant}
subjects: [{kind: User, name: tenant, apiGroup: rbac.authorization.k8s.io}]
`

func TestTheAPIServerGuardsRequestsAndApprovals(t *testing.T) {
	s := begin(t, steady)
	s.apply(tenants)
	create := func(name, spec string) []string {
		manifest := fmt.Sprintf("apiVersion: reseat.github.io/v1alpha1\nkind: PodMove\nmetadata: {name: %s}\nspec: %s\n", name, spec)
		return []string{"create", "--validate=false", "-f", s.policyFile(manifest)}
	}
	patch := func(name, spec string) []string {
		return []string{"patch", "podmove", name, "--type=merge", "-p", `{"spec":` + spec + "}"}
	}
	// The policy and the role take a moment to hold.
	s.Until(func() error {
		_, err := s.Kubectl(s.Ctx, append(create("early", "{pod: theirs}"), "--as=tenant", "--dry-run=server")...)
		return scenario.Lacks(fmt.Sprint(err), "permission to evict")
	})
	for _, step := range []struct {
		args    []string
		refusal string
	}{
		{create("theirs", "{pod: theirs}"), "create on pods/eviction, for theirs"},
		{create("elsewhere", "{pod: kube-system/mine}"), "spec.pod"},
		{create("approved", "{pod: mine, approved: true}"), "the verb approve"},
		{create("forged", "{pod: mine, origin: Controller}"), "Only Reseat"},
		{create("mine", "{pod: mine}"), ""},
		{create("trusted", "{pod: mine}"), ""},
		{patch("mine", `{"approved":true}`), "the verb approve"},
		{patch("mine", `{"pod":"theirs"}`), "only spec.approved can change"},
		{patch("mine", `{"to":"a"}`), "only spec.approved can change"},
		{patch("mine", `{"deleteEmptyDirData":true}`), "only spec.approved can change"},
		{patch("trusted", `{"approved":true}`), ""},
	} {
		_, err := s.Kubectl(s.Ctx, append(step.args, "--as=tenant")...)
		if (err == nil) != (step.refusal == "") || scenario.Lacks(fmt.Sprint(err), step.refusal) != nil {
			t.Errorf("kubectl %q: got %v, want the refusal %q", step.args, err, step.refusal)
		}
	}
}

func TestAnUpgradeBringsTheCRDToAControllerThatRanWithout(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	s.InstallWith() // so that the next test gets the base's CRD again
	root, err := scenario.Root()
	s.Must(err)
	uninstall := func() {
		s.kubectl("delete", "-f", filepath.Join(root, "deploy", "base", "podmove-crd.yaml"), "-f", filepath.Join(root, "deploy", "base", "podmove-policy.yaml"))
	}
	helm := func(args ...string) {
		_, err := s.Helm(s.Ctx, append([]string{"upgrade", "--install", "older", filepath.Join(root, "deploy", "chart"), "--namespace=older", "--create-namespace"}, args...)...)
		s.Must(err)
	}
	uninstall()
	helm("--set=podMoves=false")
	s.Installation, err = s.TakeOver(s.Ctx, "older", "older-reseat")
	s.Must(err)
	first := s.Place("web", layout{"a": 1, "c": 1})["a"][0]
	r := s.launch()
	r.WantWords(r.Await("PodMoves unavailable"), "reason", "is not installed")
	s.reseat("history").want(2, "is not installed")
	s.reseat("move", first).want(2, "is not installed")
	s.Taint("a")
	second := r.Await("Pod replaced", "pod", first, "node", "b").Field("replacement")

	helm("--reset-values", "--set=replicas=0")
	r.Await("PodMoves synced")
	s.Taint("b")
	if got := s.awaitPodMoves(1, decision.PhaseSucceeded)[0]; got.Spec.Pod != scenario.Bare(second) || got.Status.Strategy != taints {
		t.Errorf("got the record %+v, want one of %s", got, second)
	}
	s.Must(r.Stop(s.Ctx))
	_, err = s.Helm(s.Ctx, "uninstall", "older", "--namespace=older")
	s.Must(err)
	s.reseat("history").want(0, second)
	uninstall()
}

func TestDrainSaysWhatItCouldNotDo(t *testing.T) {
	s := beginLone(t, steady).behindBudget()
	s.start(policy{strategy: onRequest.strategy, args: onRequest.args}).Await("PodMoves synced")
	s.reseat("drain", "a").want(1, s.old+": blocked: PodDisruptionBudget solo", "will never allow one")
	s.reseat("explain", basePolicy, "pod", s.old).want(0, "RequestedDrain proposes it")

	s.holdNewPods()
	s.kubectl("delete", "pdb", solo)
	s.awaitPodMoves(1, "AwaitingReady")
	s.reseat("drain", "a", "--timeout=1s").want(3, "empty, but with 1 move that did not succeed", s.old+": AwaitingReady")

	s.kubectl("uncordon", "a")
	s.kubectl("cordon", "a")
	s.reseat("drain", "a", "--cancel", "--dry-run=client").want(0, "someone else's")
	s.reseat("drain", "a", "--cancel").want(0, "someone else's")
	s.wantDrainState("true|")
}
