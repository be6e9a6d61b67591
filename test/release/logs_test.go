package release

import (
	"go/ast"
	"go/constant"
	"go/types"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reseat/reseat/test/source"
)

const zapPath = "go.uber.org/zap"

// logReader finds each log call's messages and fields in the source, since many lines need a fault to appear.
// It follows variables, struct fields and helpers, so a call may move anywhere.
type logReader struct {
	*source.Program
	*source.Flow
}

// arguments holds the strings that one call passes to a helper, by parameter.
type arguments map[types.Object][]string

func logFacts(program *source.Program) facts {
	r, got := logReader{program, program.Flow()}, facts{}
	for _, body := range r.Bodies {
		for call := range source.Calls(body) {
			message, fields := r.logCall(call, body)
			if message == nil {
				continue
			}
			for _, text := range r.Strings(message) {
				got.add("%s", text)
				for _, expr := range fields {
					r.fields(expr, nil, map[types.Object]bool{}, func(field string) { got.add("%s: %s", text, field) })
				}
			}
		}
	}
	return got
}

// logCall returns the message of a call that logs, and the expressions that hold its fields, the logger among them.
func (r logReader) logCall(call *ast.CallExpr, body ast.Node) (message ast.Expr, fields []ast.Expr) {
	selector, isSelector := call.Fun.(*ast.SelectorExpr)
	method, isFunc := r.Object(call.Fun).(*types.Func)
	if !isSelector || !isFunc {
		return nil, nil
	}
	fields = []ast.Expr{selector.X}
	switch strings.TrimPrefix(method.FullName(), "(*"+zapPath+".Logger).") {
	case "Debug", "Info", "Warn", "Error":
		return call.Args[0], append(fields, call.Args[1:]...)
	case "Log":
		return call.Args[1], append(fields, call.Args[2:]...)
	case "Check":
		for write := range source.Calls(body) {
			if f, ok := r.Object(write.Fun).(*types.Func); ok && f.FullName() == "(*"+zapPath+"/zapcore.CheckedEntry).Write" {
				fields = append(fields, write.Args...)
			}
		}
		return call.Args[1], fields
	}
	return nil, nil
}

func carriesFields(t types.Type) bool {
	name := strings.TrimLeft(types.Unalias(t).String(), "*[]")
	return name == zapPath+".Logger" || name == zapPath+".Field" || name == zapPath+"/zapcore.Field"
}

// fields reports each field that a node may hold, as its key and JSON type. Within a helper, passed is not nil.
func (r logReader) fields(node ast.Node, passed arguments, seen map[types.Object]bool, found func(string)) {
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			variable, ok := r.Info.Uses[n].(*types.Var)
			if _, isParameter := passed[variable]; ok && !isParameter && !seen[variable] && carriesFields(variable.Type()) {
				seen[variable] = true
				for _, value := range r.Values[variable] {
					r.fields(value, passed, seen, found)
				}
			}
		case *ast.CallExpr:
			f, ok := r.Object(n.Fun).(*types.Func)
			if !ok || f.Signature().Results().Len() == 0 || !carriesFields(f.Signature().Results().At(0).Type()) {
				break
			}
			if body := r.Bodies[f]; body != nil {
				r.fields(body, r.argumentsOf(n, f, passed), seen, found)
			} else if f.Pkg().Path() == zapPath && f.Signature().Recv() == nil {
				for _, key := range r.keys(n, f, passed) {
					found(key + " " + fieldType(f.Name()))
				}
			}
		}
		return true
	})
}

func (r logReader) argumentsOf(call *ast.CallExpr, helper *types.Func, outer arguments) arguments {
	passed := arguments{}
	for i := range helper.Signature().Params().Len() {
		parameter := helper.Signature().Params().At(i)
		if passed[parameter] = nil; i < len(call.Args) {
			passed[parameter] = r.stringsOf(call.Args[i], outer)
		}
	}
	return passed
}

func (r logReader) stringsOf(expr ast.Expr, passed arguments) []string {
	if value := r.Info.Types[expr].Value; value != nil && value.Kind() == constant.String {
		return []string{constant.StringVal(value)}
	}
	return passed[r.Object(expr)]
}

func (r logReader) keys(call *ast.CallExpr, constructor *types.Func, passed arguments) []string {
	switch {
	case constructor.Name() == "Error":
		return []string{"error"}
	case len(call.Args) < 2:
		return nil
	}
	return r.stringsOf(call.Args[0], passed)
}

// fieldType gives zap's constructors that write the same JSON one name.
func fieldType(constructor string) string {
	switch name := strings.ToLower(strings.TrimRight(constructor, "0123456789")); name {
	case "stringer", "bytestring", "error", "namederror":
		return "string"
	case "uint":
		return "int"
	default:
		return name
	}
}

func TestLogMessagesAndFields(t *testing.T) {
	got := logFacts(product(t))
	// Each of these shares its call with another message, and never has the field.
	for _, unreachable := range []string{"Node not emptied: pod", "Node not emptied: workload", "Strategy paused: workload"} {
		delete(got, unreachable+" string")
	}
	wantPinned(t, "logs.txt", got)
}

func TestLogReaderKeepsEachMessagesFieldsApart(t *testing.T) {
	program, err := product(t).Samples(source.Sample{Folder: "sample", Text: `package sample
		import "go.uber.org/zap"
		const stopped = "Stopped"
		type store struct{ log *zap.Logger }
		func newStore(log *zap.Logger) store { return store{log: log.With(zap.String("ledger", ""))} }
		func optional(key, value string) zap.Field { return zap.String(key, value) }
		func with(more ...zap.Field) []zap.Field { return append(more, zap.Bool("dryRun", true)) }
		func (s store) warn(message string) { s.log.Warn(message, zap.Error(nil)) }
		func run(log *zap.Logger, s store) {
			log.Info("Started", with(optional("note", ""))...)
			log.Info(stopped, with(zap.Int64("pods", 1))...)
			s.warn("Not read")
		}`})
	must(t, err)
	want := []string{
		"Not read", "Not read: error string", "Not read: ledger string",
		"Started", "Started: dryRun bool", "Started: note string",
		"Stopped", "Stopped: dryRun bool", "Stopped: pods int",
	}
	got := logFacts(program)
	if diff := cmp.Diff(want, got.sorted()); diff != "" {
		t.Errorf("facts (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"Stopped: note string"}, got.lacks([]string{"Started", "Stopped: note string"})); diff != "" {
		t.Errorf("lost facts (-want +got):\n%s", diff)
	}
}
