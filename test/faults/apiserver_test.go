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
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestAPIServerDownAndBack(t *testing.T) {
	s := newScene(t, taintPolicy, "a", "b")
	web := s.place("web", 3, "a")
	release := s.holdReplacements(web)
	r := s.launch(s.proxy)
	s.taint("a")
	r.await("Evicted pod")
	r.awaitRoute("/readyz", http.StatusOK)

	s.StopAPIServer()
	r.awaitRoute("/readyz", http.StatusServiceUnavailable)
	r.await("Cannot read from the API server")
	r.awaitRoute("/healthz", http.StatusOK)
	s.must(s.StartAPIServer(s.ctx))
	r.awaitRoute("/readyz", http.StatusOK)
	s.wantEvictedOf(1, web)

	s.keepAvailable("web", 2)
	release()
	s.awaitLayout("web", scenario.Layout{"b": 3})
	r.finish()
	s.wantEvicted(web)
}

func TestChangesThatArriveOnlyByRelist(t *testing.T) {
	s := newScene(t, taintPolicy, "a", "b", "c")
	web := s.place("web", 2, "a")
	s.place("gone", 1, "a")
	s.taint("b")
	s.taint("c")
	r := s.start()

	// The only place to go is a node whose taint went unseen, and one of the pods to move has been deleted unseen.
	s.proxy.FreezeWatches()
	s.must(s.Scale(s.ctx, "gone", 0))
	s.awaitLayout("gone", scenario.Layout{})
	late := s.place("late", 1, "a")
	s.must(s.Untaint(s.ctx, "b", maintenance))
	s.taint("a")
	s.wantEvicted()
	s.proxy.ExpireWatches()

	s.awaitLayout("web", scenario.Layout{"b": 2})
	s.awaitLayout("late", scenario.Layout{"b": 1})
	r.finish()
	s.wantEvicted(web, late)
	if asked := s.proxy.Requests(cluster.Request.IsEviction); len(asked) != 3 {
		t.Errorf("asked for %d evictions, want 3", len(asked))
	}
	if lists := s.proxy.Requests(func(r cluster.Request) bool { return r.Path == "/api/v1/pods" && !r.IsWatch() }); len(lists) < 2 {
		t.Error("the pods were not listed again")
	}
}

func TestLeaderCutOffWhileTheStandbyTakesOver(t *testing.T) {
	s := newScene(t, taintPolicy+"maxNoOfPodsToEvictTotal: 3", "a", "b")
	web := s.place("web", 4, "a")
	s.keepAvailable("web", 3)
	release := s.holdReplacements(web)
	leader := s.launch(s.proxy)
	leader.await("Lease acquired")
	standby := s.launch(s.newProxy())
	standby.await("Standing by")
	s.taint("a")
	leader.await("Evicted pod")
	s.awaitLedgerEvictions(1)

	s.proxy.Cut()
	release()
	acquired := standby.await("Lease acquired")
	if lost := leader.await("Lease lost"); lost.Time.After(acquired.Time) {
		t.Errorf("both led for %s", lost.Time.Sub(acquired.Time))
	}
	if first := standby.await("Evicted pod"); first.Index < acquired.Index {
		t.Error("the standby evicted without the lease")
	}
	standby.await("Pod not evicted", "check", "cap")
	s.awaitLayout("web", scenario.Layout{"a": 1, "b": 3})
	s.wantEvictedOf(3, web)

	// The old leader comes back as a standby. In its next term, it goes by the other's ledger and not by its own past.
	s.proxy.Restore()
	leader.awaitRoute("/metrics", http.StatusOK, "reseat_synced 1", "reseat_leader 0")
	from := leader.Len()
	standby.finish()
	leader.awaitFrom(from, "Pod not evicted", "check", "cap")
	s.wantEvictedOf(3, web)
	s.setPolicy(taintPolicy)
	s.awaitLayout("web", scenario.Layout{"b": 4})
	leader.finish()
	s.wantEvicted(web)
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
	s := newScene(t, taintPolicy+"maxNoOfPodsToEvictTotal: 8", "a", "b")
	var pods []string
	for app, f := range faults {
		pods = append(pods, s.place(app, 2, "a")...)
		s.keepAvailable(app, 1)
		s.proxy.Intercept(func(r cluster.Request) bool { return r.IsEviction() && strings.HasPrefix(podOf(r), app) }, 1, f.fault)
	}
	r := s.start()
	s.taint("a")
	for app := range faults {
		s.awaitLayout(app, scenario.Layout{"b": 2})
	}
	r.finish()
	s.wantEvicted(pods)
	for app, f := range faults {
		workload := "default/Deployment/" + app
		r.wantLines(2, "Evicted pod", "workload", workload)
		if f.result == "" {
			r.wantLines(0, "Eviction failed", "workload", workload)
		} else {
			r.wantLines(1, "Eviction failed", "workload", workload, "result", f.result)
		}
	}
}

// setRules replaces the rules of Reseat's ClusterRole, and returns the old ones.
func (s *scene) setRules(change func([]rbacv1.PolicyRule) []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	s.t.Helper()
	roles := s.Client.RbacV1().ClusterRoles()
	role, err := roles.Get(s.ctx, "reseat", metav1.GetOptions{})
	s.must(err)
	old := role.DeepCopy().Rules
	role.Rules = change(role.Rules)
	_, err = roles.Update(s.ctx, role, metav1.UpdateOptions{})
	s.must(err)
	return old
}

// revoke takes away every right to a resource, and returns once the API server enforces that.
func (s *scene) revoke(verb, resource string) (restore func()) {
	s.t.Helper()
	old := s.setRules(func(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
		for i := range rules {
			rules[i].Resources = slices.DeleteFunc(rules[i].Resources, func(r string) bool { return r == resource })
		}
		return slices.DeleteFunc(rules, func(rule rbacv1.PolicyRule) bool { return len(rule.Resources) == 0 })
	})
	asked := &authorizationv1.ResourceAttributes{Verb: verb}
	asked.Resource, asked.Subresource, _ = strings.Cut(resource, "/")
	s.must(cluster.Until(s.ctx, func(ctx context.Context) error {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: asked}}
		review, err := s.installation.Access.Client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err == nil && review.Status.Allowed {
			err = fmt.Errorf("it may still %s %s", verb, resource)
		}
		return err
	}))
	return func() { s.setRules(func([]rbacv1.PolicyRule) []rbacv1.PolicyRule { return old }) }
}

func TestRightsRevokedWhileRunning(t *testing.T) {
	s := newScene(t, taintPolicy, "a", "b", "c")
	web := s.place("web", 2, "a")
	s.place("spared", 1, "b")
	r := s.start()

	restoreAll := s.revoke("create", "pods/eviction")
	s.taint("a")
	s.taint("b")
	r.await("Eviction failed", "workload", "default/Deployment/web", "result", "Forbidden")
	r.await("Eviction failed", "workload", "default/Deployment/spared", "result", "Forbidden")

	// An open watch outlives its right.
	s.revoke("list", "nodes")
	s.proxy.ExpireWatches()
	r.await("Missing permission", "consequence", "nothing is evicted")
	r.awaitRoute("/readyz", http.StatusServiceUnavailable)
	r.awaitRoute("/healthz", http.StatusOK)
	// One reason goes while Reseat is blind, so its old decision must not be carried out.
	s.must(s.Untaint(s.ctx, "b", maintenance))
	s.taint("c")
	s.wantEvicted()

	restoreAll()
	s.awaitLayout("web", scenario.Layout{"b": 2})
	r.finish()
	s.wantEvicted(web)
}
