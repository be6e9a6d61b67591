package policy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Severity says whether a problem keeps a policy from loading.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is one thing that is wrong with a policy. Path and Message hold only printable characters.
type Problem struct {
	// Line counts from 1. It is 0 for a problem with the file as a whole.
	Line     int      `json:"line,omitempty"`
	Path     string   `json:"path,omitempty"`
	Message  string   `json:"message"`
	Severity Severity `json:"severity"`
}

// String reads like "line 3: error: safety.burst: must be at least 1".
func (p Problem) String() string {
	if p.Line == 0 {
		return p.Summary()
	}
	return fmt.Sprintf("line %d: %s", p.Line, p.Summary())
}

// Summary is String without the line.
func (p Problem) Summary() string {
	if p.Path == "" {
		return fmt.Sprintf("%s: %s", p.Severity, p.Message)
	}
	return fmt.Sprintf("%s: %s: %s", p.Severity, p.Path, p.Message)
}

// Problems is in line order.
type Problems []Problem

// Errors returns the problems that keep the policy from loading.
func (ps Problems) Errors() Problems { return ps.only(Error) }

// Warnings returns the other problems.
func (ps Problems) Warnings() Problems { return ps.only(Warning) }

func (ps Problems) only(severity Severity) Problems {
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return p.Severity != severity })
}

// Err joins the errors, one to a line. It is nil when there are none.
func (ps Problems) Err() error {
	var errs []error
	for _, problem := range ps.Errors() {
		errs = append(errs, errors.New(problem.String()))
	}
	return errors.Join(errs...)
}

// Printable escapes whatever could steer a terminal or break a log line.
func Printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
