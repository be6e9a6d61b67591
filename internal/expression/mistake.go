package expression

import (
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
)

// Mistake is one thing that keeps an expression from compiling.
type Mistake struct {
	// Line and Column count from 1, within the expression. They are 0 for a mistake in the whole.
	Line, Column int
	// At is the text from there on. It is empty at the end of a line.
	At      string
	Message string
}

// String reads like "undefined field 'x', at column 7 of the expression: .x == 1".
func (m Mistake) String() string {
	if m.Line == 0 {
		return m.Message
	}
	place := fmt.Sprintf("column %d", m.Column)
	if m.Line > 1 {
		place = fmt.Sprintf("line %d, %s", m.Line, place)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s, at %s of the expression: %s", m.Message, place, m.At), ": ")
}

func mistakesIn(text string, issues *cel.Issues) []Mistake {
	var mistakes []Mistake
	lines := strings.Split(text, "\n")
	for _, issue := range issues.Errors() {
		mistake := Mistake{Message: strings.TrimSuffix(shorten(issue.Message, 300), " (in container '')")}
		if line, column := issue.Location.Line(), issue.Location.Column(); line >= 1 && line <= len(lines) && column >= 0 {
			rest := []rune(lines[line-1])
			mistake.Line, mistake.Column, mistake.At = line, column+1, shorten(string(rest[min(column, len(rest)):]), 40)
		}
		mistakes = append(mistakes, mistake)
		if strings.HasPrefix(issue.Message, "Syntax error") {
			break // the rest follow from it
		}
	}
	return mistakes
}
