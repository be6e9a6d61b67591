package cluster

import (
	"slices"
	"time"
)

// Answer is what one of the policy's expressions made of a whole pod or node.
type Answer struct {
	// Expression is its text, which stays the same from one policy to the next.
	Expression string
	Matches    bool
	// Failure is why it gave no result, if it gave none. It does not match then.
	Failure string
	// Since is when the match was first seen.
	Since Stamp
}

// Answers is an object's answers. It is nil under a policy that has no expression for the kind.
type Answers struct{ list []Answer }

// NewAnswers takes over the list.
func NewAnswers(list []Answer) *Answers { return &Answers{list} }

// To returns the answer to an expression. It is not known until the object has been listed for that expression.
func (a *Answers) To(expression string) (answer Answer, known bool) {
	if a != nil {
		for _, answer := range a.list {
			if answer.Expression == expression {
				return answer, true
			}
		}
	}
	return Answer{}, false
}

// Same reports whether the answers are equal, their dates aside.
func (a *Answers) Same(b *Answers) bool {
	return a == b || (a != nil && b != nil && slices.EqualFunc(a.list, b.list, func(x, y Answer) bool {
		x.Since = y.Since
		return x == y
	}))
}

// dated gives each match the time at which it was first seen.
func (a *Answers) dated(old *Answers, seen time.Time) *Answers {
	return a.redated(func(match Answer) Stamp {
		if before, _ := old.To(match.Expression); before.Matches {
			return before.Since
		}
		return StampOf(began(match.Since.Time(), seen))
	})
}

// redated copies the answers only if a date changes, since objects share them.
func (a *Answers) redated(date func(match Answer) Stamp) *Answers {
	if a == nil {
		return nil
	}
	out := a
	for i, answer := range a.list {
		if !answer.Matches {
			continue
		}
		if since := date(answer); since != answer.Since {
			if out == a {
				out = &Answers{slices.Clone(a.list)}
			}
			out.list[i].Since = since
		}
	}
	return out
}

// SetAnswers is for a pod that no model holds yet.
func (p *Pod) SetAnswers(answers *Answers) {
	if answers != p.Detail.Answers {
		detail := *p.Detail
		detail.Answers = answers
		p.Detail = &detail
	}
}

// Inherit gives a simulated pod the answers of the one that it replaces, as new matches. It has no API object to evaluate.
func (p *Pod) Inherit(from *Pod) {
	p.SetAnswers(from.Detail.Answers.redated(func(Answer) Stamp { return 0 }))
}
