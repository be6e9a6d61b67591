package strategies

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Level is how loaded a node is, by one strategy's thresholds.
type Level int8

// The levels. Unmeasured also covers nodes that the strategy does not count.
const (
	Unmeasured Level = iota
	Under
	Normal
	Over
)

// Levels holds, for each level, the nodes at it and since when.
type Levels [Over + 1]map[string]time.Time

// at reports whether a node is at a level, and when it will have been there for long enough.
func (s *Scene) at(level Level, node *cluster.Node) (oldEnough time.Time, ok bool) {
	since, ok := s.Levels[level][node.Name]
	if !ok {
		return time.Time{}, false
	}
	return s.oldEnoughAt(cluster.UtilizationChanged, node, nil, since), true
}

// settledAt reports whether a node has been at a level for long enough.
func (s *Scene) settledAt(level Level, node *cluster.Node) bool {
	oldEnough, ok := s.at(level, node)
	return ok && !oldEnough.After(s.Now)
}

// receives reports whether a node is underutilized, or was until Reseat began to fill it and is not yet overloaded.
func (s *Scene) receives(node *cluster.Node) bool {
	if s.settledAt(Under, node) {
		return true
	}
	_, under := s.Levels[Under][node.Name]
	_, normal := s.Levels[Normal][node.Name]
	return (under || normal) && s.Filling[node.Name].After(s.Now)
}
