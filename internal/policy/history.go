package policy

import "time"

// History says how long, and how many, finished PodMoves are kept.
type History struct {
	Keep time.Duration
	Max  int
}

// Off reports whether moves that nobody waits for get no PodMove.
func (h History) Off() bool { return h.Keep == 0 || h.Max == 0 }

type historyBlock struct {
	Keep time.Duration `json:"keep"`
	Max  int32         `json:"max"`
}

func defaultHistory() historyBlock { return historyBlock{Keep: 168 * time.Hour, Max: 5000} }

func (b *historyBlock) read(r *report, at *node) History {
	checkDuration(r, at.get("keep"), b.Keep, 0)
	checkCount(r, at.get("max"), b.Max, 0)
	return History{b.Keep, int(b.Max)}
}
