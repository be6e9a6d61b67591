package cluster

import (
	"strings"
	"time"

	"github.com/reseat/reseat/internal/yesno"
)

// AnnotationDrain asks Reseat to move the pods off a cordoned node.
const AnnotationDrain = "reseat/drain"

// DrainRequest is the value of AnnotationDrain: a yes or a no, and then options, with commas between.
type DrainRequest struct {
	Active         bool
	LosesLocalData bool
	// Since, where set, ties the drain to the cordon of that time. kubectl uncordon leaves the annotation behind.
	Since Stamp
}

const (
	optionLosesLocalData = "delete-emptydir-data"
	optionSince          = "since="
	// cordonLag is how long after Since the drain's own cordon may get its taint.
	cordonLag = 2 * time.Minute
)

// ParseDrainRequest takes a value with a word that it does not know as a no.
func ParseDrainRequest(value string) DrainRequest {
	words := strings.Split(strings.ReplaceAll(value, " ", ""), ",")
	d := DrainRequest{Active: yesno.Yes(words[0])}
	for _, word := range words[1:] {
		text, dated := strings.CutPrefix(word, optionSince)
		switch since, err := time.Parse(time.RFC3339, text); {
		case word == optionLosesLocalData:
			d.LosesLocalData = true
		case dated && err == nil:
			d.Since = StampOf(since)
		default:
			d.Active = false
		}
	}
	return d
}

func (d DrainRequest) String() string {
	value := "false"
	if d.Active {
		value = "true"
	}
	if d.Since != 0 {
		value += "," + optionSince + d.Since.Time().UTC().Format(time.RFC3339)
	}
	if d.LosesLocalData {
		value += "," + optionLosesLocalData
	}
	return value
}

// Draining reports whether an operator has asked for the node to be drained. An uncordon stops that.
func (n *Node) Draining() bool {
	if n == nil || !n.Drain.Active || !n.Unschedulable {
		return false
	}
	cordon := n.CordonTaint()
	return n.Drain.Since == 0 || (cordon != nil && !cordon.Since.After(n.Drain.Since.Time().Add(cordonLag)))
}
