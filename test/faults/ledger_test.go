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
func (s *scene) moveWeb(r replica) {
	s.t.Helper()
	web := s.place("web", 2, "a")
	s.taint("a")
	s.awaitLayout("web", scenario.Layout{"b": 2})
	r.finish()
	s.wantEvicted(web)
}

func (s *scene) plantLedger(state string) *corev1.ConfigMap {
	s.t.Helper()
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ledgerName.Name}, Data: map[string]string{"ledger.json": state}}
	configMap, err := s.Client.CoreV1().ConfigMaps(ledgerName.Namespace).Create(s.ctx, configMap, metav1.CreateOptions{})
	s.must(err)
	return configMap
}

func TestBadEditAndRestartIsNoCrashLoop(t *testing.T) {
	s := newScene(t, taintPolicy, "a", "b")
	first := s.start()
	s.awaitLedger("the policy", func(c ledger.Contents) bool { return string(c.Policy) == taintPolicy })
	s.setPolicy(taintPolicy + "safety: {mode: Maybe}")
	hash := first.await("Policy rejected").Field("keeping")
	first.Kill()

	second := s.start()
	second.await("Policy rejected", "keeping", hash)
	s.must(second.Stop(s.ctx))
	// The ledger that a fallback wrote is as good.
	third := s.start()
	third.await("Policy rejected", "keeping", hash)
	third.awaitRoute("/metrics", http.StatusOK, "reseat_policy_last_reload_successful 0")
	s.moveWeb(third)
}

func TestMissingLedger(t *testing.T) {
	s := newScene(t, taintPolicy, "a", "b")
	r := s.start()
	r.await("Ledger not found")
	s.awaitLedger("the policy", func(c ledger.Contents) bool { return len(c.Policy) > 0 })
	s.must(s.installation.Forget(s.ctx)) // and it goes missing again while Reseat runs
	s.moveWeb(r)
	s.awaitLedgerEvictions(2)
}

func TestDamagedLedger(t *testing.T) {
	s := newScene(t, taintPolicy, "a", "b")
	s.plantLedger(`{"version":1,"evictions":[{"at":`)
	r := s.start()
	r.await("Ledger not read")
	s.moveWeb(r)
	s.awaitLedgerEvictions(2)
}

func TestLedgerOfThingsThatDoNotExist(t *testing.T) {
	s := newScene(t, taintPolicy+"safety: {maxInFlight: 1}", "a", "b")
	s.place("bystander", 1, "b")
	s.plantLedger(fmt.Sprintf(`{"version":1, "churn":[{}], "backoffs":[{}], "inFlight":[{},
		{"profile":"old","strategy":"Gone","at":%[1]q,"kind":"OptionalMove","workload":{"kind":"Deployment","namespace":"gone","name":"gone"},"uid":"1","node":"x","destination":"y"},
		{"profile":"old","strategy":"Gone","at":%[1]q,"kind":"RequiredMove","workload":{"kind":"Deployment","namespace":"default","name":"bystander"},"uid":"2","node":"x","destination":"y"}
	]}`, time.Now().Format(time.RFC3339)))
	r := s.start()
	r.await("Ledger loaded", "inFlight", "3")
	s.moveWeb(r)
}

func TestNewerLedger(t *testing.T) {
	s := newScene(t, taintPolicy, "a", "b")
	planted := s.plantLedger(`{"version":2}`)
	r := s.start()
	s.moveWeb(r)
	r.wantLines(1, "Ledger not read")
	r.wantLines(0, "Ledger not written")
	found, err := s.Client.CoreV1().ConfigMaps(ledgerName.Namespace).Get(s.ctx, ledgerName.Name, metav1.GetOptions{})
	if err != nil || found.ResourceVersion != planted.ResourceVersion {
		t.Errorf("the ledger is now %v: %v", found.Data, err)
	}
}

func TestUnwritableLedger(t *testing.T) {
	writes := func(r cluster.Request) bool {
		return r.Method != http.MethodGet && strings.Contains(r.Path, "/configmaps")
	}
	s := newScene(t, taintPolicy, "a", "b")
	s.proxy.Intercept(writes, -1, cluster.Reply(apierrors.NewForbidden(corev1.Resource("configmaps"), ledgerName.Name, errors.New("over quota"))))
	r := s.start()
	s.moveWeb(r)
	r.wantLines(1, "Ledger not written")
}
