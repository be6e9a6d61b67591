package survey

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/policy"
)

const validPolicy = "apiVersion: descheduler/v1alpha2\nkind: DeschedulerPolicy\nprofiles: [{name: p, pluginConfig: [{name: RemoveDuplicates}], plugins: {balance: {enabled: [RemoveDuplicates]}}}]\n"

func named(name string) types.NamespacedName {
	namespace, name, _ := strings.Cut(name, "/")
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func configMap(name, text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: named(name).Namespace, Name: named(name).Name},
		Data:       map[string]string{policy.ConfigMapKey: text},
	}
}

// says checks that the text of got holds want.
func says(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, want) {
		t.Errorf("%q lacks %q", text, want)
	}
}

func nameOrError(found *corev1.ConfigMap, err error) string {
	if err != nil {
		return err.Error()
	}
	return "found " + nameOf(found).String()
}

func TestFindInstalled(t *testing.T) {
	own, upstream, other := configMap("r/"+ownName, "{"), configMap("k/"+upstreamName, validPolicy), configMap("o/other", validPolicy)
	labelled, keyless, binary := configMap("l/prod", validPolicy), configMap("x/"+ownName, ""), configMap("b/"+ownName, "")
	labelled.Labels = map[string]string{nameLabel: "reseat"}
	keyless.Data, binary.Data, binary.BinaryData = nil, nil, map[string][]byte{policy.ConfigMapKey: nil}
	for name, test := range map[string]struct {
		place dumped
		want  string
	}{
		"Reseat's first":       {dumped{other, upstream, own}, "found r/"},
		"by its label":         {dumped{upstream, labelled}, "found l/"},
		"in binaryData":        {dumped{upstream, binary}, "found b/"},
		"then upstream's":      {dumped{other, upstream, keyless}, "found k/"},
		"then any policy":      {dumped{other, configMap("u/unrelated", "a: b")}, "found o/"},
		"one that comes twice": {dumped{own, own}, "found r/"},
		"several":              {dumped{own, labelled}, "choose one:\n  --configmap l/prod\n  --configmap r/reseat-policy"},
		"none":                 {dumped{keyless}, "found no installed policy in the dump"},
	} {
		t.Run(name, func(t *testing.T) { says(t, nameOrError(findInstalled(t.Context(), test.place)), test.want) })
	}
}

// serve starts a server on loopback that answers in JSON.
func serve(t *testing.T, answer func(*http.Request) (body any, code int)) Connection {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, code := answer(r)
		w.Header().Set("Content-Type", "application/json")
		if w.WriteHeader(code); body != nil {
			_ = json.NewEncoder(w).Encode(body)
		}
	}))
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL, QPS: -1}
	return Connection{Config: config, Client: kubernetes.NewForConfigOrDie(config), Namespace: "mine"}
}

func TestALiveSearchAsksForLessWhenForbidden(t *testing.T) {
	own := configMap("mine/"+ownName, validPolicy)
	list := &corev1.ConfigMapList{Items: []corev1.ConfigMap{*own}}
	for name, test := range map[string]struct {
		path      string
		body      any
		otherwise int
		want      string
	}{
		"list everywhere":       {"configmaps", list, http.StatusForbidden, "found mine/"},
		"list in one namespace": {"namespaces/mine/configmaps", list, http.StatusForbidden, "found mine/"},
		"get by name":           {"namespaces/mine/configmaps/" + ownName, own, http.StatusForbidden, "found mine/"},
		"nothing":               {"", nil, http.StatusForbidden, "namespaces descheduler, kube-system, mine, reseat"},
		"another error":         {"namespaces/mine/configmaps", list, http.StatusInternalServerError, "looking for the installed policy"},
	} {
		t.Run(name, func(t *testing.T) {
			connection := serve(t, func(r *http.Request) (any, int) {
				if r.URL.Path == "/api/v1/"+test.path {
					return test.body, http.StatusOK
				}
				return nil, test.otherwise
			})
			says(t, nameOrError(findInstalled(t.Context(), live{connection.Client, connection.Namespace})), test.want)
		})
	}
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
