package policy

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reseat/reseat/internal/cluster"
)

// Scope is the pods that a profile may move, by where they run now. A nil selector matches all.
type Scope struct {
	Nodes, Namespaces, Pods labels.Selector
	PodExpression           *Expression
}

// Exclusion is why a pod is outside a scope.
type Exclusion struct {
	// Key is the scope's key that decides.
	Key, Reason string
	// Undecided is set when what the key reads is not known.
	Undecided bool
}

// HasNode reports whether the scope takes in a node's pods.
func (s *Scope) HasNode(node *cluster.Node) bool {
	return s.Nodes == nil || s.Nodes.Matches(node.Labels)
}

// Excludes is why a pod is outside the scope on any node, or nil.
func (s *Scope) Excludes(c *cluster.Cluster, pod *cluster.Pod) *Exclusion {
	if s.Pods != nil && !s.Pods.Matches(pod.Labels) {
		return &Exclusion{Key: "podSelector", Reason: fmt.Sprintf("its labels do not match %q", s.Pods)}
	}
	if s.Namespaces != nil {
		switch ns := cluster.Find[*cluster.Namespace](c, cluster.KindNamespace, "", pod.Namespace); {
		case ns == nil:
			return &Exclusion{"namespaceSelector", fmt.Sprintf("namespace %s cannot be read, so it may not match %q", pod.Namespace, s.Namespaces), true}
		case !s.Namespaces.Matches(ns.Labels):
			return &Exclusion{Key: "namespaceSelector", Reason: fmt.Sprintf("namespace %s does not match %q", pod.Namespace, s.Namespaces)}
		}
	}
	if e := s.PodExpression; e != nil {
		if matches, known := e.Matches(pod); !matches {
			return &Exclusion{"podExpression", "its podExpression " + e.Miss(pod.Detail.Answers), !known}
		}
	}
	return nil
}

type scopeBlock struct {
	NodeSelector      string `json:"nodeSelector"`
	NamespaceSelector string `json:"namespaceSelector"`
	PodSelector       string `json:"podSelector"`
	PodExpression     string `json:"podExpression"`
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
	checkSet(r, at, "podExpression", `to match all, leave the key out`)
	return Scope{
		Nodes:         selector("nodeSelector", b.NodeSelector),
		Namespaces:    selector("namespaceSelector", b.NamespaceSelector),
		Pods:          selector("podSelector", b.PodSelector),
		PodExpression: readPodExpression(r, at.get("podExpression"), b.PodExpression),
	}
}

// checkSet refuses a key with no value, as a template leaves it when a variable is unset, where that would lift a limit.
func checkSet(r *report, parent *node, key, advice string) {
	if at := parent.find(key); at != nil && !at.isSet() {
		r.fail(at, "has no value; %s", advice)
	}
}
