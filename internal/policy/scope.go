package policy

import "k8s.io/apimachinery/pkg/labels"

// Scope is the pods that a profile may move, by where they run now. A nil selector matches all.
type Scope struct {
	Nodes, Namespaces, Pods labels.Selector
}

type scopeBlock struct {
	NodeSelector      string `json:"nodeSelector"`
	NamespaceSelector string `json:"namespaceSelector"`
	PodSelector       string `json:"podSelector"`
}

// read takes the profile that holds the block.
func (b *scopeBlock) read(r *report, profile *node) Scope {
	at := profile.get("scope")
	checkSet(r, profile, "scope", `to move any pod, leave the key out`)
	selector := func(key, text string) labels.Selector {
		if checkSet(r, at, key, `to match all, leave the key out`); text == "" {
			return nil
		}
		return parseSelector(r, Error, at.get(key), text)
	}
	return Scope{
		Nodes:      selector("nodeSelector", b.NodeSelector),
		Namespaces: selector("namespaceSelector", b.NamespaceSelector),
		Pods:       selector("podSelector", b.PodSelector),
	}
}

// checkSet refuses a key with no value, as a template leaves it when a variable is unset, where that would lift a limit.
func checkSet(r *report, parent *node, key, advice string) {
	if at := parent.find(key); at != nil && !at.isSet() {
		r.fail(at, "has no value; %s", advice)
	}
}
