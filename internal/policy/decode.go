package policy

import (
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// decoder fills structs from nodes by their json tags. A null leaves a field as it is, so defaults are set beforehand.
type decoder struct {
	*report
	// places says where the keys of this version of the format belong.
	places places
	// plugin is set within a plugin's args.
	plugin string
	// own is set within one of Reseat's own keys, which the tag `policy:"own"` marks.
	own bool
}

func (d decoder) decode(n *node, into any) { d.value(n, reflect.ValueOf(into).Elem()) }

// deferred is a field that is decoded later, once its type is known.
type deferred struct{}

func (d decoder) value(n *node, out reflect.Value) {
	if !n.isSet() {
		return
	}
	switch target := out.Addr().Interface().(type) {
	case *deferred:
	case *time.Duration:
		d.duration(n, target)
	case *metav1.Duration:
		d.duration(n, &target.Duration)
	case *intstr.IntOrString:
		d.countOrPercent(n, target)
	case *metav1.LabelSelector:
		d.structure(n, out)
		checkLabelSelector(d.report, n, target)
	default:
		d.byKind(n, out)
	}
}

func (d decoder) byKind(n *node, out reflect.Value) {
	switch out.Kind() {
	case reflect.Pointer:
		out.Set(reflect.New(out.Type().Elem()))
		d.value(n, out.Elem())
	case reflect.Struct:
		d.structure(n, out)
	case reflect.Map:
		d.mapping(n, out)
	case reflect.Slice:
		if d.expect(n, listNode, "a list") {
			out.Set(reflect.MakeSlice(out.Type(), len(n.items), len(n.items)))
			for i, item := range n.items {
				d.value(item, out.Index(i))
			}
		}
	case reflect.String:
		if d.expect(n, stringNode, "text") {
			out.SetString(n.text)
		}
	case reflect.Bool:
		if d.expect(n, boolNode, "true or false") {
			out.SetBool(n.canonical == "true")
		}
	case reflect.Float32, reflect.Float64:
		number := math.NaN() // compares with nothing, so a bad value upsets no check of another
		if d.expect(n, numberNode, "a number") {
			number, _ = strconv.ParseFloat(n.canonical, 64)
		}
		out.SetFloat(number)
	default:
		d.integer(n, out)
	}
}

func (d decoder) expect(n *node, kind nodeKind, what string) bool {
	if n.kind == kind {
		return true
	}
	var advice string
	_, boolean := yaml11Booleans[n.text]
	_, notNumber := strconv.ParseFloat(strings.TrimSuffix(n.text, "%"), 64)
	switch scalar := n.kind != listNode && n.kind != mapNode; {
	case kind == stringNode && scalar:
		advice = "; put it in quotes"
	case kind == listNode && scalar:
		advice = "; put it in [brackets]"
	case kind == listNode:
		advice = `; start each entry with "- "`
	case kind == numberNode && notNumber == nil:
		advice = "; write the number alone, with no quotes or %"
	case kind == boolNode && (boolean || n.text == "true" || n.text == "false"):
		advice = "; remove the quotes"
	case n.key == "nodeSelector":
		advice = "; write it as for kubectl -l, such as pool=spot"
	}
	d.reject(n, "must be %s, not %s%s", what, n.describe(), advice)
	return false
}

func (d decoder) structure(n *node, out reflect.Value) {
	if !d.expect(n, mapNode, "a map") {
		return
	}
	keys := keysOf(out.Type())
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
		inner.value(e.value, out.FieldByIndex(key.index))
		known = append(known, e)
	}
	// A conversion may hand the map to a stricter decoder, which must not see the unknown keys again.
	n.entries = known
}

func (d decoder) mapping(n *node, out reflect.Value) {
	if !d.expect(n, mapNode, "a map") {
		return
	}
	out.Set(reflect.MakeMap(out.Type()))
	for _, e := range n.entries {
		d.checkRepeat(e)
		value := reflect.New(out.Type().Elem()).Elem()
		if !e.value.isSet() && value.CanFloat() {
			d.warn(e.value, "has no value, which counts as 0")
		}
		d.value(e.value, value)
		out.SetMapIndex(reflect.ValueOf(e.key).Convert(out.Type().Key()), value)
	}
}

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

func (d decoder) integer(n *node, out reflect.Value) {
	if !out.CanInt() && !out.CanUint() {
		d.reject(n, "cannot be set in a policy")
		return
	}
	if !d.expect(n, numberNode, "a whole number") {
		return
	}
	var err error
	if bits := out.Type().Bits(); out.CanInt() {
		var number int64
		number, err = strconv.ParseInt(n.canonical, 10, bits)
		out.SetInt(number)
	} else {
		var number uint64
		number, err = strconv.ParseUint(n.canonical, 10, bits)
		out.SetUint(number)
	}
	switch {
	case err == nil:
	case errors.Is(err, strconv.ErrRange):
		d.reject(n, "%s is out of range", n.describe())
	case strings.Contains(n.canonical, "."):
		d.reject(n, "must be a whole number, not %s", n.describe())
	default:
		d.reject(n, "must not be negative")
	}
}

func (d decoder) duration(n *node, out *time.Duration) {
	duration, err := time.ParseDuration(n.text)
	if err != nil {
		d.reject(n, "must be a duration in s, m or h, such as 30s or 1h30m, not %s", n.describe())
		return
	}
	*out = duration
}

func (d decoder) countOrPercent(n *node, out *intstr.IntOrString) {
	if n.kind == numberNode {
		*out = intstr.FromInt32(0)
		d.decode(n, &out.IntVal)
		return
	}
	digits, ok := strings.CutSuffix(n.text, "%")
	if percent, err := strconv.ParseUint(digits, 10, 8); !ok || err != nil || percent > 100 {
		d.reject(n, "must be a count such as 2 or a whole percentage up to 100%%, not %s", n.describe())
		return
	}
	*out = intstr.FromString(n.text)
}
