package structure

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	code "github.com/reseat/reseat/test/source"
)

var loadProduct = sync.OnceValues(code.Load)

// clients holds, for each kind of client that can reach pods or nodes, the methods that do not write.
var clients = []struct {
	name           string
	typeName, safe *regexp.Regexp
}{
	{"pods", regexp.MustCompile(`^k8s.io/client-go/kubernetes/typed/core/v1\.Pod(Interface|Expansion)$`), regexp.MustCompile(`^(Get|List|Watch|GetLogs)$`)},
	{"nodes", regexp.MustCompile(`^k8s.io/client-go/kubernetes/typed/core/v1\.Node(Interface|Expansion)$`), regexp.MustCompile(`^(Get|List|Watch)$`)},
	{"evictions", regexp.MustCompile(`^k8s.io/client-go/kubernetes/typed/policy/\w+\.Eviction(Interface|Expansion)$`), regexp.MustCompile(`^$`)},
	// These take the resource as a value, so any write may be to a pod or a node.
	{"rest", regexp.MustCompile(`^\*?k8s.io/client-go/rest\.(Interface|RESTClient)$`), regexp.MustCompile(`^(Get|APIVersion|GetRateLimiter)$`)},
	{"dynamic", regexp.MustCompile(`^k8s.io/client-go/(dynamic|metadata)\.(\w*ResourceInterface|Getter)$`), regexp.MustCompile(`^(Get|List|Watch|Namespace)$`)},
}

// write is a use of a method that can change a pod or a node.
type write struct {
	folder, client, method, position string
}

func (w write) allowed() bool {
	// Verb takes the HTTP method as a value, so it may be DELETE.
	deletes := strings.HasPrefix(w.method, "Delete") || w.method == "Verb"
	return w.folder == "internal/evict" && !deletes
}

// writes goes by types, so it sees a client through variables, fields, embedding and narrower interfaces.
func writes(program *code.Program) []write {
	var found []write
	flow := program.Flow()
	for _, pkg := range program.Packages {
		for _, file := range pkg.Files {
			for node := range ast.Preorder(file) {
				selector, ok := node.(*ast.SelectorExpr)
				if !ok {
					continue
				}
				receivers := receiversOf(program, flow, selector)
				for _, client := range clients {
					if slices.ContainsFunc(receivers, client.typeName.MatchString) && !client.safe.MatchString(selector.Sel.Name) {
						folder := strings.TrimPrefix(pkg.Path(), module)
						found = append(found, write{folder, client.name, selector.Sel.Name, program.Fset.Position(selector.Pos()).String()})
					}
				}
			}
		}
	}
	return found
}

// receiversOf names the type that declares a method, and the types of the values that it may be called on.
func receiversOf(program *code.Program, flow *code.Flow, selector *ast.SelectorExpr) []string {
	method, ok := program.Object(selector).(*types.Func)
	if !ok || method.Signature().Recv() == nil {
		return nil
	}
	names := []string{method.Signature().Recv().Type().String()}
	if code.Ours(method) && types.IsInterface(method.Signature().Recv().Type()) {
		for _, origin := range flow.Origins(selector.X) {
			if t := program.Info.TypeOf(origin); t != nil {
				names = append(names, t.String())
			}
		}
	}
	return names
}

func TestOnlyEvictWritesToPodsAndNodes(t *testing.T) {
	product, err := loadProduct()
	if err != nil {
		t.Fatal(err)
	}
	var allowed []string
	for _, w := range writes(product) {
		if w.allowed() {
			allowed = append(allowed, w.client+"."+w.method)
		} else {
			t.Errorf("%s uses %s.%s; only internal/evict may write to pods and nodes, and nothing may delete one", w.position, w.client, w.method)
		}
	}
	for _, known := range []string{"rest.Post", "nodes.Patch"} { // the eviction and the taint
		if !slices.Contains(allowed, known) {
			t.Errorf("found %q in internal/evict, and not %s", allowed, known)
		}
	}
}

func TestForbiddenWritesAreFound(t *testing.T) {
	product, err := loadProduct()
	if err != nil {
		t.Fatal(err)
	}
	const frame = `package sample
		import ("context"; metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"; "k8s.io/client-go/kubernetes"; typed "k8s.io/client-go/kubernetes/typed/core/v1")
		type wrapper struct{ typed.NodeInterface }
		type deleter interface{ Delete(context.Context, string, metav1.DeleteOptions) error }
		func sample(ctx context.Context, c kubernetes.Interface, now metav1.DeleteOptions) { BODY }`
	for name, test := range map[string]struct {
		folder, body string
		want         []string
	}{
		"a read":                 {"watch", `c.CoreV1().Pods("").List(ctx, metav1.ListOptions{}); c.CoreV1().RESTClient().Get()`, nil},
		"another resource":       {"internal/ledger", `c.CoreV1().ConfigMaps("").Delete(ctx, "a", now)`, nil},
		"an eviction by evict":   {"internal/evict", `c.PolicyV1().Evictions("").Evict(ctx, nil)`, nil},
		"an eviction by another": {"internal/engine", `c.PolicyV1().Evictions("").Evict(ctx, nil)`, []string{"evictions.Evict"}},
		"through a variable":     {"watch", `nodes := c.CoreV1().Nodes(); nodes.Update(ctx, nil, metav1.UpdateOptions{})`, []string{"nodes.Update"}},
		"through embedding":      {"watch", `wrapper{}.PatchStatus(ctx, "a", nil)`, []string{"nodes.PatchStatus"}},
		"as a method value":      {"watch", `bind := c.CoreV1().Pods("").Bind; _ = bind`, []string{"pods.Bind"}},
		"by the REST client":     {"watch", `c.CoreV1().RESTClient().Post().Resource("pods")`, []string{"rest.Post"}},
		"a deletion by evict":    {"internal/evict", `c.CoreV1().Pods("").Delete(ctx, "a", now)`, []string{"pods.Delete"}},
		"a deletion by REST":     {"internal/evict", `c.CoreV1().RESTClient().Verb("DELETE").Resource("pods")`, []string{"rest.Verb"}},
		"a narrower interface":   {"internal/evict", `var d deleter = c.CoreV1().Pods(""); d.Delete(ctx, "a", now)`, []string{"pods.Delete"}},
	} {
		t.Run(name, func(t *testing.T) {
			sample, err := product.Samples(code.Sample{Folder: test.folder, Text: strings.Replace(frame, "BODY", test.body, 1)})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, w := range slices.DeleteFunc(writes(sample), write.allowed) {
				got = append(got, w.client+"."+w.method)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("forbidden writes (-want +got):\n%s", diff)
			}
		})
	}
}
