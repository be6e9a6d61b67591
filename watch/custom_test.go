package watch

import (
	"net/http"
	"testing"

	"github.com/reseat/reseat/internal/cluster"
)

// rolloutPod is a pod of the Argo Rollout web.
func rolloutPod() object {
	pod := item("pods", "web-v1-x")
	meta := pod["metadata"].(object)
	meta["labels"] = object{"rollouts-pod-template-hash": "v1"}
	meta["ownerReferences"] = []object{{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web-v1", "uid": "1", "controller": true}}
	return pod
}

func TestACustomResourceIsReadOnceAPodNeedsIt(t *testing.T) {
	rollout := cluster.Ref{Kind: "Rollout.argoproj.io", Namespace: "ns", Name: "web"}
	for name, server := range map[string]struct {
		noStreaming func(http.ResponseWriter)
		code        int
	}{
		"streamed":                    {},
		"paged":                       {noStreaming: answerWith(http.StatusUnprocessableEntity, status(http.StatusUnprocessableEntity))},
		"a refusal comes as an event": {noStreaming: answerWith(http.StatusOK, object{"type": "ERROR", "object": status(http.StatusInternalServerError)})},
		"not installed":               {code: http.StatusNotFound},
		"not allowed":                 {code: http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			s := newAPIServer(t)
			s.noStreaming = server.noStreaming
			s.hold("rollouts", "web")
			s.setRefusal(func(r request) int {
				if r.resource == "rollouts" {
					return server.code
				}
				return 0
			})
			f := startFollower(t, s, quickTiming())
			f.untilSyncs(t, SyncGained)
			if f.model.Owner(rollout) != nil {
				t.Fatal("the Rollout was read before any pod referred to it")
			}
			s.push(t, "pods", object{"type": "ADDED", "object": rolloutPod()})
			f.untilSyncs(t, SyncGained, SyncLost, SyncGained)
			if read, readable := f.model.Owner(rollout) != nil, f.model.Readable(rollout.Kind); read != (server.code == 0) || readable != read {
				t.Errorf("read = %t and readable = %t, with the status code %d", read, readable, server.code)
			}
		})
	}
}
