package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestAPIServerDownAndBack(t *testing.T) {
	s := begin(t, taintPolicy, "a", "b")
	web := s.Place("web", scenario.Layout{"a": 3})["a"]
	release := s.holdReplacements(web)
	r := s.Launch(s.proxy)
	s.Taint("a")
	r.Await("Evicted pod")
	r.AwaitRoute("/readyz", http.StatusOK)

	s.StopAPIServer()
	r.AwaitRoute("/readyz", http.StatusServiceUnavailable)
	r.Await("Cannot read from the API server")
	r.AwaitRoute("/healthz", http.StatusOK)
	s.Must(s.StartAPIServer(s.Ctx))
	r.AwaitRoute("/readyz", http.StatusOK)
	s.WantEvictedAmong(1, web)

	s.KeepAvailable("web", 2)
	release()
	s.AwaitLayout("web", scenario.Layout{"b": 3})
	s.finish(r)
	s.WantEvicted(web)
}

func TestChangesThatArriveOnlyByRelist(t *testing.T) {
	s := begin(t, taintPolicy, "a", "b", "c")
	web := s.Place("web", scenario.Layout{"a": 2})["a"]
	s.Place("gone", scenario.Layout{"a": 1})
	s.Taint("b")
	s.Taint("c")
	r := s.start()

	// The only place to go is a node whose taint went unseen, and one of the pods to move has been deleted unseen.
	s.proxy.FreezeWatches()
	s.Must(s.Scale(s.Ctx, "gone", 0))
	s.AwaitLayout("gone", scenario.Layout{})
	late := s.Place("late", scenario.Layout{"a": 1})["a"]
	s.Must(s.Untaint(s.Ctx, "b", maintenance))
	s.Taint("a")
	s.WantEvicted()
	s.proxy.ExpireWatches()

	s.AwaitLayout("web", scenario.Layout{"b": 2})
	s.AwaitLayout("late", scenario.Layout{"b": 1})
	s.finish(r)
	s.WantEvicted(web, late)
	if asked := s.proxy.Requests(cluster.Request.IsEviction); len(asked) != 3 {
		t.Errorf("asked for %d evictions, want 3", len(asked))
	}
	// A server that refuses to stream a list is asked twice for each.
	plain := s.proxy.Requests(func(r cluster.Request) bool { return r.Path == "/api/v1/pods" && !r.IsWatch() })
	streamed := s.proxy.Requests(func(r cluster.Request) bool { return r.Path == "/api/v1/pods" && r.Query.Has("sendInitialEvents") })
	if max(len(plain), len(streamed)) < 2 {
		t.Error("the pods were not listed again")
	}
}

func TestLeaderCutOffWhileTheStandbyTakesOver(t *testing.T) {
	s := begin(t, taintPolicy+"maxNoOfPodsToEvictTotal: 3", "a", "b")
	web := s.Place("web", scenario.Layout{"a": 4})["a"]
	s.KeepAvailable("web", 3)
	release := s.holdReplacements(web)
	leader := s.Launch(s.proxy)
	leader.Await("Lease acquired")
	standby := s.Launch(s.NewProxy(s.Installation.Access))
	standby.Await("Standing by")
	s.Taint("a")
	leader.Await("Evicted pod")
	s.awaitLedgerEvictions(1)

	s.proxy.Cut()
	release()
	acquired := standby.Await("Lease acquired")
	if lost := leader.Await("Lease lost"); lost.Time.After(acquired.Time) {
		t.Errorf("both led for %s", lost.Time.Sub(acquired.Time))
	}
	if first := standby.Await("Evicted pod"); first.Index < acquired.Index {
		t.Error("the standby evicted without the lease")
	}
	standby.Await("Pod not evicted", "check", "cap")
	s.AwaitLayout("web", scenario.Layout{"a": 1, "b": 3})
	s.WantEvictedAmong(3, web)

	// The old leader comes back as a standby. In its next term, it goes by the other's ledger and not by its own past.
	s.proxy.Restore()
	leader.AwaitRoute("/metrics", http.StatusOK, "reseat_synced 1", "reseat_leader 0")
	from := leader.Len()
	s.finish(standby)
	leader.AwaitFrom(from, "Pod not evicted", "check", "cap")
	s.WantEvictedAmong(3, web)
	s.SetPolicy(taintPolicy)
	s.AwaitLayout("web", scenario.Layout{"b": 4})
	s.finish(leader)
	s.WantEvicted(web)
}

