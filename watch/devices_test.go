package watch

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/reseat/reseat/internal/cluster"
)

// deviceUser is the spec of the pod of this name: one that has a claim, or one that requests the resource after the dash.
func deviceUser(name string) object {
	if resource, ok := strings.CutPrefix(name, "requests-"); ok {
		return object{"containers": []object{{"resources": object{"requests": object{resource: "1"}}}}}
	}
	return object{"resourceClaims": []object{{"name": "gpu", "resourceClaimTemplateName": "gpu"}}}
}

func TestDevicesAreReadOnceAPodNeedsThem(t *testing.T) {
	const classes, all = "deviceclasses", "deviceclasses devicetaintrules resourceclaims resourceclaimtemplates resourceslices"
	aboutDevices := func(r request) bool { return slices.Contains(strings.Fields(all), r.resource) }
	for name, tt := range map[string]struct {
		pod string
		// forbidden is for every device kind. lacks holds the versions of resource.k8s.io that the server lacks, and rules the one that has taint rules.
		forbidden    bool
		lacks, rules string

		asked                string
		warnings, unreadable int
	}{
		"no devices":                       {pod: "plain", forbidden: true},
		"huge pages":                       {pod: "requests-hugepages-2Mi", forbidden: true},
		"a device plugin":                  {pod: "requests-example.com/plugin", asked: classes},
		"a device plugin, not allowed":     {pod: "requests-example.com/plugin", forbidden: true, asked: classes, unreadable: 1},
		"a resource that a class backs":    {pod: "requests-example.com/gpu", rules: "v1", asked: all},
		"a claim":                          {pod: "claims", rules: "v1", asked: all},
		"older rules":                      {pod: "claims", lacks: "v1beta2", rules: "v1alpha3", asked: all},
		"no rules":                         {pod: "claims", lacks: "v1beta2 v1alpha3", asked: all},
		"not allowed":                      {pod: "claims", forbidden: true, rules: "v1beta2", asked: all, warnings: 5, unreadable: 5},
		"an older server":                  {pod: "claims", lacks: "v1 v1beta2 v1alpha3", asked: all, unreadable: 4},
		"an older server, and not allowed": {pod: "claims", forbidden: true, lacks: "v1 v1beta2 v1alpha3", asked: all, unreadable: 4},
	} {
		serve := func(t *testing.T) *apiServer {
			s := newAPIServer(t)
			s.hold("pods", tt.pod)
			s.hold("deviceclasses", "gpu")
			s.hold("devicetaintrules", "ecc")
			s.serves = func(version, resource string) bool {
				return !slices.Contains(strings.Fields(tt.lacks), version) && (resource != "devicetaintrules" || version == tt.rules)
			}
			s.setRefusal(func(r request) int {
				if tt.forbidden && aboutDevices(r) {
					return http.StatusForbidden
				}
				return 0
			})
			return s
		}
		check := func(t *testing.T, s *apiServer, model *cluster.Cluster, logs *observer.ObservedLogs) {
			s.mu.Lock()
			defer s.mu.Unlock()
			var asked []string
			for _, r := range s.requests {
				if aboutDevices(r) {
					asked = append(asked, r.resource)
				}
			}
			slices.Sort(asked)
			if got := strings.Join(slices.Compact(asked), " "); got != tt.asked {
				t.Errorf("asked for %q, want %q", got, tt.asked)
			}
			if logs.Len() != tt.warnings {
				t.Errorf("want %d warnings, got %v", tt.warnings, logs.All())
			}
			if unreadable := slices.DeleteFunc(cluster.DeviceKinds(), model.Readable); len(unreadable) != tt.unreadable {
				t.Errorf("want %d unreadable kinds, got %v", tt.unreadable, unreadable)
			}
			if rule := cluster.Find[*cluster.DeviceTaintRule](model, cluster.KindDeviceTaintRule, "", "ecc"); (rule != nil) != (tt.rules != "" && !tt.forbidden) ||
				(rule != nil && (rule.Taint.Key != "ecc" || !rule.Selects(cluster.DevicePool{Name: "a"}, "") || rule.Selects(cluster.DevicePool{Name: "b"}, ""))) {
				t.Errorf("the rule is %+v", rule)
			}
		}
		t.Run(name+"/watched", func(t *testing.T) {
			s := serve(t)
			f := startFollower(t, s, quickTiming())
			f.untilSyncs(t, SyncGained)
			check(t, s, f.model, f.logs)
		})
		t.Run(name+"/listed", func(t *testing.T) {
			s := serve(t)
			core, logs := observer.New(zap.InfoLevel)
			model, err := Snapshot(t.Context(), s.client, zap.New(core), nil)
			if err != nil {
				t.Fatal(err)
			}
			check(t, s, model, logs)
		})
	}
}

func TestAMissingPermissionForClassesIsToldOnceItMatters(t *testing.T) {
	s := newAPIServer(t)
	s.hold("pods", "requests-example.com/plugin")
	s.setRefusal(forbid("deviceclasses"))
	f := startFollower(t, s, quickTiming())
	f.untilSyncs(t, SyncGained)
	s.push(t, "pods", object{"type": "ADDED", "object": item("pods", "claims")})
	f.untilSyncs(t, SyncGained, SyncLost, SyncGained)
	f.until(t, "the warning", func() bool { return f.logs.FilterMessage("Missing permission").Len() == 1 })
	s.setRefusal(nil)
	f.until(t, "the classes", func() bool { return f.model.Readable(cluster.KindDeviceClass) })
}

// deviceItem is an object of resource.k8s.io. Every class backs example.com/gpu, and every rule taints the pool a.
func deviceItem(r resource, name string) object {
	return object{"apiVersion": r.api.GroupVersion().String(), "kind": r.kind, "metadata": object{"name": name, "resourceVersion": "8"}, "spec": object{
		"extendedResourceName": "example.com/gpu", "deviceSelector": object{"pool": "a"}, "taint": object{"key": name},
	}}
}

// serveDiscovery answers for one version of resource.k8s.io.
func (s *apiServer) serveDiscovery(w http.ResponseWriter, version string) {
	var served []object
	for _, r := range append([]resource{deviceClasses}, allocationResources...) {
		if s.serves(version, r.name()) {
			served = append(served, object{"name": r.name()})
		}
	}
	if len(served) == 0 {
		answerWith(http.StatusNotFound, status(http.StatusNotFound))(w)
	} else {
		answerWith(http.StatusOK, object{"resources": served})(w)
	}
}
