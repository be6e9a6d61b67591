// Package whatif plays out what Kubernetes itself does when nodes are added, drained or lost.
package whatif

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reseat/reseat/internal/cluster"
)

// mostAdded is the size of the largest cluster that Kubernetes supports.
const mostAdded = 5000

// Scenario is what to suppose, as the operator has typed it.
type Scenario struct {
	// Drain and Fail hold names of nodes, or label selectors. Add holds COUNT:NODE.
	Drain []string `json:"drain,omitempty"`
	Fail  []string `json:"fail,omitempty"`
	Add   []string `json:"addNodes,omitempty"`
}

// Empty reports whether it supposes nothing.
func (s Scenario) Empty() bool { return len(s.Drain)+len(s.Fail)+len(s.Add) == 0 }

// NoNodeError is for a name that no node has.
type NoNodeError struct{ Flag, Name string }

func (e *NoNodeError) Error() string { return fmt.Sprintf("--%s: there is no node %s", e.Flag, e.Name) }

// addition is a node to add, and the one that it is a copy of.
type addition struct {
	name string
	like *cluster.NodeInfo
}

func additions(c *cluster.Cluster, values []string) (all []addition, _ error) {
	serials := map[string]int{}
	for _, value := range values {
		number, which, _ := strings.Cut(value, ":")
		count, err := strconv.Atoi(strings.TrimSpace(number))
		switch {
		case err != nil || count < 1 || which == "":
			return nil, fmt.Errorf("--add-nodes %q: want COUNT:NODE, such as 3:worker-1 for three more nodes like worker-1", value)
		case count > mostAdded-len(all):
			return nil, fmt.Errorf("--add-nodes %q: at most %d nodes can be added", value, mostAdded)
		}
		like, err := matching(c, "add-nodes", which)
		if err != nil {
			return nil, err
		}
		for model := like[0]; count > 0; {
			serials[model]++
			host, _, _ := strings.Cut(model, ".")
			if name := fmt.Sprintf("%s-new-%d%s", host, serials[model], model[len(host):]); c.Node(name) == nil {
				all, count = append(all, addition{name, c.Node(model)}), count-1
			}
		}
	}
	return all, nil
}

// matching returns the names of the nodes, in order. Each value must match one at least.
func matching(c *cluster.Cluster, flag string, values ...string) ([]string, error) {
	names := []string{}
	for _, value := range values {
		value = strings.TrimSpace(value)
		name := strings.TrimPrefix(value, "node/")
		if c.Node(name) != nil {
			names = append(names, name)
			continue
		}
		selector, err := labels.Parse(value)
		if err == nil && selector.Empty() {
			err = errors.New("it is empty")
		}
		if err != nil {
			return nil, fmt.Errorf("--%s %q is neither a node nor a label selector: %w", flag, value, err)
		}
		before := len(names)
		for _, node := range c.Nodes() {
			if selector.Matches(node.Labels) {
				names = append(names, node.Name)
			}
		}
		switch {
		case len(names) > before:
		case !strings.ContainsAny(value, "=!(,"):
			return nil, &NoNodeError{flag, name}
		case !strings.ContainsAny(value, "=!("):
			return nil, fmt.Errorf("--%s %q matches no node; to name several nodes, repeat --%[1]s", flag, value)
		default:
			return nil, fmt.Errorf("--%s %q matches no node%s", flag, value, labelsLike(c, selector))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// labelsLike lists the labels that nodes do have, of those whose keys end as the selector's do.
func labelsLike(c *cluster.Cluster, selector labels.Selector) string {
	const most = 8
	requirements, _ := selector.Requirements()
	found := map[string]bool{}
	for _, node := range c.Nodes() {
		for key, value := range node.Labels {
			if slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return strings.HasSuffix(key, r.Key()) }) {
				found[key+"="+value] = true
			}
		}
	}
	if len(found) == 0 {
		return ""
	}
	return "; nodes have:\n  " + strings.Join(slices.Sorted(maps.Keys(found))[:min(most, len(found))], "\n  ")
}
