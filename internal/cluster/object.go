// Package cluster is the compact model of a Kubernetes cluster: the fields
// that decisions read, their indexes and their running totals.
//
// Objects are immutable once built, so models and goroutines may share them.
// A Cluster belongs to one goroutine.
package cluster

import (
	"strings"
	"time"
	"unique"
)

// Object is something that the model holds.
type Object interface {
	Update
	Ref() Ref
}

// Update is one input to the model: an Object, Deleted or Listed.
type Update interface{ isUpdate() }

// update makes the type that embeds it an Update.
type update struct{}

func (update) isUpdate() {}

// Deleted removes an object.
type Deleted struct {
	update
	Object Ref
}

// Listed ends a full list of a kind: what the list lacked is gone.
type Listed struct {
	update
	Kind Kind
	Has  func(Ref) bool
}

// Unreadable stands in the model while Reseat may not read a kind, so that a
// check can tell "there is none" from "cannot know".
type Unreadable struct {
	update
	Kind Kind
}

// Ref implements Object.
func (u *Unreadable) Ref() Ref { return Ref{Kind: KindUnreadable, Name: string(u.Kind)} }

// Stamp is a time in a third of time.Time's space. Zero means none.
type Stamp int64

// StampOf converts a time.
func StampOf(t time.Time) Stamp {
	if t.IsZero() || t.Unix() <= 0 {
		return 0
	}
	return Stamp(t.UnixMicro())
}

// Time converts back.
func (s Stamp) Time() time.Time {
	if s == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(s))
}

func intern[S ~string](s S) S { return S(unique.Make(string(s)).Value()) }

// joined copies strings into one allocation, where each of its own would be rounded up.
func joined(texts ...*string) {
	var all strings.Builder
	size := 0
	for _, text := range texts {
		size += len(*text)
	}
	all.Grow(size)
	for _, text := range texts {
		all.WriteString(*text)
		*text = all.String()[all.Len()-len(*text):]
	}
}

func internLabels(in map[string]string) map[string]string {
	if len(in) == 0 {
		return nil
	}
	out := make(map[string]string, len(in))
	for key, value := range in {
		out[intern(key)] = intern(value)
	}
	return out
}
