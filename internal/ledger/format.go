package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// formatVersion rises only with a change that an older Reseat would misread.
	formatVersion = 1

	stateKey  = "ledger.json"
	policyKey = "last-good-policy"

	// Together these stay under the 1 MiB that a ConfigMap holds.
	maxState  = 512 << 10
	maxPolicy = 384 << 10
)

// ErrNewerFormat means that a later Reseat wrote the ledger.
var ErrNewerFormat = errors.New("a newer Reseat wrote it")

// Contents is what a ledger holds.
type Contents struct {
	Snapshot
	// Paused is the pause annotation as last seen, for a start without the policy's ConfigMap.
	Paused bool   `json:"paused,omitempty"`
	Policy []byte `json:"-"`
}

type header struct {
	Version int `json:"version"`
}

type document struct {
	header
	Contents
}

// NameFor is the ledger that goes with a policy's ConfigMap.
func NameFor(policy types.NamespacedName) types.NamespacedName {
	return types.NamespacedName{Namespace: policy.Namespace, Name: strings.TrimSuffix(policy.Name, "-policy") + "-ledger"}
}

// Decode reads a ledger's ConfigMap. Where only the state is damaged, it returns the policy with the error.
func Decode(configMap *corev1.ConfigMap) (Contents, error) {
	state := []byte(configMap.Data[stateKey])
	var doc document
	err := json.Unmarshal(state, &doc.header)
	if doc.Version > formatVersion {
		return Contents{}, fmt.Errorf("%w: its format is %d, and this one reads %d", ErrNewerFormat, doc.Version, formatVersion)
	}
	if err == nil && doc.Version < 1 {
		err = errors.New("it has no version")
	}
	if err == nil {
		err = json.Unmarshal(state, &doc)
	}
	if err != nil {
		doc.Contents, err = Contents{}, fmt.Errorf("%s is damaged: %w", stateKey, err)
	}
	if doc.Policy = configMap.BinaryData[policyKey]; doc.Policy == nil && configMap.Data[policyKey] != "" {
		doc.Policy = []byte(configMap.Data[policyKey])
	}
	return doc.Contents, err
}

// Encode writes the contents into a ConfigMap and leaves its other keys alone.
func Encode(contents Contents, into *corev1.ConfigMap) error {
	state, err := json.Marshal(document{header{formatVersion}, contents})
	for err == nil && len(state) > maxState {
		shrink(&contents.Snapshot)
		state, err = json.Marshal(document{header{formatVersion}, contents})
	}
	if err != nil {
		return err
	}
	if into.Data == nil {
		into.Data = map[string]string{}
	}
	into.Data[stateKey] = string(state)
	delete(into.Data, policyKey)
	delete(into.BinaryData, policyKey)
	switch {
	case len(contents.Policy) == 0 || len(contents.Policy) > maxPolicy:
	case utf8.Valid(contents.Policy):
		into.Data[policyKey] = string(contents.Policy)
	case into.BinaryData == nil:
		into.BinaryData = map[string][]byte{policyKey: contents.Policy}
	default:
		into.BinaryData[policyKey] = contents.Policy
	}
	return nil
}

// shrink drops, from the list that takes the most bytes, the quarter that matters least.
func shrink(m *Snapshot) {
	evictions, churn, backoffs, inFlight := size(m.Evictions), size(m.Churn), size(m.Backoffs), size(m.InFlight)
	switch max(evictions, churn, backoffs, inFlight) {
	case churn:
		m.Churn = cut(m.Churn)
	case evictions:
		m.Evictions = cut(m.Evictions)
	case backoffs:
		m.Backoffs = cut(m.Backoffs)
	default:
		m.InFlight = cut(m.InFlight)
	}
}

func size[T any](list []T) int {
	text, _ := json.Marshal(list) // the whole has just been encoded without an error
	return len(text)
}

func cut[T any](list []T) []T { return list[len(list)/4+1:] }
