package engine_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

var (
	brokenNode = f.Tainted("broken")
	spotPool   = f.Labelled("pool", "spot")
)

func namespaceOfTeam(team string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.Namespace, Labels: map[string]string{"team": team}}}
}

func TestAScopePicksPodsByTheirNodeUntilItIsRelabelled(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "profile scope: {nodeSelector: pool=spot}"),
		f.Nodes("a", brokenNode, spotPool), f.Nodes("b", brokenNode), f.Nodes("c"), f.App("web", "a b c"))
	r.run(time.Hour)
	r.expectEvicted("web-0")
	expect(r, "holds", len(r.Holds), 0)
	r.expectExplained("web-1", `it is outside the scope of profile test: its node b does not match "pool=spot"`)

	r.apply(f.Node("b", brokenNode, spotPool))
	r.run(0)
	r.expectEvicted("web-0 web-1")
}

func TestATeamOptsInByItsNamespacesLabels(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "profile scope: {namespaceSelector: team=a, podSelector: app=web}"),
		f.Nodes("a", brokenNode), f.Nodes("b"), f.App("web", "a b"), f.App("api", "a b"))
	r.run(time.Hour)
	r.expectHeld(decision.CheckProtection, "cannot be read")

	r.apply(namespaceOfTeam("b"))
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectExplained("web-0", `does not match "team=a"`)

	r.apply(namespaceOfTeam("a"))
	r.run(0)
	r.expectEvicted("web-0")
	r.run(time.Hour)
	r.expectEvicted("web-0")
	r.expectExplained("api-0", `its labels do not match "app=web"`)
}

func TestPodsOutOfScopeStillCount(t *testing.T) {
	r := newEnv(t, f.Policy(spread, "profile scope: {nodeSelector: pool=spot}"),
		f.Nodes("a", f.Zone("x")), f.Nodes("b", f.Zone("x"), spotPool), f.Nodes("c", f.Zone("y")),
		f.App("web", "a a a b", f.Spread(zone, corev1.DoNotSchedule)))
	r.run(time.Hour)
	r.expectWhere("web", "a=3 c=1")
}

func TestOnlyNodesInScopeAreEmptied(t *testing.T) {
	r := newEnv(t, f.Policy(high, "moves: {steer: true}", "profile scope: {nodeSelector: pool=spot}"),
		f.Nodes("a b"), f.Nodes("c", spotPool), f.App("web", "a b c c"))
	r.run(time.Hour)
	r.expectEvicted("web-2 web-3")
}

func TestEachProfileMovesItsOwnWay(t *testing.T) {
	r := newEnv(t, f.Policy("safety: {allowDowntime: false}",
		taints, "profile scope: {podSelector: app=surges}, moves: {surge: WhenNeeded, steer: true}", "---",
		taints, "profile scope: {podSelector: app=stops}, safety: {allowDowntime: true}", "---",
		taints, `profile scope: {podSelector: app=waits}, safety: {allowDowntime: true, windows: [{schedule: "0 14 * * *", duration: 1h}]}`, "---",
		taints, "profile scope: {podSelector: app=stays}"),
		f.Nodes("a", brokenNode), f.Nodes("b"), f.App("surges", "a"), f.App("stops", "a"), f.App("waits", "a"), f.App("stays", "a"))
	r.run(2*time.Hour - time.Second)
	r.expectEvicted("stops-0 surges-0")
	expect(r, "only the one surged and was steered", [...]bool{r.Evictions[0].Verdict.Surge, r.Evictions[0].Verdict.Steered, r.Evictions[1].Verdict.Surge, r.Evictions[1].Verdict.Steered},
		[...]bool{false, false, true, true})
	r.run(time.Hour)
	r.expectEvicted("stops-0 surges-0 waits-0")
	r.expectHeld(decision.CheckAvailability, "allowDowntime is false")
}

func TestAProfileHasAPaceOfItsOwn(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "profile scope: {podSelector: app=fast}, safety: {maxUnavailable: 50%}", "---", taints, "profile scope: {podSelector: app=slow}"),
		f.Nodes("a", brokenNode), f.Nodes("b"), f.App("fast", repeat("a", 6)), f.App("slow", repeat("a", 6)))
	r.run(time.Hour)
	r.expectWhere("fast", "b=6")
	r.expectWhere("slow", "b=6")
	expect(r, "fewest Ready", [2]int{r.leastReady["fast"], r.leastReady["slow"]}, [2]int{3, 5})
}

func TestAProfileHasASurgeTimeoutOfItsOwn(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "profile moves: {surge: Always, surgeTimeout: 1m}"), f.Nodes("a", brokenNode), f.Nodes("b"), f.App("web", "a"))
	r.FakeCluster.Run = func(pod *cluster.Pod) { pod.Ready = false }
	r.run(30 * time.Second)
	expect(r, "detached", len(r.detached()), 1)
	r.restart()
	r.run(31 * time.Second)
	expect(r, "detached after the timeout", len(r.detached()), 0)
	r.expectEvicted("")
}
