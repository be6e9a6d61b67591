package cluster

import (
	"slices"
	"strings"

	"github.com/reseat/reseat/internal/yesno"
)

// AnnotationDrain asks Reseat to move the pods off a cordoned node.
const AnnotationDrain = "reseat/drain"

// DrainRequest is the value of AnnotationDrain: a yes or a no, and then options, with commas between.
type DrainRequest struct {
	Active         bool
	LosesLocalData bool
	// WasCordoned is set when the cordon is not the drain's, and so outlasts it.
	WasCordoned bool
}

const (
	optionLosesLocalData = "delete-emptydir-data"
	optionWasCordoned    = "was-cordoned"
)

// ParseDrainRequest takes a value with a word that it does not know as a no.
func ParseDrainRequest(value string) DrainRequest {
	words := strings.Split(strings.ReplaceAll(value, " ", ""), ",")
	options := words[1:]
	unknown := func(word string) bool { return word != optionLosesLocalData && word != optionWasCordoned }
	return DrainRequest{
		Active:         yesno.Yes(words[0]) && !slices.ContainsFunc(options, unknown),
		LosesLocalData: slices.Contains(options, optionLosesLocalData), WasCordoned: slices.Contains(options, optionWasCordoned),
	}
}

func (d DrainRequest) String() string {
	value := "false"
	if d.Active {
		value = "true"
	}
	if d.LosesLocalData {
		value += "," + optionLosesLocalData
	}
	if d.WasCordoned {
		value += "," + optionWasCordoned
	}
	return value
}

// Draining reports whether an operator has asked for the node to be drained. An uncordon stops that.
func (n *Node) Draining() bool { return n != nil && n.Drain.Active && n.Unschedulable }
