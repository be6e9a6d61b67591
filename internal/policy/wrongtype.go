package policy

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// wrongType says why a value is no t, and how to mend it.
func wrongType(n *node, t reflect.Type) string {
	want, advice := "a number", ""
	switch zero := reflect.Zero(t); {
	case t == durationType:
		want = "a duration in s, m or h, such as 30s or 1h30m"
	case t == countOrPercentType:
		want = "a count such as 2 or a whole percentage up to 100%"
	case n.isScalar() && reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return fmt.Sprintf("%s is no %s: %v", n.describe(), t.Name(), unmarshal(n.scalar(), reflect.New(t).Interface()))
	case t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		want = "a map"
	case t.Kind() == reflect.Slice && n.isScalar():
		want, advice = "a list", "; put it in [brackets]"
	case t.Kind() == reflect.Slice:
		want, advice = "a list", `; start each entry with "- "`
	case t.Kind() == reflect.String:
		if want = "text"; n.isScalar() {
			advice = "; put it in quotes"
		} else if n.key == "nodeSelector" {
			advice = "; write it as for kubectl -l, such as pool=spot"
		}
	case t.Kind() == reflect.Bool:
		want = "true or false"
		if _, ok := asBoolean(n.text); ok {
			advice = "; remove the quotes"
		}
	case n.kind != numberNode, strings.Contains(n.canonical, "."):
		if !zero.CanFloat() {
			want = "a whole number"
		}
		if _, err := strconv.ParseFloat(strings.TrimSuffix(n.text, "%"), 64); err == nil && n.kind != numberNode {
			advice = "; write the number alone, with no quotes or %"
		}
	case zero.CanUint() && strings.HasPrefix(n.canonical, "-"):
		return "must not be negative"
	default:
		return n.describe() + " is out of range"
	}
	return fmt.Sprintf("must be %s, not %s%s", want, n.describe(), advice)
}
