package watch

import (
	"hash/maphash"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/trim"
)

// batchSize is how many objects of a list go to the model at once.
const batchSize = 500

// listing passes a list to the model as it arrives. The model keeps the object that it has where
// the new one is equal, so a relist never holds a second copy of the cluster.
type listing struct {
	kind      cluster.Kind
	evaluator *trim.Evaluator
	emit      func(...cluster.Update)

	batch []cluster.Update
	// seen has a hash of each object's name, in an eighth of the room of the names.
	seen []uint64
	seed maphash.Seed
}

// begin starts an attempt. What an earlier one has sent stays in the model until end.
func (l *listing) begin() { l.batch, l.seen, l.seed = nil, nil, maphash.MakeSeed() }

func (l *listing) add(object runtime.Object) {
	if trimmed := l.evaluator.Object(object); trimmed != nil {
		l.seen = append(l.seen, maphash.Comparable(l.seed, trimmed.Ref()))
		l.send(trimmed)
	}
}

// take is add for a streaming list, in which an object may also change or go before the end.
func (l *listing) take(event apiwatch.Event) {
	if event.Type == apiwatch.Added {
		l.add(event.Object)
		return
	}
	e := newEntry(l.kind, event.Object, l.evaluator)
	if event.Type == apiwatch.Deleted {
		e.update = cluster.Deleted{Object: e.ref()}
	}
	l.seen = append(l.seen, maphash.Comparable(l.seed, e.ref()))
	l.send(e.update)
}

func (l *listing) send(update cluster.Update) {
	if l.batch = append(l.batch, update); len(l.batch) == batchSize {
		l.emit(l.batch...)
		l.batch = nil
	}
}

// end sends the rest of the list, and has the model drop what the list lacked.
func (l *listing) end() {
	seen, seed := l.seen, l.seed
	slices.Sort(seen)
	l.emit(append(l.batch, cluster.Listed{Kind: l.kind, Has: func(ref cluster.Ref) bool {
		_, found := slices.BinarySearch(seen, maphash.Comparable(seed, ref))
		return found
	}})...)
	l.batch, l.seen = nil, nil
}
