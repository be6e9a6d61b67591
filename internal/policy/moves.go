package policy

import "time"

// Moves is the moves block.
type Moves struct {
	Surge Surge
	// SurgeTimeout bounds the whole time for which a pod is detached.
	SurgeTimeout time.Duration
	// Steer sends each replacement to the node that Reseat has chosen.
	Steer bool
}

// Surge says when the new pod starts first.
type Surge string

// The values of moves.surge.
const (
	SurgeNever      Surge = "Never"
	SurgeWhenNeeded Surge = "WhenNeeded"
	SurgeAlways     Surge = "Always"
)

type movesBlock struct {
	Surge        Surge         `json:"surge"`
	SurgeTimeout time.Duration `json:"surgeTimeout"`
	Steer        bool          `json:"steer"`
}

func defaultMoves() movesBlock { return movesBlock{Surge: SurgeNever, SurgeTimeout: 10 * time.Minute} }

func (b *movesBlock) read(r *report, at *node) Moves {
	oneOf(r, at.get("surge"), b.Surge, SurgeNever, SurgeWhenNeeded, SurgeAlways)
	checkDuration(r, at.get("surgeTimeout"), b.SurgeTimeout, time.Millisecond)
	return Moves(*b)
}
