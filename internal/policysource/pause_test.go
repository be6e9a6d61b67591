package policysource

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhyPaused(t *testing.T) {
	type set = map[string]string
	for name, test := range map[string]struct {
		annotations, labels set
		want                string
	}{
		"nothing":                  {},
		"a no":                     {set{pausedKey: ` "False"`}, set{"reseat/pause": "0"}, ""},
		"other keys":               {set{"reseat/unpause": "true", "cluster.x-k8s.io/paused": "true", "reseat/paused-by": "me"}, nil, ""},
		"true":                     {set{pausedKey: "true"}, nil, `annotated reseat/paused: "true"`},
		"another yes":              {set{pausedKey: "Yes"}, nil, `annotated reseat/paused: "Yes"`},
		"a slip":                   {set{pausedKey: "flase"}, nil, `"flase", which is neither a clear yes nor a clear no`},
		"no value":                 {set{pausedKey: ""}, nil, `"", which is neither a clear yes nor a clear no`},
		"a near miss":              {set{"reseat/pause": "1"}, nil, `reseat/pause: "1"; the key is taken for reseat/paused`},
		"another case":             {set{"Reseat/Paused": "1"}, nil, `Reseat/Paused: "1"; the key is taken for reseat/paused`},
		"a domain":                 {set{"reseat.io/paused": "1"}, nil, `reseat.io/paused: "1"; the key is taken for reseat/paused`},
		"a no undoes no other key": {set{pausedKey: "false"}, set{pausedKey: "true"}, `labelled reseat/paused: "true"`},
	} {
		got := WhyPaused(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Annotations: test.annotations, Labels: test.labels}})
		if !strings.HasSuffix(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
