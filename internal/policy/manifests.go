package policy

import (
	"slices"
	"strings"
)

// ConfigMapKey is where a ConfigMap holds its policy.
const ConfigMapKey = "policy.yaml"

// isManifests reports whether the documents are Kubernetes objects and not policies.
func isManifests(documents []*node) bool {
	if len(documents) == 1 {
		// Version v1 catches a ConfigMap whose kind is wrong, too.
		kind := documents[0].get("kind").text
		return kind == "ConfigMap" || kind == "List" || (documents[0].get("apiVersion").text == "v1" && kind != policyKind)
	}
	return len(documents) > 1 && !slices.ContainsFunc(documents, func(document *node) bool {
		kind := document.get("kind").text
		return kind == "" || kind == policyKind
	})
}

// objectsIn lists the documents, and the items of those that are lists.
func objectsIn(documents []*node) []*node {
	var objects []*node
	for _, document := range documents {
		objects = append(append(objects, document), document.get("items").items...)
	}
	return objects
}

func holdsPolicy(object *node) bool {
	return object.get("kind").text == "ConfigMap" && strings.Contains(object.get("data", ConfigMapKey).text, "descheduler/")
}

// embeddedPolicy returns the text of the one policy among the manifests, or fails and returns nil.
func embeddedPolicy(r *report, documents []*node) *node {
	var found []*node
	for _, object := range objectsIn(documents) {
		if text := object.get("data", ConfigMapKey); object.get("kind").text == "ConfigMap" && text.isSet() {
			found = append(found, text)
		}
	}
	if len(found) > 1 {
		// Other programs call their settings policy.yaml too.
		found = slices.DeleteFunc(found, func(text *node) bool { return !strings.Contains(text.text, "descheduler/") })
	}
	switch {
	case len(found) == 0:
		r.fail(documents[0], "the file holds no object of kind ConfigMap with a policy under data[%q]", ConfigMapKey)
	case len(found) > 1:
		r.fail(found[1], "is a second policy, after the one on line %d; a file holds one", found[0].line)
	case found[0].kind != stringNode:
		r.fail(found[0], "must be text, not %s; write | after the colon", found[0].describe())
	default:
		return found[0]
	}
	return nil
}
