package policy

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "sigs.k8s.io/json"
)

// decoder fills structs from nodes with sigs.k8s.io/json. A null leaves a field as it is, so defaults are set beforehand.
type decoder struct {
	*report
	// places says where the keys of this version of the format belong.
	places places
	// plugin is set within a plugin's args.
	plugin string
	// own is set within one of Reseat's own keys, which the tag `policy:"own"` marks.
	own bool
}

// deferred is a field that is decoded later, once its type is known.
type deferred struct{}

var (
	durationType       = reflect.TypeFor[time.Duration]()
	countOrPercentType = reflect.TypeFor[intstr.IntOrString]()
	percentage         = regexp.MustCompile(`^0*(100|\d\d?)%$`)
)

func (d decoder) decode(n *node, into any) {
	if err := unmarshal(d.prune(n, reflect.TypeOf(into).Elem()), into); err != nil {
		d.reject(n, "%v", err)
	}
}

func unmarshal(value, into any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	strict, err := kjson.UnmarshalStrict(text, into)
	return errors.Join(append(strict, err)...)
}

// prune reports each part of n that a t cannot hold, and returns the rest as a JSON value.
// The library alone would name only the first wrong value, without its list index, and then no unknown key.
func (d decoder) prune(n *node, t reflect.Type) any {
	switch {
	case !n.isSet() || t == reflect.TypeFor[deferred]():
		return nil
	case t.Kind() == reflect.Pointer:
		if value := d.prune(n, t.Elem()); value != nil {
			return value
		}
		return reflect.New(t.Elem()).Interface() // so that it is not also reported as missing
	case t == durationType:
		if duration, err := time.ParseDuration(n.text); err == nil { // metav1.Duration would refuse a bare 0
			return duration
		}
	case t.Kind() == reflect.Interface: // in the args of a registered strategy
		return n.value()
	case t == countOrPercentType && n.kind == numberNode:
		return d.prune(n, reflect.TypeFor[int32]())
	case t == countOrPercentType:
		if percentage.MatchString(n.text) {
			return n.text
		}
	case n.kind == mapNode && t.Kind() == reflect.Struct:
		return d.pruneStruct(n, t)
	case n.kind == mapNode && t.Kind() == reflect.Map:
		return d.pruneMap(n, t.Elem())
	case n.kind == listNode && t.Kind() == reflect.Slice:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = d.prune(item, t.Elem())
		}
		return items
	case n.isScalar() && unmarshal(n.scalar(), reflect.New(t).Interface()) == nil:
		return n.scalar()
	}
	if template.MatchString(n.text) && t != durationType && t != countOrPercentType {
		n.placeholder = false // the chart quotes a template, so it can only give text
	}
	d.reject(n, "%s", wrongType(n, t))
	if t.Kind() == reflect.Float64 {
		return math.MaxFloat64 // as a limit, 0 would make valid values look wrong
	}
	return nil
}

func (d decoder) pruneStruct(n *node, t reflect.Type) map[string]any {
	keys, fields := keysOf(t), map[string]any{}
	var known []entry
	for _, e := range n.entries {
		key, ok := keys.find(e.key)
		if !ok {
			d.unknownKey(e.value, keys)
			continue
		}
		inner := d
		inner.own = d.own || key.own
		inner.checkRepeat(e)
		if key.set && !e.value.isSet() {
			d.fail(e.value, "has no value; give it one, or leave the key out")
		}
		if value := inner.prune(e.value, key.typ); value != nil {
			fields[e.key] = value
		}
		known = append(known, e)
	}
	// A conversion may hand the map to a stricter decoder, which must not see the unknown keys again.
	n.entries = known
	if selector := new(metav1.LabelSelector); t == reflect.TypeOf(*selector) && unmarshal(fields, selector) == nil {
		checkLabelSelector(d.report, n, selector)
	}
	return fields
}

func (d decoder) pruneMap(n *node, element reflect.Type) map[string]any {
	values := map[string]any{}
	for _, e := range n.entries {
		d.checkRepeat(e)
		if !e.value.isSet() && element.Kind() == reflect.Float64 {
			d.warn(e.value, "has no value, which counts as 0")
		}
		values[e.key] = d.prune(e.value, element)
	}
	return values
}

// checkRepeat does what the library's check for duplicates cannot: it gives both lines, and lets the last value count.
func (d decoder) checkRepeat(e entry) {
	severity := Warning
	if d.own {
		severity = Error
	}
	if e.repeats > 0 {
		d.add(severity, e.value, "is set twice, and this replaces the value on line %d; keep one", e.repeats)
	}
	if e.overwrites > 0 {
		at := *e.value
		at.line = e.overwrites
		d.add(severity, &at, "is replaced by the << below it; put the << first")
	}
}
