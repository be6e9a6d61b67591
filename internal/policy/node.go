package policy

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type nodeKind uint8

const (
	nullNode nodeKind = iota
	boolNode
	numberNode
	stringNode
	listNode
	mapNode
)

// node indexes a value in the file by its path and line, with aliases and merges expanded.
// A look-up always returns a node, so that a problem can point at a key that is missing.
type node struct {
	kind nodeKind
	// text is a scalar as written. canonical is "true" or "false" for a boolean, and decimal for a number.
	text, canonical string
	// entries has a map's values, each key once; items has a list's.
	entries []entry
	items   []*node

	// parent, key and index give the path. They stay as they are when a conversion lists the node elsewhere.
	parent *node
	key    string
	// index counts from 1, and is 0 for a map's value.
	index int
	// line is that of the key, for a map's value.
	line int
	// literalAfter is the line after which the text of a literal block starts.
	literalAfter int
	unreadable   bool
	// placeholder is set for text in Helm values that is filled in on the way to the cluster.
	placeholder bool
}

type entry struct {
	key   string
	value *node
	// repeats is the line on which the map already had the key.
	repeats int
	// overwrites is the line of a key that a later merge replaced with this one.
	overwrites int
}

func (n *node) isSet() bool { return n.kind != nullNode }

func (n *node) isScalar() bool { return n.kind != listNode && n.kind != mapNode }

// scalar returns the value in a form that marshals to JSON.
func (n *node) scalar() any {
	if n.kind == stringNode {
		return n.text
	}
	return json.RawMessage(n.canonical)
}

// value returns all of n in a form that marshals to JSON.
func (n *node) value() any {
	switch n.kind {
	case nullNode:
		return nil
	case mapNode:
		values := map[string]any{}
		for _, e := range n.entries {
			values[e.key] = e.value.value()
		}
		return values
	case listNode:
		values := make([]any, len(n.items))
		for i, item := range n.items {
			values[i] = item.value()
		}
		return values
	default:
		return n.scalar()
	}
}

func (n *node) find(key string) *node {
	for _, e := range n.entries {
		if e.key == key {
			return e.value
		}
	}
	return nil
}

func (n *node) get(keys ...string) *node {
	for _, key := range keys {
		child := n.find(key)
		if child == nil {
			child = &node{parent: n, key: key, line: n.line}
		}
		n = child
	}
	return n
}

func (n *node) item(i int) *node {
	if i >= 0 && i < len(n.items) {
		return n.items[i]
	}
	return &node{parent: n, index: i + 1, line: n.line}
}

func (n *node) remove(key string) {
	n.entries = slices.DeleteFunc(n.entries, func(e entry) bool { return e.key == key })
}

func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, e := range n.entries {
		e.value.walk(visit)
	}
	for _, item := range n.items {
		item.walk(visit)
	}
}

// outerLine turns a line of the text that n holds into a line of the file. Only a literal block keeps its lines.
func (n *node) outerLine(line int) int {
	if line == 0 || n.literalAfter == 0 {
		return n.line
	}
	return n.literalAfter + line
}

func (n *node) moveLines(to func(line int) int) {
	move := func(line *int) {
		if *line > 0 {
			*line = to(*line)
		}
	}
	n.walk(func(n *node) {
		move(&n.line)
		for i := range n.entries {
			move(&n.entries[i].repeats)
			move(&n.entries[i].overwrites)
		}
	})
}

// resolve follows a field.Path, in which a key may itself hold dots, as nvidia.com/gpu does.
func (n *node) resolve(path string) *node {
	for path != "" {
		if inner, ok := strings.CutPrefix(path, "["); ok {
			subscript, rest, _ := strings.Cut(inner, "]")
			if i, err := strconv.Atoi(subscript); err == nil {
				n = n.item(i)
			} else {
				n = n.get(subscript)
			}
			path = rest
			continue
		}
		path = strings.TrimPrefix(path, ".")
		end := strings.IndexAny(path, ".[")
		if end < 0 || n.find(path) != nil {
			end = len(path)
		}
		n, path = n.get(path[:end]), path[end:]
	}
	return n
}

var plainKey = regexp.MustCompile(`^[\w-]{1,80}$`)

// path reads like profiles[0].pluginConfig[1].args.
func (n *node) path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.index > 0:
		return fmt.Sprintf("%s[%d]", n.parent.path(), n.index-1)
	case !plainKey.MatchString(n.key):
		return fmt.Sprintf("%s[%s]", n.parent.path(), quote(n.key))
	}
	return strings.TrimPrefix(n.parent.path()+"."+n.key, ".")
}

func (n *node) withinUnreadable() bool {
	return n != nil && (n.unreadable || n.parent.withinUnreadable())
}

// describe names the value for a message.
func (n *node) describe() string {
	switch n.kind {
	case nullNode:
		return "nothing"
	case listNode:
		return "a list"
	case mapNode:
		return "a map"
	case stringNode:
		return "the text " + quote(n.text)
	default:
		return shorten(n.text, longestQuoted)
	}
}
