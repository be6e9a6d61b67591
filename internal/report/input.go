// Package report answers what Reseat would do and why, by simulating the real
// engine on a copy of a cluster. Its exported structs are the documented JSON
// of `reseat plan`, `explain` and `status`: add fields, but never rename one.
package report

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/policy"
)

// formatVersion rises only with a change that would break a script.
const formatVersion = 1

// Input is everything that an answer depends on. No answer changes it.
type Input struct {
	Cluster *cluster.Cluster
	Policy  *policy.Policy
	// Paused is the pause annotation, and PauseReason names it with its value.
	Paused      bool
	PauseReason string
	// Saved is nil when there is no ledger.
	Saved    *ledger.Snapshot
	Settings engine.Settings
	Now      time.Time
	// History has the PodMoves of the namespaces that are asked about. NoHistory says why they cannot be read.
	History   []*podmove.PodMove
	NoHistory string

	// ClusterFrom, PolicyFrom and LedgerFrom say where each was read.
	ClusterFrom, PolicyFrom, LedgerFrom string
	Warnings                            []string
}

// Basis says what an answer rests on. It starts every document.
type Basis struct {
	Version  int          `json:"version"`
	At       time.Time    `json:"at"`
	Cluster  ClusterBasis `json:"cluster"`
	Policy   PolicyBasis  `json:"policy"`
	Ledger   *LedgerBasis `json:"ledger,omitempty"`
	Warnings []string     `json:"warnings"`
}

// Caveats returns the warnings, which the text leaves to its caller.
func (b *Basis) Caveats() []string { return b.Warnings }

// ClusterBasis describes the cluster that was read.
type ClusterBasis struct {
	Source string `json:"source"`
	Nodes  int    `json:"nodes"`
	Pods   int    `json:"pods"`
}

// PolicyBasis describes the policy that was used.
type PolicyBasis struct {
	Source      string     `json:"source"`
	Hash        string     `json:"hash"`
	Paused      bool       `json:"paused"`
	PauseReason string     `json:"pauseReason,omitempty"`
	Strategies  []Strategy `json:"strategies"`
}

// LedgerBasis counts the entries in the running controller's ledger.
type LedgerBasis struct {
	Source    string `json:"source"`
	Evictions int    `json:"evictions"`
	Backoffs  int    `json:"backoffs"`
	InFlight  int    `json:"inFlight"`
}

// Strategy is an enabled strategy. Its Mode is Paused under the pause annotation too.
type Strategy struct {
	Profile string      `json:"profile"`
	Name    string      `json:"strategy"`
	Mode    policy.Mode `json:"mode"`
}

func (in *Input) basis() Basis {
	b := Basis{
		Version: formatVersion, At: in.Now.UTC().Truncate(time.Second), Warnings: append([]string{}, in.Warnings...),
		Cluster: ClusterBasis{in.ClusterFrom, len(in.Cluster.Nodes()), in.Cluster.PodCount()},
		Policy:  PolicyBasis{in.PolicyFrom, in.Policy.Hash, in.Paused, in.PauseReason, []Strategy{}},
	}
	for _, s := range in.Policy.Strategies {
		b.Policy.Strategies = append(b.Policy.Strategies, in.strategy(s.ID))
	}
	if m := in.Saved; m != nil {
		b.Ledger = &LedgerBasis{Source: in.LedgerFrom, Evictions: len(m.Evictions), InFlight: len(m.InFlight)}
		for _, backoff := range m.Backoffs {
			if backoff.Until.After(in.Now) {
				b.Ledger.Backoffs++
			}
		}
	}
	return b
}

func (in *Input) strategy(id decision.Strategy) Strategy {
	found := Strategy{id.Profile, id.Name, policy.Paused}
	if id.OnRequest() && !in.Paused {
		found.Mode = in.Policy.Safety.Mode
	}
	for _, s := range in.Policy.Strategies {
		if s.ID == id && !in.Paused {
			found.Mode = s.Mode
		}
	}
	return found
}

func (in *Input) options(observer decision.Observer) engine.Options {
	settings := in.Settings
	settings.UndatedIsOld, settings.Unpaced = true, true
	return engine.Options{Settings: settings, Cluster: in.Cluster, Clock: stillClock(in.Now), Observer: observer}
}

// stillClock keeps what has to wait waiting, so that a plan holds only what is due.
type stillClock time.Time

func (c stillClock) Now() time.Time                  { return time.Time(c) }
func (c stillClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
