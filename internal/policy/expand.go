package policy

import (
	"fmt"
	"math"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// Limits on a file once its aliases are expanded.
const (
	maxDepth    = 64
	maxKeys     = 1000
	maxValues   = 50_000
	maxExpanded = 4 * MaxSize
)

// expander builds the index from YAML's nodes. It follows aliases and merges itself: sigs.k8s.io/yaml gives no lines
// and does not bound the expanded size, and yaml.v3 refuses repeated keys and merges in another order than upstream.
type expander struct {
	*report
	values, bytes int
	gaveUp        bool
}

// spend reports whether there is room for another value.
func (e *expander) spend(in *yaml.Node, depth int) bool {
	e.values++
	e.bytes += len(in.Value)
	switch {
	case e.gaveUp:
	case depth > maxDepth:
		e.fail(&node{line: in.Line}, "the file is nested more than %d levels deep, or an alias contains itself", maxDepth)
	case e.values > maxValues || e.bytes > maxExpanded:
		e.fail(&node{line: in.Line}, "with its aliases expanded, the file has more than %d values or %d MiB", maxValues, maxExpanded>>20)
	default:
		return true
	}
	e.gaveUp = true
	return false
}

// fill gives out, which knows its place, the value of in.
func (e *expander) fill(out *node, in *yaml.Node, depth int) *node {
	if !e.spend(in, depth) {
		return out
	}
	switch in.Kind {
	case yaml.AliasNode:
		e.fill(out, in.Alias, depth+1)
	case yaml.SequenceNode:
		out.kind = listNode
		for i, item := range in.Content {
			out.items = append(out.items, e.fill(&node{parent: out, index: i + 1, line: item.Line}, item, depth+1))
		}
	case yaml.MappingNode:
		out.kind = mapNode
		e.addEntries(out, in, depth)
	default:
		e.fillScalar(out, in)
	}
	return out
}

func (e *expander) addEntries(out *node, in *yaml.Node, depth int) {
	position := map[string]int{}
	written := map[string]int{}
	put := func(next entry) {
		if i, ok := position[next.key]; ok {
			out.entries[i] = next
			return
		}
		position[next.key] = len(out.entries)
		out.entries = append(out.entries, next)
	}
	for i := 0; i+1 < len(in.Content) && !e.gaveUp; i += 2 {
		rawKey, rawValue := in.Content[i], in.Content[i+1]
		if rawKey.Tag == "!!merge" {
			// YAML says that a merge yields to the map's own keys. Upstream lets it replace those above it.
			for _, merged := range e.mergedEntries(out, rawValue, depth) {
				merged.value.parent, merged.overwrites = out, written[merged.key]
				put(merged)
			}
			continue
		}
		key := e.fill(&node{parent: out.parent, key: out.key, index: out.index, line: rawKey.Line}, rawKey, depth+1)
		if !key.isScalar() {
			e.fail(key, "%s cannot be a key; if this is a template, render it first", key.describe())
			continue
		}
		name := key.canonical
		value := e.fill(&node{parent: out, key: name, line: rawKey.Line}, rawValue, depth+1)
		put(entry{key: name, value: value, repeats: written[name]})
		written[name] = rawKey.Line
	}
	if len(out.entries) > maxKeys {
		e.fail(out, "has more than %d keys", maxKeys)
	}
}

// mergedEntries lists what a << key brings in, the strongest last.
func (e *expander) mergedEntries(into *node, in *yaml.Node, depth int) []entry {
	merge := e.fill(&node{parent: into, key: "<<", line: in.Line}, in, depth+1)
	sources := []*node{merge}
	if merge.kind == listNode {
		sources = merge.items
	}
	var entries []entry
	for i := len(sources) - 1; i >= 0 && !e.gaveUp; i-- {
		if sources[i].kind != mapNode {
			e.fail(sources[i], "only a map can be merged, not %s", sources[i].describe())
		}
		entries = append(entries, sources[i].entries...)
	}
	return entries
}

// asBoolean follows YAML 1.1, as upstream does. yaml.v3 takes yes, no, on and off only when it is asked for a bool.
func asBoolean(text string) (truth, ok bool) {
	var value *bool
	if (&yaml.Node{Kind: yaml.ScalarNode, Value: text}).Decode(&value) != nil || value == nil {
		return false, false
	}
	return *value, true
}

func (e *expander) fillScalar(out *node, in *yaml.Node) {
	out.kind, out.text, out.canonical = stringNode, in.Value, in.Value
	if in.Style&yaml.LiteralStyle != 0 {
		out.literalAfter = in.Line
	}
	if truth, ok := asBoolean(in.Value); ok && (in.Style == 0 || in.ShortTag() == "!!bool") {
		out.kind, out.canonical = boolNode, strconv.FormatBool(truth)
		return
	}
	var value any
	if in.Decode(&value) != nil {
		e.reject(out, "%s does not suit its tag %s", quote(in.Value), quote(in.Tag))
		return
	}
	switch value := value.(type) {
	case nil:
		out.kind = nullNode
	case string:
		out.text, out.canonical = value, value
	case int, int64, uint64:
		out.kind, out.canonical = numberNode, fmt.Sprint(value)
	case float64:
		// Helm writes 1000000 as 1e+06, which has to pass for a whole number.
		if !math.IsNaN(value) && !math.IsInf(value, 0) {
			out.kind, out.canonical = numberNode, strconv.FormatFloat(value, 'f', -1, 64)
		}
	}
}
