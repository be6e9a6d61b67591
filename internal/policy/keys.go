package policy

import (
	"reflect"
	"slices"
	"strings"

	"github.com/reseat/reseat/strategies"
)

// key is a struct's field as a policy knows it.
type key struct {
	name  string
	index []int
	typ   reflect.Type
	own   bool
	// set is for a key that, if it is there, must have a value.
	set bool
}

type keys []key

// keysOf lists the fields that have a json tag, those of embedded structs included.
func keysOf(t reflect.Type) keys {
	var all keys
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" && field.IsExported() {
			all = append(all, key{name, field.Index, field.Type, field.Tag.Get("policy") == "own", field.Tag.Get("policy") == "set"})
		}
	}
	return all
}

func (ks keys) find(name string) (key, bool) {
	if i := slices.IndexFunc(ks, func(k key) bool { return k.name == name }); i >= 0 {
		return ks[i], true
	}
	return key{}, false
}

func (ks keys) names() []string {
	names := make([]string, len(ks))
	for i, k := range ks {
		names[i] = k.name
	}
	return names
}

// place is a map in which some key is valid.
type place struct {
	// path is empty at the top level. Below a plugin it starts with "args".
	path, plugin string
}

// places maps each key of a format to where it is valid.
type places map[string][]place

func (ps places) add(t reflect.Type, at place) places {
	switch t.Kind() {
	case reflect.Pointer:
		ps.add(t.Elem(), at)
	case reflect.Slice:
		ps.add(t.Elem(), place{at.path + "[]", at.plugin})
	case reflect.Map:
		ps.add(t.Elem(), place{at.path + ".NAME", at.plugin})
	case reflect.Struct:
		for _, k := range keysOf(t) {
			ps[k.name] = append(ps[k.name], at)
			ps.add(k.typ, place{strings.TrimPrefix(at.path+"."+k.name, "."), at.plugin})
		}
	}
	return ps
}

func (ps places) addPlugins() places {
	ps.add(reflect.TypeFor[evictorArgs](), place{"args", defaultEvictor})
	for _, definition := range strategies.All() {
		ps.add(reflect.TypeOf(definition.NewArgs()), place{"args", definition.Name})
	}
	return ps
}
