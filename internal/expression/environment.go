package expression

import (
	"math"
	"path"
	"reflect"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/version"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

const variable = "object"

// Each is built for the first expression about its kind, so that a policy without one pays nothing.
var (
	podEnvironment  = sync.OnceValue(environmentFor[corev1.Pod])
	nodeEnvironment = sync.OnceValue(environmentFor[corev1.Node])
)

// environmentFor has Kubernetes' own libraries and cost limit.
func environmentFor[T any]() *cel.Env {
	root := declarations{}.of(reflect.TypeFor[T]())
	set, err := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		EnvOptions:        []cel.EnvOption{cel.Variable(variable, root.CelType())},
		DeclTypes:         []*apiservercel.DeclType{root},
	})
	if err != nil {
		panic(err) // no input has a part in it
	}
	// The other environment holds the newest libraries back, for API servers that may be rolled back.
	return set.StoredExpressionsEnv()
}

// declarations gives API types the CEL types of their JSON.
type declarations map[reflect.Type]*apiservercel.DeclType

func (d declarations) of(t reflect.Type) *apiservercel.DeclType {
	switch t {
	case reflect.TypeFor[metav1.Time](), reflect.TypeFor[resource.Quantity]():
		return apiservercel.StringType
	case reflect.TypeFor[intstr.IntOrString](), reflect.TypeFor[metav1.FieldsV1]():
		return apiservercel.DynType
	}
	switch t.Kind() {
	case reflect.Pointer:
		return d.of(t.Elem())
	case reflect.Bool:
		return apiservercel.BoolType
	case reflect.String:
		return apiservercel.StringType
	case reflect.Int32, reflect.Int64:
		return apiservercel.IntType
	case reflect.Slice:
		return apiservercel.NewListType(d.of(t.Elem()), math.MaxInt64)
	case reflect.Map:
		return apiservercel.NewMapType(apiservercel.StringType, d.of(t.Elem()), math.MaxInt64)
	case reflect.Struct:
		if d[t] == nil {
			group := path.Base(path.Dir(t.PkgPath()))
			d[t] = apiservercel.NewObjectType(group+"."+t.Name(), d.addFields(map[string]*apiservercel.DeclField{}, t))
		}
		return d[t]
	}
	return apiservercel.DynType
}

func (d declarations) addFields(fields map[string]*apiservercel.DeclField, t reflect.Type) map[string]*apiservercel.DeclField {
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			d.addFields(fields, field.Type)
		case name != "" && name != "-":
			fields[name] = apiservercel.NewDeclField(name, d.of(field.Type), false, nil, nil)
		}
	}
	return fields
}
