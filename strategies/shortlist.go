package strategies

import "slices"

// shortlist keeps the first few of many items in an order, without sorting the rest. With no limit it keeps all.
type shortlist[T any] struct {
	limit   int
	compare func(a, b T) int
	items   []T
	// cut is set once an item has been left out.
	cut bool
}

func (l *shortlist[T]) add(item T) {
	if l.limit == 0 {
		l.items = append(l.items, item)
		return
	}
	if len(l.items) == l.limit {
		if l.cut = true; l.compare(item, l.items[l.limit-1]) >= 0 {
			return
		}
		l.items = l.items[:l.limit-1]
	}
	i, _ := slices.BinarySearchFunc(l.items, item, l.compare)
	l.items = slices.Insert(l.items, i, item)
}

func (l *shortlist[T]) sorted() []T {
	slices.SortFunc(l.items, l.compare)
	return l.items
}
