package expression

import (
	"cmp"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// Set is expressions in a fixed order, each once.
type Set []*Expression

// NewSet leaves out nil.
func NewSet(expressions ...*Expression) Set {
	set := slices.DeleteFunc(slices.Clone(expressions), func(e *Expression) bool { return e == nil })
	slices.SortFunc(set, func(a, b *Expression) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Text, b.Text)) })
	return slices.CompactFunc(set, same)
}

// About returns the expressions about one kind.
func (s Set) About(kind cluster.Kind) (about Set) {
	for _, e := range s {
		if e.Kind == kind {
			about = append(about, e)
		}
	}
	return about
}

// Equal goes by kinds and texts, since each policy compiles its own.
func (s Set) Equal(other Set) bool { return slices.EqualFunc(s, other, same) }

func same(a, b *Expression) bool { return a.Kind == b.Kind && a.Text == b.Text }
