// Package faults breaks things around the real binary on a real control plane. Each test ends with the right
// placement, and with no eviction beyond those that it needed.
package faults

import (
	"testing"
	"time"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// nodeGracePeriod keeps every test from losing a node, however slow the machine.
const nodeGracePeriod = time.Hour

var clusters = scenario.NewPool(2, cluster.Options{NodeGracePeriod: nodeGracePeriod}, scenario.Consolidation)

func TestMain(m *testing.M) { scenario.Main(m, clusters) }
