package source

import (
	"go/ast"
	"go/constant"
	"go/types"
	"iter"
)

// Flow says what each variable may hold, regardless of order and conditions.
type Flow struct {
	// Values holds every expression that is given to a variable, a struct field or a parameter.
	Values map[types.Object][]ast.Expr
	// Bodies holds the program's own functions and methods.
	Bodies map[*types.Func]*ast.BlockStmt

	program *Program
}

// Flow reads every assignment, literal and call of the program.
func (p *Program) Flow() *Flow {
	f := &Flow{Values: map[types.Object][]ast.Expr{}, Bodies: map[*types.Func]*ast.BlockStmt{}, program: p}
	for _, pkg := range p.Packages {
		for _, file := range pkg.Files {
			for node := range ast.Preorder(file) {
				f.record(node)
			}
		}
	}
	return f
}

func (f *Flow) record(node ast.Node) {
	switch n := node.(type) {
	case *ast.FuncDecl:
		if n.Body != nil {
			f.Bodies[f.program.Object(n.Name).(*types.Func)] = n.Body
		}
	case *ast.AssignStmt:
		for i, value := range n.Rhs {
			f.give(f.program.Object(n.Lhs[i]), value)
		}
	case *ast.ValueSpec:
		for i, value := range n.Values {
			f.give(f.program.Object(n.Names[i]), value)
		}
	case *ast.CompositeLit:
		fields, isStruct := f.program.Info.TypeOf(n).Underlying().(*types.Struct)
		for i, element := range n.Elts {
			if pair, ok := element.(*ast.KeyValueExpr); ok {
				f.give(f.program.Object(pair.Key), pair.Value)
			} else if isStruct {
				f.give(fields.Field(i), element)
			}
		}
	case *ast.CallExpr:
		if callee, ok := f.program.Object(n.Fun).(*types.Func); ok && Ours(callee) {
			parameters := callee.Origin().Signature().Params()
			for i, value := range n.Args {
				f.give(parameters.At(min(i, parameters.Len()-1)), value)
			}
		}
	}
}

func (f *Flow) give(object types.Object, value ast.Expr) {
	if object != nil {
		f.Values[object] = append(f.Values[object], value)
	}
}

// Origins returns the expressions that one may come from, through variables and the program's own functions.
func (f *Flow) Origins(expr ast.Expr) []ast.Expr {
	var origins []ast.Expr
	seen := map[ast.Expr]bool{}
	for queue := []ast.Expr{expr}; len(queue) > 0; queue = queue[1:] {
		if next := ast.Unparen(queue[0]); !seen[next] {
			seen[next] = true
			if earlier := f.earlier(next); len(earlier) > 0 {
				queue = append(queue, earlier...)
			} else {
				origins = append(origins, next)
			}
		}
	}
	return origins
}

func (f *Flow) earlier(expr ast.Expr) []ast.Expr {
	var values []ast.Expr
	switch e := expr.(type) {
	case *ast.IndexExpr:
		return []ast.Expr{e.X}
	case *ast.KeyValueExpr:
		return []ast.Expr{e.Value}
	case *ast.CompositeLit:
		return e.Elts
	case *ast.CallExpr:
		if callee, ok := f.program.Object(e.Fun).(*types.Func); ok && f.Bodies[callee] != nil {
			for node := range ast.Preorder(f.Bodies[callee]) {
				if returned, ok := node.(*ast.ReturnStmt); ok && len(returned.Results) > 0 {
					values = append(values, returned.Results[0])
				}
			}
		}
	default:
		if variable, ok := f.program.Object(e).(*types.Var); ok {
			return f.Values[variable]
		}
	}
	return values
}

// Strings returns the constant strings among an expression's origins.
func (f *Flow) Strings(expr ast.Expr) []string {
	var texts []string
	for _, origin := range f.Origins(expr) {
		if value := f.program.Info.Types[origin].Value; value != nil && value.Kind() == constant.String {
			texts = append(texts, constant.StringVal(value))
		}
	}
	return texts
}

// Calls yields every call below a node.
func Calls(root ast.Node) iter.Seq[*ast.CallExpr] {
	return func(yield func(*ast.CallExpr) bool) {
		for node := range ast.Preorder(root) {
			if call, ok := node.(*ast.CallExpr); ok && !yield(call) {
				return
			}
		}
	}
}