func TestEvictionsThatFailOrGetNoAnswer(t *testing.T) {
	faults := map[string]struct {
		fault cluster.Fault
		// result is empty for an eviction that did happen.
		result string
	}{
		"throttled": {cluster.Reply(apierrors.NewTooManyRequests("slow down", 1)), "Throttled"},
		"broken":    {cluster.Reply(apierrors.NewInternalError(errors.New("a webhook is down"))), "Failed"},
		"silent":    {cluster.Hang, "Unsure"},
		"lost":      {cluster.DropReply, ""},
	}
	// The cap leaves no room for a failed eviction that still counts.
	s := begin(t, taintPolicy+"maxNoOfPodsToEvictTotal: 8", "a", "b")
	var pods []string
	for app, f := range faults {
		pods = append(pods, s.Place(app, scenario.Layout{"a": 2})["a"]...)
		s.KeepAvailable(app, 1)
		s.proxy.Intercept(func(r cluster.Request) bool {
			return r.IsEviction() && strings.HasPrefix(scenario.Bare(scenario.PodOf(r)), app)
		}, 1, f.fault)
	}
	r := s.start()
	s.Taint("a")
	for app := range faults {
		s.AwaitLayout(app, scenario.Layout{"b": 2})
	}
	s.finish(r)
	s.WantEvicted(pods)
	for app, f := range faults {
		workload := "default/Deployment/" + app
		r.WantCount(2, "Evicted pod", "workload", workload)
		if f.result == "" {
			r.WantCount(0, "Eviction failed", "workload", workload)
		} else {
			r.WantCount(1, "Eviction failed", "workload", workload, "result", f.result)
		}
	}
}

// setRules replaces the rules of Reseat's ClusterRole, and returns the old ones.
func (s *environment) setRules(change func([]rbacv1.PolicyRule) []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	s.T.Helper()
	roles := s.Client.RbacV1().ClusterRoles()
	role, err := roles.Get(s.Ctx, "reseat", metav1.GetOptions{})
	s.Must(err)
	old := role.DeepCopy().Rules
	role.Rules = change(role.Rules)
	_, err = roles.Update(s.Ctx, role, metav1.UpdateOptions{})
	s.Must(err)
	return old
}

// revoke takes away every permission to a resource, and returns once the API server enforces that.
func (s *environment) revoke(verb, resource string) (restore func()) {
	s.T.Helper()
	old := s.setRules(func(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
		for i := range rules {
			rules[i].Resources = slices.DeleteFunc(rules[i].Resources, func(r string) bool { return r == resource })
		}
		return slices.DeleteFunc(rules, func(rule rbacv1.PolicyRule) bool { return len(rule.Resources) == 0 })
	})
	asked := &authorizationv1.ResourceAttributes{Verb: verb}
	asked.Resource, asked.Subresource, _ = strings.Cut(resource, "/")
	s.Must(cluster.Until(s.Ctx, func(ctx context.Context) error {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: asked}}
		review, err := s.Installation.Access.Client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err == nil && review.Status.Allowed {
			err = fmt.Errorf("it may still %s %s", verb, resource)
		}
		return err
	}))
	return func() { s.setRules(func([]rbacv1.PolicyRule) []rbacv1.PolicyRule { return old }) }
}

func TestPermissionsRevokedWhileRunning(t *testing.T) {
	s := begin(t, taintPolicy, "a", "b", "c")
	web := s.Place("web", scenario.Layout{"a": 2})["a"]
	s.Place("spared", scenario.Layout{"b": 1})
	r := s.start()

	restoreAll := s.revoke("create", "pods/eviction")
	s.Taint("a")
	s.Taint("b")
	r.Await("Eviction failed", "workload", "default/Deployment/web", "result", "Forbidden")
	r.Await("Eviction failed", "workload", "default/Deployment/spared", "result", "Forbidden")

	// An open watch outlives its permission.
	s.revoke("list", "nodes")
	s.proxy.ExpireWatches()
	r.Await("Missing permission", "consequence", "nothing is evicted")
	r.AwaitRoute("/readyz", http.StatusServiceUnavailable)
	r.AwaitRoute("/healthz", http.StatusOK)
	// One reason goes while Reseat is blind, so its old decision must not be carried out.
	s.Must(s.Untaint(s.Ctx, "b", maintenance))
	s.Taint("c")
	s.WantEvicted()

	restoreAll()
	s.AwaitLayout("web", scenario.Layout{"b": 2})
	s.finish(r)
	s.WantEvicted(web)
}

func TestAProxysNotFoundIsNoProofThatThePodIsGone(t *testing.T) {
	for name, fault := range map[string]cluster.Fault{
		"in its own words":     func(w http.ResponseWriter, r *http.Request, _ http.Handler) { http.NotFound(w, r) },
		"in the API's own too": cluster.Reply(apierrors.NewNotFound(corev1.Resource("pods"), "web")),
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, taintPolicy, "a", "b")
			web := s.Place("web", scenario.Layout{"a": 1})["a"]
			s.proxy.Intercept(cluster.Request.IsEviction, 1, fault)
			r := s.start()
			s.Taint("a")
			r.Await("Eviction failed", "pod", web[0])
			s.AwaitLayout("web", scenario.Layout{"b": 1})
			s.finish(r)
			s.WantEvicted(web)
		})
	}
}
