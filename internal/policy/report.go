package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/expression"
)

// report collects the problems of one load.
type report struct {
	problems Problems
	failed   bool
	// expressions holds those that were read outside a strategy's args.
	expressions []*Expression
}

func (r *report) fail(at *node, format string, args ...any) { r.add(Error, at, format, args...) }
func (r *report) warn(at *node, format string, args ...any) { r.add(Warning, at, format, args...) }

func (r *report) add(severity Severity, at *node, format string, args ...any) {
	if at.placeholder {
		severity, format, args = Warning, "%s is filled in later, so it is not checked; check the rendered ConfigMap too", []any{quote(at.text)}
	}
	r.failed = r.failed || severity == Error
	if !at.withinUnreadable() {
		const longest = 1000
		r.problems = append(r.problems, Problem{
			Line: at.line, Path: Printable(at.path()), Message: Printable(shorten(fmt.Sprintf(format, args...), longest)), Severity: severity,
		})
	}
}

// reject reports a value that cannot be read at all. Later checks see only its zero value, so they are silenced.
func (r *report) reject(at *node, format string, args ...any) {
	r.fail(at, format, args...)
	at.unreadable = true
}

func (r *report) take(other *report) {
	r.problems, r.failed = append(r.problems, other.problems...), r.failed || other.failed
}

// moveInto gives the problems of an embedded text the lines of the outer file.
func (r *report) moveInto(text *node, name string) {
	for i := range r.problems {
		problem := &r.problems[i]
		if problem.Line > 0 && text.literalAfter == 0 {
			problem.Message += fmt.Sprintf(" (line %d of %s)", problem.Line, name)
		}
		problem.Line = text.outerLine(problem.Line)
	}
}

// sorted drops repeats, which arise where one value is read for several strategies.
func (r *report) sorted() Problems {
	seen := map[Problem]bool{}
	problems := slices.DeleteFunc(r.problems, func(p Problem) bool {
		repeat := seen[p]
		seen[p] = true
		return repeat
	})
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	return problems
}

// oneOf reports whether the value is valid, and fails if not.
func oneOf[T ~string](r *report, at *node, value T, valid ...T) bool {
	if slices.Contains(valid, value) {
		return true
	}
	r.fail(at, "%s", notOneOf(value, valid))
	return false
}

func notOneOf[T ~string](value T, valid []T) string {
	if value == "" {
		return "must be set, to " + list(valid, "or")
	}
	if name := nearest(string(value), valid); name != "" {
		return fmt.Sprintf("%s is not valid; did you mean %s?", quote(value), name)
	}
	return fmt.Sprintf("%s is not valid; use %s", quote(value), list(valid, "or"))
}

// quotedWord finds the valid values in a field.NotSupported, which keeps them only as text.
var quotedWord = regexp.MustCompile(`"([^"]*)"`)

// addFieldErrors rewords what a strategy found in its args.
func (r *report) addFieldErrors(severity Severity, args *node, errs field.ErrorList) {
	for _, err := range errs {
		at, message := args.resolve(err.Field), err.Detail
		if mistake, ok := err.BadValue.(expression.Mistake); ok {
			at = at.lineOf(mistake)
		}
		switch {
		case err.Type == field.ErrorTypeNotSupported:
			var valid []string
			for _, match := range quotedWord.FindAllStringSubmatch(err.Detail, -1) {
				valid = append(valid, match[1])
			}
			message = notOneOf(fmt.Sprint(err.BadValue), valid)
		case err.Type == field.ErrorTypeRequired && slices.ContainsFunc(at.entries, func(e entry) bool { return e.value.unreadable }):
			continue // it looks empty only because of an error that is already reported
		case err.Type == field.ErrorTypeRequired && !at.isSet():
			message = strings.TrimSuffix("is missing; "+message, "; ")
		case message == "":
			message = "is not valid"
		}
		r.add(severity, at, "%s", message)
	}
}

// longestQuoted is how much of a key or value a problem repeats.
const longestQuoted = 80

func quote[T ~string](text T) string { return strconv.Quote(shorten(string(text), longestQuoted)) }

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// list reads like "a, b or c".
func list[T ~string](words []T, conjunction string) string {
	var out strings.Builder
	for i, word := range words {
		if i > 0 && i == len(words)-1 {
			out.WriteString(" " + conjunction + " ")
		} else if i > 0 {
			out.WriteString(", ")
		}
		out.WriteString(string(word))
	}
	return out.String()
}
