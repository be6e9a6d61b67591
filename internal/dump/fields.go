package dump

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// fields says where in an API type's JSON the values of one Go type are. With nothing set, it is such a value.
type fields struct {
	members map[string]*fields
	// elements are an array's, and entries a map's.
	elements, entries *fields
}

// fieldsOf returns nil if there is no wanted value anywhere in t. None of the API types that are read contains itself.
func fieldsOf(t, wanted reflect.Type) *fields {
	if t == wanted {
		return &fields{}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return fieldsOf(t.Elem(), wanted)
	case reflect.Slice:
		if inner := fieldsOf(t.Elem(), wanted); inner != nil {
			return &fields{elements: inner}
		}
	case reflect.Map:
		if inner := fieldsOf(t.Elem(), wanted); inner != nil {
			return &fields{entries: inner}
		}
	case reflect.Struct:
		members := map[string]*fields{}
		for _, field := range reflect.VisibleFields(t) {
			if name := jsonName(field); name != "" && isInlined(t, field.Index) {
				if inner := fieldsOf(field.Type, wanted); inner != nil {
					members[name] = inner
				}
			}
		}
		if len(members) > 0 {
			return &fields{members: members}
		}
	}
	return nil
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// isInlined reports whether a field is written in t's own object. Those of an embedded ObjectMeta are not.
func isInlined(t reflect.Type, index []int) bool {
	for i := 1; i < len(index); i++ {
		if jsonName(t.FieldByIndex(index[:i])) != "" {
			return false
		}
	}
	return true
}

// visitor hears of a value, with its own key and that of the object it is in.
type visitor func(parent, key, value []byte) error

// fieldError is a fault at a path such as .spec.containers[0].name.
type fieldError struct {
	path string
	err  error
}

func (e *fieldError) Error() string { return strings.TrimPrefix(e.path, ".") + ": " + e.err.Error() }

func (e *fieldError) under(step string) *fieldError { return &fieldError{step + e.path, e.err} }

// visit stops at the first error. It passes over a value of the wrong type, which the decoder will refuse.
func (f *fields) visit(object []byte, visit visitor) error {
	if err := f.walk(&cursor{text: object}, nil, nil, visit); err != nil {
		return err
	}
	return nil
}

func (f *fields) walk(c *cursor, parent, key []byte, visit visitor) *fieldError {
	switch {
	case f == nil:
		c.skip()
	case f.elements != nil:
		for i, entered := 0, c.enter('['); entered && c.more(); i++ {
			if err := f.elements.walk(c, parent, key, visit); err != nil {
				return err.under("[" + strconv.Itoa(i) + "]")
			}
		}
	case f.members != nil || f.entries != nil:
		for entered := c.enter('{'); entered && c.more(); {
			name, inner := unquote(c.skip()), f.entries
			if inner == nil {
				inner = f.members[string(name)]
			}
			if err := inner.walk(c, key, name, visit); err != nil {
				return err.under(fmt.Sprintf(".%.100s", name))
			}
		}
	default:
		if err := visit(parent, key, c.skip()); err != nil {
			return &fieldError{err: err}
		}
	}
	return nil
}
