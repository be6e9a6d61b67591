package simulate

import (
	"github.com/reseat/reseat/internal/engine"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/policy"
)

// Restart replaces the engine by one that knows only the cluster and the ledger, while the FakeCluster carries on.
// Call it when Step has no work, so that no reply is on its way to the old engine.
func (s *Simulation) Restart(options engine.Options, p *policy.Policy, saved *ledger.Snapshot) {
	s.FakeCluster.objects.TakeChanges()
	s.FakeCluster.expected = nil
	s.model, s.undatedIsOld = s.FakeCluster.objects.Clone(), options.UndatedIsOld
	options.Cluster, options.Actor = s.model, s.FakeCluster
	s.Engine = engine.New(options, p, false, saved)
}
