package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/reseat/reseat/internal/policy"
)

// Style says how text is written.
type Style struct {
	Colour bool
	// Width is where sentences are wrapped; zero for nowhere.
	Width int
	// All lifts the bounds on long lists.
	All bool
	// bare leaves out the lines about the source and about other commands, for a page that has its own.
	bare bool
}

// ink is an SGR parameter.
type ink string

const (
	plain  ink = ""
	bold   ink = "1"
	faint  ink = "2"
	red    ink = "31"
	green  ink = "32"
	yellow ink = "33"
	cyan   ink = "36"
)

// fewNames is how many names of a group are spelt out.
const fewNames = 3

// span is text in one ink. The text may come from the cluster, so it is escaped when it is written.
type span struct {
	ink  ink
	text string
}

func (s span) width() int { return utf8.RuneCountInString(policy.Printable(s.text)) }

// page is text for people. Everything on it passes through line.
type page struct {
	Style
	out strings.Builder
}

func (p *page) line(indent int, spans ...span) {
	line := strings.Repeat(" ", indent)
	for _, s := range spans {
		if text := policy.Printable(s.text); p.Colour && s.ink != plain && text != "" {
			line += "\x1b[" + string(s.ink) + "m" + text + "\x1b[0m"
		} else {
			line += text
		}
	}
	p.out.WriteString(strings.TrimRight(line, " ") + "\n")
}

func (p *page) blank() { p.line(0) }

func (p *page) heading(text string) {
	p.blank()
	p.line(0, span{bold, text})
}

// sentence writes text after a label, and wraps it beside that.
func (p *page) sentence(indent int, label, text span) {
	const narrowest = 30
	room := max(narrowest, p.Width-indent-label.width())
	var words []string
	used := 0
	for word := range strings.SplitSeq(text.text, " ") {
		width := span{text: word}.width()
		if p.Width > 0 && len(words) > 0 && used+width > room {
			p.line(indent, label, span{text.ink, strings.Join(words, " ")})
			words, used, label = nil, 0, span{text: strings.Repeat(" ", label.width())}
		}
		words, used = append(words, word), used+width+1
	}
	p.line(indent, label, span{text.ink, strings.Join(words, " ")})
}

// field writes a labelled sentence, unless it is empty.
func (p *page) field(indent int, label, text string) {
	if text != "" {
		p.sentence(indent, span{faint, fmt.Sprintf("%-8s ", label)}, span{text: text})
	}
}

// hint ends a text with what to ask next.
func (p *page) hint(text string) {
	if !p.bare {
		p.sentence(0, span{}, span{faint, text})
	}
}

// align pads each cell to the width of its column.
func align(rows [][]span) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], cell.width())
		}
	}
	for _, row := range rows {
		for i := range row[:len(row)-1] {
			row[i].text += strings.Repeat(" ", widths[i]-row[i].width()+2)
		}
	}
}

func (p *page) table(indent int, rows [][]span) {
	align(rows)
	for _, row := range rows {
		p.line(indent, row...)
	}
}

// bound is how many of n items are shown.
func (p *page) bound(n, limit int) int {
	if p.All || n <= limit+1 { // the line that tells of one more could as well show it
		return n
	}
	return limit
}

func (p *page) omitted(indent, n int, what string) {
	if n > 0 {
		p.line(indent, span{faint, fmt.Sprintf("… and %d more %s; --all shows them", n, what)})
	}
}

func (p *page) names(names []string) string { return some(names, p.bound(len(names), fewNames)) }

func (p *page) flush(out io.Writer) error {
	_, err := io.WriteString(out, p.out.String())
	return err
}

func some(names []string, limit int) string {
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// grouped gathers the items with equal keys, in the order of their first.
func grouped[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		i, seen := index[key(item)]
		if !seen {
			i, groups = len(groups), append(groups, nil)
			index[key(item)] = i
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// WriteJSON writes a document. It also escapes the control characters that JSON allows as they are.
func WriteJSON(out io.Writer, document any) error {
	var text, safe bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(document); err != nil {
		return err
	}
	for _, r := range text.String() {
		if r == '\n' || unicode.IsPrint(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := safe.WriteTo(out)
	return err
}
