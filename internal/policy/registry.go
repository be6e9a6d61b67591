package policy

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/reseat/reseat/strategies"
)

// registered holds the strategies of the program that imports Reseat. It is filled before any policy is read.
var registered []strategies.Definition

// outsideArgs wraps the args of a registered strategy. Fields is the pointer to decode them into.
type outsideArgs interface{ Fields() any }

// A name ends up in Events, metric labels and annotations.
var strategyName = regexp.MustCompile(`^[A-Z][A-Za-z0-9]{0,62}$`)

// Register lets policies enable one more strategy.
func Register(definition strategies.Definition) error {
	switch name := definition.Name; {
	case !strategyName.MatchString(name):
		return fmt.Errorf("the strategy name %q must be up to 63 letters and digits, and start with a capital", name)
	case slices.Contains(pluginNames(), name):
		return fmt.Errorf("the strategy name %s is taken", name)
	}
	registered = append(registered, definition)
	return nil
}

func definitions() []strategies.Definition { return append(strategies.All(), registered...) }

func definitionOf(name string) (strategies.Definition, bool) {
	all := definitions()
	if i := slices.IndexFunc(all, func(d strategies.Definition) bool { return d.Name == name }); i >= 0 {
		return all[i], true
	}
	return strategies.Definition{}, false
}

func strategyNames() []string {
	var names []string
	for _, definition := range definitions() {
		names = append(names, definition.Name)
	}
	return names
}

func pluginNames() []string { return append(strategyNames(), defaultEvictor) }
