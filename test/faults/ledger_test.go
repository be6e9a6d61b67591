package faults

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// moveWeb moves a small workload from node a to node b, which shows that Reseat carries on.
func (s *environment) moveWeb(r *scenario.Reseat) {
	s.T.Helper()
	web := s.Place("web", scenario.Layout{"a": 2})["a"]
	s.Taint("a")
	s.AwaitLayout("web", scenario.Layout{"b": 2})
	s.finish(r)
	s.WantEvicted(web)
}

func (s *environment) plantLedger(state string) *corev1.ConfigMap {
	s.T.Helper()
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ledgerName.Name}, Data: map[string]string{"ledger.json": state}}
	configMap, err := s.Client.CoreV1().ConfigMaps(ledgerName.Namespace).Create(s.Ctx, configMap, metav1.CreateOptions{})
	s.Must(err)
	return configMap
}

func TestBadEditAndRestartIsNoCrashLoop(t *testing.T) {
	s := begin(t, taintPolicy, "a", "b")
	first := s.start()
	s.awaitLedger("the policy", func(c ledger.Contents) bool { return string(c.Policy) == taintPolicy })
	s.SetPolicy(taintPolicy + "safety: {mode: Maybe}")
	hash := first.Await("Policy rejected").Field("keeping")
	first.Kill()

	second := s.start()
	second.Await("Policy rejected", "keeping", hash)
	s.Must(second.Stop(s.Ctx))
	// The ledger that a fallback wrote is as good.
	third := s.start()
	third.Await("Policy rejected", "keeping", hash)
	third.AwaitRoute("/metrics", http.StatusOK, "reseat_policy_last_reload_successful 0")
	s.moveWeb(third)
}

func TestMissingLedger(t *testing.T) {
	s := begin(t, taintPolicy, "a", "b")
	r := s.start()
	r.Await("Ledger not found")
	s.awaitLedger("the policy", func(c ledger.Contents) bool { return len(c.Policy) > 0 })
	s.Must(s.Installation.Forget(s.Ctx)) // and it goes missing again while Reseat runs
	s.moveWeb(r)
	s.awaitLedgerEvictions(2)
}

func TestDamagedLedger(t *testing.T) {
	s := begin(t, taintPolicy, "a", "b")
	s.plantLedger(`{"version":1,"evictions":[{"at":`)
	r := s.start()
	r.Await("Ledger not read")
	s.moveWeb(r)
	s.awaitLedgerEvictions(2)
}

func TestLedgerOfThingsThatDoNotExist(t *testing.T) {
	s := begin(t, taintPolicy+"safety: {maxInFlight: 1}", "a", "b")
	s.Place("bystander", scenario.Layout{"b": 1})
	s.plantLedger(fmt.Sprintf(`{"version":1, "churn":[{}], "backoffs":[{}], "inFlight":[{},
		{"profile":"old","strategy":"Gone","at":%[1]q,"kind":"OptionalMove","workload":{"kind":"Deployment","namespace":"gone","name":"gone"},"uid":"1","node":"x","destination":"y"},
		{"profile":"old","strategy":"Gone","at":%[1]q,"kind":"RequiredMove","workload":{"kind":"Deployment","namespace":"default","name":"bystander"},"uid":"2","node":"x","destination":"y"}
	]}`, time.Now().Format(time.RFC3339)))
	r := s.start()
	r.Await("Ledger loaded", "inFlight", "3")
	s.moveWeb(r)
}

func TestNewerLedger(t *testing.T) {
	s := begin(t, taintPolicy, "a", "b")
	planted := s.plantLedger(`{"version":2}`)
	r := s.start()
	s.moveWeb(r)
	r.WantCount(1, "Ledger not read")
	r.WantCount(0, "Ledger not written")
	found, err := s.Client.CoreV1().ConfigMaps(ledgerName.Namespace).Get(s.Ctx, ledgerName.Name, metav1.GetOptions{})
	if err != nil || found.ResourceVersion != planted.ResourceVersion {
		t.Errorf("the ledger is now %v: %v", found.Data, err)
	}
}

func TestUnwritableLedger(t *testing.T) {
	writes := func(r cluster.Request) bool {
		return r.Method != http.MethodGet && strings.Contains(r.Path, "/configmaps")
	}
	s := begin(t, taintPolicy, "a", "b")
	s.proxy.Intercept(writes, -1, cluster.Reply(apierrors.NewForbidden(corev1.Resource("configmaps"), ledgerName.Name, errors.New("over quota"))))
	r := s.start()
	s.moveWeb(r)
	r.WantCount(1, "Ledger not written")
}

// With back-off switched off, nothing else in the ledger changes when the timeout passes.
func TestAMoveThatIsJudgedFutileIsSaved(t *testing.T) {
	s := begin(t, taintPolicy+"safety: {replacementTimeout: 3s, backoff: {initial: 0s}}", "a", "b")
	web := s.Place("web", scenario.Layout{"a": 1}, scheduledByTest)["a"]
	r := s.start()
	s.Taint("a")
	s.awaitLedger("the futile move", func(c ledger.Contents) bool { return len(c.InFlight) == 1 && c.InFlight[0].Judged })
	s.Bind("web", "b")
	r.Await("Pod replaced", "pod", web[0], "helped", "false")
	s.finish(r)
	s.WantEvicted(web)
}
