package dump

import (
	"bytes"
	"encoding/json"
	"strings"
)

// cursor steps through JSON that is known to be valid, without decoding it. encoding/json would take two slow passes
// over an object to find its kind, and two more to find its quantities.
type cursor struct {
	text []byte
	at   int
	// values counts the members and elements inside what has been skipped.
	values int
}

// peek returns the first byte of the next key or value, or the closing bracket.
func (c *cursor) peek() byte {
	for c.text[c.at] <= ' ' || c.text[c.at] == ',' || c.text[c.at] == ':' {
		c.at++
	}
	return c.text[c.at]
}

// skip passes one value, and returns its text.
func (c *cursor) skip() []byte {
	first := c.peek()
	start := c.at
	switch first {
	case '"':
		c.skipString()
	case '{', '[':
		c.skipBrackets()
	default:
		for c.at < len(c.text) && c.text[c.at] > ' ' && strings.IndexByte(",]}", c.text[c.at]) < 0 {
			c.at++
		}
	}
	return c.text[start:c.at]
}

func (c *cursor) skipString() {
	text, at := c.text, c.at+1
	for ; text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	c.at = at + 1
}

func (c *cursor) skipBrackets() {
	for depth := 0; ; c.at++ {
		switch c.text[c.at] {
		case '"':
			c.skipString()
			c.at--
		case '{', '[':
			depth++
			c.values++
		case ',':
			c.values++
		case '}', ']':
			if depth--; depth == 0 {
				c.at++
				return
			}
		}
	}
}

// enter steps inside the next value if it opens with that bracket, and else passes it.
func (c *cursor) enter(bracket byte) bool {
	if c.peek() != bracket {
		c.skip()
		return false
	}
	c.at++
	return true
}

// more reports whether the object or array that was entered goes on, and steps out of it if not.
func (c *cursor) more() bool {
	if next := c.peek(); next != '}' && next != ']' {
		return true
	}
	c.at++
	return false
}

// unquote returns a string's contents, and nothing for any other value.
func unquote(value []byte) []byte {
	if len(value) == 0 || value[0] != '"' {
		return nil
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal(value, &text) // it is valid
	return []byte(text)
}

// member returns the text of an object's first member of that name, in either case, or nil.
func member(object []byte, name string) []byte {
	c := cursor{text: object}
	if len(object) == 0 || !c.enter('{') {
		return nil
	}
	for c.more() {
		if key, value := unquote(c.skip()), c.skip(); bytes.EqualFold(key, []byte(name)) {
			return value
		}
	}
	return nil
}

func hasTooManyValues(object []byte) bool {
	if len(object) <= maxValues {
		return false
	}
	c := cursor{text: object}
	c.skip()
	return c.values > maxValues
}
