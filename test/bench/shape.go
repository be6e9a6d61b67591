package main

// shape says how the pods' slots are divided among apps.
type shape string

const (
	// tens has apps of ten replicas.
	tens shape = "tens"
	// singles has one replica in nine apps of ten, and three in the tenth. Each app has an image and a version of its own.
	singles shape = "singles"
)

// apps lays the apps out over consecutive slots.
func (s shape) apps(nodes int) []app {
	var apps []app
	for slot := 0; slot < nodes*podsPerNode; {
		a := app{index: len(apps), firstSlot: slot, replicas: mostReplicas, intolerant: slot < nodes, ownRelease: s == singles}
		if s == singles {
			if a.replicas = 1; a.index%10 == 0 {
				a.replicas = zones
			}
		}
		apps, slot = append(apps, a), slot+a.replicas
	}
	return apps
}

// nodeStep is what the number of nodes must be a multiple of, so that no app wraps around from the last node to the first.
func (s shape) nodeStep() int {
	if s == singles {
		return 2 * mostReplicas
	}
	return mostReplicas
}
