// Package yesno reads the yes or no in an annotation or a label. Text can be neither, and
// each caller takes that as the answer that evicts less.
package yesno

import (
	"slices"
	"strings"
	"unicode"
)

var (
	yes = []string{"true", "yes", "on", "always", "1"}
	no  = []string{"false", "f", "no", "n", "off", "never", "0"}
)

// Yes reports whether the text is clearly a yes.
func Yes(text string) bool { return slices.Contains(yes, Bare(text)) }

// No reports whether the text is clearly a no.
func No(text string) bool { return slices.Contains(no, Bare(text)) }

// Bare is the text in lower case, without the spaces and quotes that a shell or a template may leave around it.
func Bare(text string) string {
	return strings.ToLower(strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Quotation_Mark, r) || r == '`'
	}))
}
