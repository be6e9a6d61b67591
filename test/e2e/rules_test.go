package e2e

import (
	"fmt"
	"testing"
	"time"
)

const matching = "RemovePodsMatching"

// deadlocked reads a condition's reason, which the watch cuts out unless an expression is about nodes.
const deadlocked = `name: deadlock, nodeExpression: 'object.status.conditions.exists(c, c.type == "KernelDeadlock" && c.reason == "DockerHung")'`

// reportDeadlock sets a condition as node-problem-detector does.
func (s *environment) reportDeadlock(node string) {
	s.T.Helper()
	patch := `{"status": {"conditions": [{"type": "KernelDeadlock", "status": "True", "reason": "DockerHung"}]}}`
	_, err := s.Client.CoreV1().Nodes().PatchStatus(s.Ctx, node, []byte(patch))
	s.Must(err)
}

func TestANodeConditionMovesThatNodesPods(t *testing.T) {
	s := beginSteered(t)
	pods := s.Place("web", layout{"a": 2, "b": 2, "c": 2})
	r := s.startSteering(policy{strategy: matching, args: "rules: [{" + deadlocked + "}]", top: "moves: {steer: true}"})

	s.reportDeadlock("c")
	for _, pod := range pods["c"] {
		r.WantWords(r.Await("Evicted pod", "pod", pod, "strategy", matching, "trigger", "NodeChanged"), "reason", `rule "deadlock" matches node c`)
		r.Await("Pod replaced", "pod", pod, "helped", "true")
	}
	s.AwaitLayout("web", layout{"a": 3, "b": 3})
	r.WantEvicted(pods["c"]...)
	r.WantCount(0, "Missing permission")
	r.WantCount(0, "Expressions changed")
}

func TestANodeConditionMovesPodsOnlyWithinTheScope(t *testing.T) {
	s := beginSteered(t)
	s.kubectl("label", "node", "c", "pool=spot")
	web := s.Place("web", layout{"a": 1, "b": 1, "c": 1})
	s.Place("api", layout{"a": 1, "c": 1})
	r := s.startSteering(policy{
		strategy: matching, args: "rules: [{" + deadlocked + "}]", scope: "nodeSelector: pool=spot, podSelector: app=web", top: "moves: {steer: true}",
	})

	// Events of one kind arrive in order, so b's has been acted on when c's is.
	s.reportDeadlock("b")
	s.kubectl("cordon", "b")
	s.reportDeadlock("c")
	r.Await("Pod replaced", "pod", web["c"][0], "helped", "true")
	s.AwaitLayout("web", layout{"a": 2, "b": 1})
	r.WantEvicted(web["c"]...)

	s.kubectl("label", "node", "b", "pool=spot")
	r.Await("Pod replaced", "pod", web["b"][0], "helped", "true")
	s.AwaitLayout("web", layout{"a": 3})
	s.AwaitLayout("api", layout{"a": 1, "c": 1})
	r.WantEvicted(web["c"][0], web["b"][0])
}

func TestANewRuleListsAgainAndWaitsItsTime(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.Place("web", layout{"a": 1, "b": 1})
	s.reportDeadlock("a")
	s.kubectl("cordon", "a")
	r := s.start(policy{strategy: duplicates})

	const failing = `name: failing, action: Remove, podExpression: 'object.metadata.annotations["absent"] == "x"'`
	edited := time.Now()
	r.SetPolicy(policy{strategy: matching, args: fmt.Sprintf("rules: [{%s, for: 3s}, {%s}]", deadlocked, failing)}.String())
	wantAfter(t, r.Await("Evicted pod", "pod", pods["a"][0]), edited, 3*time.Second)
	s.AwaitLayout("web", layout{"b": 2})
	r.WantEvicted(pods["a"]...)
	r.WantCount(2, "Expressions changed")
	r.WantCount(1, "Expression failed")
}
