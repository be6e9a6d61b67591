package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

var (
	noon       = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	duplicates = decision.Strategy{Profile: "balance", Name: "RemoveDuplicates"}
	web        = cluster.Ref{Kind: cluster.KindDeployment, Namespace: "shop", Name: "web"}
	exported   = cmpopts.IgnoreUnexported(Spent{})
)

// sample has every field set, and is what testdata/version-1.json holds.
func sample() Contents {
	until, delay := noon.Add(5*time.Minute), 5*time.Minute
	return Contents{Paused: true, Policy: []byte("kind: DeschedulerPolicy\n"), Snapshot: Snapshot{
		Evictions: []Spent{{Strategy: duplicates, At: noon, UID: "uid-1", Namespace: "shop", Node: "node-a"}},
		Churn:     []Churn{{Workload: web, Moves: []time.Time{noon}}},
		Backoffs: []Backoff{
			{Strategy: duplicates, Penalty: Penalty{Strikes: 1}},
			{Strategy: duplicates, Workload: web, Penalty: Penalty{Until: until, Delay: delay, Reason: "it came back", Revision: "5d4f"}},
			{Node: "node-c", Penalty: Penalty{Until: until, Delay: delay, Reason: "new pods needed the node after all"}},
		},
		InFlight: []Move{{
			Strategy: duplicates, At: noon, Kind: decision.OptionalMove, Workload: web, Revision: "5d4f", Pod: "web-1", UID: "uid-1",
			Node: "node-a", Destination: "node-b", CostBefore: 2, BadState: true, Judged: true,
		}},
	}}
}

func roundTrip(t *testing.T, contents Contents, through *corev1.ConfigMap) Contents {
	t.Helper()
	if err := Encode(contents, through); err != nil {
		t.Fatal(err)
	}
	decoded, err := Decode(through)
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

// Ledgers in this format are in clusters, so the sample must never be changed to fit the code.
func TestVersion1IsReadAndWrittenAsTheSample(t *testing.T) {
	text, err := os.ReadFile("testdata/version-1.json")
	if err != nil {
		t.Fatal(err)
	}
	got, err := Decode(&corev1.ConfigMap{Data: map[string]string{"ledger.json": string(text), "last-good-policy": "kind: DeschedulerPolicy\n"}})
	if diff := cmp.Diff(sample(), got, exported); err != nil || diff != "" {
		t.Errorf("read: %v (-want +got):\n%s", err, diff)
	}

	var written corev1.ConfigMap
	var compact bytes.Buffer
	if err := errors.Join(Encode(sample(), &written), json.Compact(&compact, text)); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string]string{"ledger.json": compact.String(), "last-good-policy": "kind: DeschedulerPolicy\n"}, written.Data); diff != "" {
		t.Errorf("written (-want +got):\n%s", diff)
	}
}

func TestPolicyIsKeptByteForByteAndOtherKeysStay(t *testing.T) {
	configMap := &corev1.ConfigMap{Data: map[string]string{"note": "mine"}, BinaryData: map[string][]byte{"blob": {1}}}
	for _, step := range []struct{ policy, want []byte }{
		{[]byte("text"), []byte("text")},
		{[]byte{0xff, 0xfe, 'a', 0}, []byte{0xff, 0xfe, 'a', 0}},
		{[]byte("text again"), []byte("text again")},
		{make([]byte, maxPolicy+1), nil}, // and not the one before, which is no longer in force
	} {
		if got := roundTrip(t, Contents{Policy: step.policy}, configMap).Policy; !bytes.Equal(got, step.want) {
			t.Errorf("policy = %.20q, want %q", got, step.want)
		}
		if configMap.Data["note"] != "mine" || len(configMap.BinaryData["blob"]) != 1 {
			t.Fatalf("storing %.20q lost another key", step.policy)
		}
	}
}

func TestLargeLedgerLosesItsOldestEntries(t *testing.T) {
	contents := sample()
	contents.Policy = bytes.Repeat([]byte("#"), maxPolicy)
	for i := range 20_000 {
		contents.Evictions = append(contents.Evictions, Spent{Strategy: duplicates, At: noon, UID: types.UID(fmt.Sprint(i))})
	}
	var configMap corev1.ConfigMap
	got := roundTrip(t, contents, &configMap)

	if size := configMap.Size(); size > corev1.MaxSecretSize {
		t.Errorf("the ConfigMap has %d bytes, which the API server refuses", size)
	}
	if len(got.Evictions) < 2000 {
		t.Errorf("only %d evictions are left", len(got.Evictions))
	}
	contents.Evictions = contents.Evictions[len(contents.Evictions)-len(got.Evictions):]
	if diff := cmp.Diff(contents, got, exported); diff != "" {
		t.Errorf("(-want +got):\n%.2000s", diff)
	}
}

func TestOneHugeEntryDoesNotPushTheOtherListsOut(t *testing.T) {
	contents := sample()
	contents.Churn[0].Moves = slices.Repeat([]time.Time{noon}, 30_000)
	got := roundTrip(t, contents, &corev1.ConfigMap{})
	contents.Churn = nil
	if diff := cmp.Diff(contents, got, exported); diff != "" {
		t.Errorf("(-want +got):\n%.2000s", diff)
	}
}

func TestDamagedStateYieldsOnlyThePolicy(t *testing.T) {
	for _, state := range []string{
		"", "null", "[]", "{}", `{"version":0}`, `{"version":"1"}`, `{"version":1,"evictions":[{"uid":`,
		`{"version":1,"paused":true,"evictions":[{"at":"noon"}]}`, `{"version":1,"evictions":[{"uid":"a"}],"backoffs":7}`,
	} {
		got, err := Decode(&corev1.ConfigMap{Data: map[string]string{stateKey: state, policyKey: "good"}})
		if err == nil || errors.Is(err, ErrNewerFormat) {
			t.Errorf("%s: error = %v, want damage", state, err)
		}
		if diff := cmp.Diff(Contents{Policy: []byte("good")}, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", state, diff)
		}
	}
}

func TestNewerFormatYieldsNothing(t *testing.T) {
	got, err := Decode(&corev1.ConfigMap{Data: map[string]string{stateKey: `{"version":2,"evictions":"of another shape"}`, policyKey: "later"}})
	if !errors.Is(err, ErrNewerFormat) || !cmp.Equal(got, Contents{}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestUnknownFieldsOfVersion1AreIgnored(t *testing.T) {
	got, err := Decode(&corev1.ConfigMap{Data: map[string]string{stateKey: `{"version":1,"paused":true,"addedLater":[1]}`}})
	if err != nil || !got.Paused {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNameFor(t *testing.T) {
	for policy, want := range map[string]string{"reseat-policy": "ops/reseat-ledger", "descheduler": "ops/descheduler-ledger"} {
		if got := NameFor(types.NamespacedName{Namespace: "ops", Name: policy}).String(); got != want {
			t.Errorf("NameFor(%s) = %s, want %s", policy, got, want)
		}
	}
}
