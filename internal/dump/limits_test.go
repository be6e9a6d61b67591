package dump

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func nestedLists(depth int) string {
	return strings.Repeat(`{"kind":"List","items":[`, depth) + nodeJSON + strings.Repeat("]}", depth)
}

func badDumps() []badDump {
	aliased := func(size, times int) string {
		return nodeYAML + "a: &big " + strings.Repeat("x", size) + "\nb: [" + strings.Repeat("*big,", times) + "]\n"
	}
	whole := listYAML(nodeYAML, podYAML)
	return []badDump{
		{aliased(500_000, 10_000), "document 1: line 6: the alias *big expands the document beyond the limit of 16 MiB"},
		{podYAML + "---\n" + aliased(10_000, 5000), "document 2: line 14: the alias *big expands"},
		{"a: &a [*a]", "line 1: the alias *a expands"},
		{listYAML(nodeYAML, podYAML+"  a: ["+strings.Repeat("a,", maxYAMLMarks)+"]"), "the item at line 7: it has more than 500000 values"},
		{`{"kind":"Pod","metadata":{"name":"p"},"spec":{"containers":[{}` + strings.Repeat(",{}", maxValues) + "]}}", `Pod "p": it has more than 500000 values`},
		{nestedLists(4000), "document 1: item 1: item 1: item 1: item 1: the Lists are nested more than 4 deep"},
		{nestedLists(maxListDepth + 1), "nested more than 4 deep"},
		{strings.TrimSuffix(whole, "kind: List\n"), "document 1: the List has items and no kind, so it was probably cut off"},
		{strings.TrimSuffix(whole, "    nodeName: n1\nkind: List\n") + whole, "document 1: the List has items and no kind"},
		{listYAML("kind: Pod\nmetadata: {creationTimestamp: yesterday, name: p, namespace: ns}"), `item 1: Pod "ns/p": metadata.creationTimestamp: "yesterday" is not a time`},
		{`{"kind":"NodeMetrics","window":"` + strings.Repeat("x", 9000) + `","metadata":{"name":"n1"}}`, `NodeMetrics "n1": time: invalid duration`},
	}
}

func TestBadDumpsAreRefused(t *testing.T) { wantRefusals(t, badDumps()) }

func TestListsMayBeNestedUpToTheLimit(t *testing.T) {
	if _, err := readDump(nestedLists(maxListDepth)); err != nil {
		t.Error(err)
	}
}

// endless repeats its text for ever.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

func withoutEnd(start, repeated string) io.Reader {
	return io.MultiReader(strings.NewReader(start), &endless{text: strings.Repeat(repeated, 1+4096/len(repeated))})
}

func ignore(metav1.TypeMeta, []byte) error { return nil }

func TestAnEndlessObjectIsRefused(t *testing.T) {
	line := strings.Repeat("x", 1000) + "\n"
	for _, c := range []struct{ start, repeated, want string }{
		{"", "\x00", "document 1: line 1: it is longer than 16 MiB"},
		{"", line, "document 1: line 1: it is larger than 16 MiB"},
		{"{items: [\n", line, "a List in flow style counts as one"},
		{"items:\n- kind: Node\n- a:\n", "  - " + line, "the item at line 3: it is larger than 16 MiB"},
		{"items:\n- &a {kind: Node}\n", "- " + line, "a List with anchors counts as one"},
		{`{"kind":"`, "x", "document 1: it is larger than 16 MiB"},
		{`{"items":[` + nodeJSON + `,{"a":"`, "x", "document 1: item 2: it is larger than 16 MiB"},
		{nodeJSON, " ", "document 2: line 1: it is longer than 16 MiB"},
	} {
		if err := readDocuments(withoutEnd(c.start, c.repeated), ignore); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q, then %.10q: got %v, want %q", c.start, c.repeated, err, c.want)
		}
	}
}

func TestAnEndlessFileIsRefused(t *testing.T) {
	for _, c := range []struct{ start, repeated string }{
		{"", nodeJSON}, {"[", nodeJSON + ","}, {"", "---\n"}, {"items:\n", "- kind: Node\n"},
	} {
		if err := (&stream{ignore, 100}).read(withoutEnd(c.start, c.repeated)); !errors.Is(err, errItems) {
			t.Errorf("%q: got %v, want %v", c.repeated, err, errItems)
		}
		text := &boundedReader{text: withoutEnd(c.start, c.repeated), limit: 5000, tooLong: errFileSize}
		if err := (&stream{ignore, maxItems}).read(text); !errors.Is(err, errFileSize) {
			t.Errorf("%q: got %v, want %v", c.repeated, err, errFileSize)
		}
	}
}

func TestItemsDoNotWaitForTheirKindWithoutBound(t *testing.T) {
	doc := document{stream: &stream{ignore, maxItems}}
	item := numberedItem{text: []byte("{}" + strings.Repeat(" ", maxUntyped/16))}
	for range 15 {
		if err := doc.take(item, false); err != nil {
			t.Fatal(err)
		}
	}
	if err := doc.take(item, false); !errors.Is(err, errUntyped) {
		t.Errorf("got %v, want %v", err, errUntyped)
	}
}

// Helm values in a ConfigMap often have anchors. They are only text there, and must not make the List one object.
func TestAListMayBeLargerThanAnObject(t *testing.T) {
	const items = 20
	padding := strings.Repeat("x", 1<<20)
	for name, text := range map[string]string{
		"YAML": "items:\n" + strings.Repeat("- kind: ConfigMap\n  data:\n    values: |\n      a: &a "+padding+"\n      b: *a\n", items) + "kind: List\n",
		"JSON": "[" + strings.Repeat(`{"kind":"Secret","a":"`+padding+`"},`, items-1) + nodeJSON + "]",
	} {
		seen := 0
		if err := readDocuments(strings.NewReader(text), func(metav1.TypeMeta, []byte) error { seen++; return nil }); err != nil || seen != items {
			t.Errorf("%s: %d of %d items; error %v", name, seen, items, err)
		}
	}
}

func TestReadingStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	source := &Source{Paths: []string{"-"}, Stdin: withoutEnd("[", nodeJSON+","), Progress: func(int) { cancel() }}
	if _, err := source.Read(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}
