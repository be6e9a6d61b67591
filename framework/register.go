package framework

import (
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

// Register lets a policy enable a strategy by name, under plugins.deschedule. Call it from an init function.
// It panics if the name is taken or malformed, or if Args is no struct.
//
// The json tags of Args are the keys of the strategy's args. Reseat refuses unknown keys and wrong types, and then
// calls build. Each of build's errors is reported at the line of its path, which starts below args.
func Register[Args any](name string, build func(Args) (Strategy, field.ErrorList)) {
	if kind := reflect.TypeFor[Args]().Kind(); kind != reflect.Struct {
		panic(fmt.Sprintf("the args of %s must be a struct, not a %s", name, kind))
	}
	newArgs := func() strategies.Args { return &args[Args]{name: name, build: build} }
	if err := policy.Register(strategies.Definition{Name: name, Point: strategies.Deschedule, NewArgs: newArgs}); err != nil {
		panic(err)
	}
}

type args[A any] struct {
	name   string
	fields A
	build  func(A) (Strategy, field.ErrorList)
}

// Fields is what the policy is decoded into.
func (a *args[A]) Fields() any { return &a.fields }

// Build implements strategies.Args.
func (a *args[A]) Build(problems *strategies.Problems) strategies.Strategy {
	strategy, errs := a.build(a.fields)
	if strategy == nil && len(errs) == 0 {
		panic("it returned neither a strategy nor an error")
	}
	problems.Errors = append(problems.Errors, errs...)
	return &adapter{name: a.name, strategy: strategy}
}
