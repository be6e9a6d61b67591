package move

import (
	"fmt"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

// An eviction in the background is one that an operator carries out: KubeVirt migrates
// the pod, and Strimzi restarts it. An annotation on the pod shows that it has begun.

// migrateWithin is how long such an eviction may go without its in-progress annotation.
const migrateWithin = 10 * time.Minute

func migrating(pod *cluster.Pod) bool {
	return pod.Marks.Has(cluster.MarkEvictionInProgress) && workload.Evacuates(pod.Template)
}

// adoptedMigration follows a migration that someone else started, so that it counts against the caps and is not asked for again.
func adoptedMigration(pod *cluster.Pod, now time.Time) Move {
	m := Move{Spec: Spec{Started: now, Inherited: true}, Phase: Migrating, Reply: decision.Reply{Result: decision.Evacuating}}
	m.Pod = pod
	return m
}

// operatorActed reports whether the pod shows that a request took effect, although its reply did not say so.
func (s *step) operatorActed() bool {
	switch old, result := s.o.Old, s.Reply.Result; {
	case result == decision.Accepted, result == decision.Gone:
		return false
	case old == nil || old.Terminating:
		return result != decision.Unsure
	default:
		return migrating(old)
	}
}

// awaitMigration counts the request as an eviction.
func (s *step) awaitMigration() {
	s.Reply.Result = decision.Evacuating
	s.enter(MigrationRequested, s.now.Add(migrateWithin))
	s.reportEviction()
}

func (s *step) followMigration() {
	switch old := s.o.Old; {
	case old == nil || old.Finished() || old.Terminating:
		s.enter(AwaitingReplacement, s.now.Add(s.o.Timeout))
	case migrating(old):
		s.enter(Migrating, never) // it may take as long as it needs
	case s.Phase == Migrating || (workload.Evacuates(s.Pod.Template) && !workload.Evacuates(old.Template)):
		s.abandonMigration("the migration was called off")
	case s.o.Expired:
		s.abandonMigration(fmt.Sprintf("no migration began within %s", migrateWithin))
	}
}

// abandonMigration refunds nothing: the operator has taken the request, and may yet carry it out.
func (s *step) abandonMigration(why string) {
	reply := decision.Reply{Pod: s.Pod, Result: decision.Failed, Message: why}
	s.reportFailure(reply)
	s.retry(reply)
}
