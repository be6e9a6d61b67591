package watch

import (
	"sync"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/workload"
)

// customOwners reads the custom resources that pods refer to. A cluster that uses none costs no request and no warning.
type customOwners struct {
	// watch starts a feed for a kind that has an adapter, and refresh reads the scale of an owner of any other.
	watch   func(resource)
	refresh func(cluster.Ref)

	mu      sync.Mutex
	watched map[cluster.Kind]bool
	// scaled holds the owner of each pod whose replica count comes from a scale.
	scaled map[cluster.Ref]cluster.Ref
}

// notice must hear of each update to a pod before the model does.
func (c *customOwners) notice(update cluster.Update) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch update := update.(type) {
	case *cluster.Pod:
		c.noticePod(update)
	case cluster.Deleted:
		c.forget(update.Object)
	case cluster.Listed:
		for pod := range c.scaled {
			if !update.Has(pod) {
				c.forget(pod)
			}
		}
	}
}

// noticePod refreshes a scale when a pod comes or goes, as a scale cannot be watched.
func (c *customOwners) noticePod(pod *cluster.Pod) {
	for _, owner := range workload.CustomOwners(pod.Template) {
		switch adapter := workload.For(owner.Kind); {
		case adapter.Source != nil && !c.watched[owner.Kind]:
			c.watched[owner.Kind] = true
			c.watch(ownerResource(&adapter))
		case adapter.Source == nil && !adapter.NoReplicaCount && (c.scaled[pod.Ref()] != owner || pod.Terminating):
			c.scaled[pod.Ref()] = owner
			c.refresh(owner)
		}
	}
}

func (c *customOwners) forget(pod cluster.Ref) {
	if owner, known := c.scaled[pod]; known {
		delete(c.scaled, pod)
		c.refresh(owner)
	}
}

func newCustomOwners(watch func(resource), refresh func(cluster.Ref)) *customOwners {
	return &customOwners{watch: watch, refresh: refresh, watched: map[cluster.Kind]bool{}, scaled: map[cluster.Ref]cluster.Ref{}}
}
