package strategies

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Problems collects what is wrong with args. Paths start below `args`.
type Problems struct {
	Errors, Warnings field.ErrorList
}

func (p *Problems) fail(err *field.Error) { p.Errors = append(p.Errors, err) }
func (p *Problems) warn(err *field.Error) { p.Warnings = append(p.Warnings, err) }

// oneOf fails for each value that is not valid.
func oneOf[T ~string](problems *Problems, path string, values []T, valid ...T) {
	for i, value := range values {
		if !slices.Contains(valid, value) {
			problems.fail(field.NotSupported(field.NewPath(path).Index(i), string(value), valid))
		}
	}
}
