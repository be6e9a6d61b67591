package dump

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
)

const (
	// resource.ParseQuantity takes minutes over a long number or a long exponent.
	maxQuantityLength = 64
	maxExponentDigits = 2
	// maxQuantity is 8Ei, where Kubernetes caps a quantity.
	maxQuantity = 1 << 63
	// maxAmount is the most bytes or millicores in a quantity that the model counts with. Scores multiply it by 100.
	maxAmount = cluster.MaxAmount
	// maxTotal leaves room in an int64 to add several totals, such as requests and overhead.
	maxTotal = 1 << 61
)

// counted names, by kind, the resource lists that the model adds up.
var counted = map[string][]string{
	"Pod":         {"requests", "overhead", "allocatedResources"},
	"Node":        {"allocatable", "capacity"},
	"PodMetrics":  {"usage"},
	"NodeMetrics": {"usage"},
}

// quantities checks each quantity in a dump before the decoder parses it.
type quantities struct {
	fields map[reflect.Type]*fields
	totals map[total]float64
}

type total struct{ kind, list, resource string }

func newQuantities() *quantities {
	return &quantities{fields: map[reflect.Type]*fields{}, totals: map[total]float64{}}
}

// check takes the text that is about to be decoded into object.
func (q *quantities) check(kind string, object runtime.Object, text []byte) error {
	t := reflect.TypeOf(object)
	where, known := q.fields[t]
	if !known {
		where = fieldsOf(t, reflect.TypeFor[resource.Quantity]())
		q.fields[t] = where
	}
	lists := counted[kind]
	return where.visit(text, func(list, name, value []byte) error {
		if string(value) == "null" {
			return nil
		}
		written := string(bytes.TrimSpace(bytes.Trim(value, `"`)))
		amount, err := parseQuantity(written)
		if i := slices.Index(lists, string(list)); err == nil && i >= 0 {
			return q.count(total{kind, lists[i], string(name)}, written, amount)
		}
		return err
	})
}

func parseQuantity(written string) (float64, error) {
	if len(written) > maxQuantityLength {
		return 0, fmt.Errorf("the quantity %.20q... has %d characters, and the limit is %d", written, len(written), maxQuantityLength)
	}
	if i := strings.LastIndexAny(written, "eE"); i >= 0 {
		if digits := strings.TrimLeft(written[i+1:], "+-0"); len(digits) > maxExponentDigits && strings.Trim(digits, "0123456789") == "" {
			return 0, fmt.Errorf("the quantity %s has an exponent of more than %d digits", written, maxExponentDigits)
		}
	}
	quantity, err := resource.ParseQuantity(written)
	if err != nil {
		return 0, fmt.Errorf("%q is not a quantity, such as 500m or 2Gi", written)
	}
	amount := quantity.AsApproximateFloat64()
	switch {
	case amount < 0:
		return 0, fmt.Errorf("the quantity %s is negative", written)
	case amount > maxQuantity:
		return 0, fmt.Errorf("the quantity %s is above 8Ei, the most that Kubernetes can hold", written)
	}
	return amount, nil
}

func (q *quantities) count(key total, written string, amount float64) error {
	unit := ""
	if key.resource == string(corev1.ResourceCPU) {
		amount, unit = amount*1000, " millicores"
	}
	if amount > maxAmount {
		return fmt.Errorf("the quantity %s is above the limit of %dPi%s", written, maxAmount>>50, unit)
	}
	sum := q.totals[key] + amount
	if q.totals[key] = sum; sum > maxTotal {
		return fmt.Errorf("with this %s, the total over the dump is above the limit of %dEi%s", written, maxTotal>>60, unit)
	}
	return nil
}
