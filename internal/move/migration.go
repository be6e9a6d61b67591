package move

import (
	"fmt"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// An eviction in the background is one that another controller, such as
// KubeVirt, carries out by migrating the pod. Two annotations tell its state.

// migrateWithin is how long such an eviction may go without its in-progress annotation.
const migrateWithin = 10 * time.Minute

func migrating(pod *cluster.Pod) bool {
	return pod.Marks.Has(cluster.MarkRequestEvictOnly) && pod.Marks.Has(cluster.MarkEvictionInProgress)
}

// adoptedMigration follows a migration that someone else started, so that it counts against the caps and is not asked for again.
func adoptedMigration(pod *cluster.Pod, now time.Time) Move {
	m := Move{Spec: Spec{Started: now, Inherited: true}, Phase: Migrating, Reply: decision.Reply{Result: decision.Evacuating}}
	m.Pod = pod
	return m
}

func (s *step) followMigration() {
	switch old := s.o.Old; {
	case old == nil || old.Finished() || old.Terminating:
		s.enter(AwaitingReplacement, s.now.Add(s.o.Timeout))
	case migrating(old):
		s.enter(Migrating, never) // it may take as long as it needs
	case s.Phase == Migrating || !old.Marks.Has(cluster.MarkRequestEvictOnly):
		s.abandonMigration("the migration was called off")
	case s.o.Expired:
		s.abandonMigration(fmt.Sprintf("no migration began within %s", migrateWithin))
	}
}

func (s *step) abandonMigration(why string) {
	reply := decision.Reply{Pod: s.Pod, Result: decision.Failed, Message: why}
	s.refund(reply)
	s.retry(reply)
}
