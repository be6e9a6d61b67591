package release

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/reseat/reseat/test/source"
)

// hidden stands for every type of ours that another module cannot name.
const hidden = "internal"

// stubber writes a package as another module sees it: as Go declarations with no bodies, which unlike export data do
// not depend on the toolchain. An alias is written as the type behind it, wherever that lives.
type stubber struct {
	// public holds the exported name of each of our types that has one.
	public map[*types.TypeName]*types.TypeName

	pkg     *types.Package
	imports map[string]string
}

// stubs returns each package's stub by its name. Only the names that pass keep are declared.
func stubs(packages []*types.Package, keep func(types.Object) bool) map[string]string {
	s := stubber{public: map[*types.TypeName]*types.TypeName{}}
	objects := map[*types.Package][]types.Object{}
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			object := pkg.Scope().Lookup(name)
			if !object.Exported() || !keep(object) {
				continue
			}
			objects[pkg] = append(objects[pkg], object)
			name, isType := object.(*types.TypeName)
			if named, ok := types.Unalias(object.Type()).(*types.Named); isType && ok && source.Ours(named.Obj()) {
				if s.public[named.Obj()] == nil || !name.IsAlias() {
					s.public[named.Obj()] = name
				}
			}
		}
	}
	texts := map[string]string{}
	for _, pkg := range packages {
		s.pkg, s.imports = pkg, map[string]string{}
		var body, head strings.Builder
		for _, object := range objects[pkg] {
			body.WriteString("\n" + s.declaration(object) + "\n")
		}
		fmt.Fprintf(&head, "package %s\n\n", pkg.Name())
		for _, path := range slices.Sorted(maps.Keys(s.imports)) {
			fmt.Fprintf(&head, "import %s %q\n", s.imports[path], path)
		}
		texts[pkg.Name()] = fmt.Sprintf("%s\ntype %s = struct{ Internal bool }\n%s", &head, hidden, &body)
	}
	return texts
}

func (s *stubber) declaration(object types.Object) string {
	switch o := object.(type) {
	case *types.Const:
		if basic, ok := o.Type().(*types.Basic); (ok && basic.Info()&types.IsUntyped != 0) || s.typ(o.Type()) == hidden {
			return fmt.Sprintf("const %s = %s", o.Name(), o.Val().ExactString())
		}
		return fmt.Sprintf("const %s %s = %s", o.Name(), s.typ(o.Type()), o.Val().ExactString())
	case *types.Func:
		return "func " + o.Name() + s.signature(o.Signature())
	case *types.TypeName:
		return fmt.Sprintf("type %s %s%s", o.Name(), s.typ(o.Type().Underlying()), s.methods(o))
	}
	return fmt.Sprintf("var %s %s", object.Name(), s.typ(object.Type()))
}

func (s *stubber) methods(name *types.TypeName) string {
	var text strings.Builder
	onValue := types.NewMethodSet(name.Type())
	for selection := range types.NewMethodSet(types.NewPointer(name.Type())).Methods() {
		method, receiver := selection.Obj().(*types.Func), name.Name()
		if onValue.Lookup(method.Pkg(), method.Name()) == nil {
			receiver = "*" + receiver
		}
		if method.Exported() {
			fmt.Fprintf(&text, "\nfunc (%s) %s%s", receiver, method.Name(), s.signature(method.Signature()))
		}
	}
	return text.String()
}

func (s *stubber) typ(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return s.named(t)
	case *types.Pointer:
		return s.around("*", t.Elem())
	case *types.Slice:
		return s.around("[]", t.Elem())
	case *types.Array:
		return s.around(fmt.Sprintf("[%d]", t.Len()), t.Elem())
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", s.typ(t.Key()), s.typ(t.Elem()))
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + s.typ(t.Elem())
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Struct:
		return s.structure(t)
	case *types.Interface:
		return s.iface(t)
	default:
		return t.String()
	}
}

// around hides a pointer to an internal type, or a list of one, as well: that shape is the internal package's affair.
func (s *stubber) around(prefix string, elem types.Type) string {
	if text := s.typ(elem); text != hidden {
		return prefix + text
	}
	return hidden
}

func (s *stubber) named(t *types.Named) string {
	name := t.Obj()
	if source.Ours(name) {
		if name = s.public[name]; name == nil {
			return hidden
		}
	}
	text := name.Name()
	if pkg := name.Pkg(); pkg != nil && pkg != s.pkg {
		s.imports[pkg.Path()] = importName(pkg)
		text = importName(pkg) + "." + text
	}
	var args []string
	for arg := range t.TypeArgs().Types() {
		args = append(args, s.typ(arg))
	}
	if len(args) > 0 {
		text += "[" + strings.Join(args, ", ") + "]"
	}
	return text
}

// importName tells core/v1 from apps/v1.
func importName(pkg *types.Package) string {
	if parts := strings.Split(pkg.Path(), "/"); len(parts) > 1 && strings.HasPrefix(pkg.Name(), "v1") {
		return parts[len(parts)-2] + pkg.Name()
	}
	return pkg.Name()
}

func (s *stubber) signature(t *types.Signature) string {
	var params, results []string
	for i := range t.Params().Len() {
		if param := t.Params().At(i).Type(); t.Variadic() && i == t.Params().Len()-1 {
			params = append(params, "..."+s.typ(param.(*types.Slice).Elem()))
		} else {
			params = append(params, s.typ(param))
		}
	}
	for result := range t.Results().Variables() {
		results = append(results, s.typ(result.Type()))
	}
	returns := strings.Join(results, ", ")
	if len(results) > 1 {
		returns = "(" + returns + ")"
	}
	return strings.TrimSpace("(" + strings.Join(params, ", ") + ") " + returns)
}

func (s *stubber) structure(t *types.Struct) string {
	var lines []string
	for field := range t.Fields() {
		if !field.Exported() {
			continue
		}
		if text := s.typ(field.Type()); !field.Embedded() {
			lines = append(lines, field.Name()+" "+text)
		} else if text != hidden {
			lines = append(lines, text)
		}
	}
	if !types.Comparable(t) {
		lines = append(lines, "_ func() // not comparable")
	}
	return block("struct", lines)
}

// iface seals an interface that no other module can implement. apidiff then allows it new methods.
func (s *stubber) iface(t *types.Interface) string {
	var lines []string
	sealed := false
	for method := range t.Methods() {
		if !method.Exported() {
			sealed = true
			continue
		}
		signature := s.signature(method.Signature())
		lines, sealed = append(lines, method.Name()+signature), sealed || strings.Contains(signature, hidden)
	}
	if sealed {
		lines = append(lines, "sealed()")
	}
	return block("interface", lines)
}

func block(keyword string, lines []string) string {
	if len(lines) == 0 {
		return keyword + "{}"
	}
	return keyword + " {\n\t" + strings.Join(lines, "\n\t") + "\n}"
}
