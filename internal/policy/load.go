package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
)

// MaxSize is the largest policy in bytes, which is also the most that a ConfigMap holds.
const MaxSize = 1 << 20

const (
	policyKind = "DeschedulerPolicy"
	v1alpha1   = "descheduler/v1alpha1"
	v1alpha2   = "descheduler/v1alpha2"
)

// Load reads a policy, or the manifest of a ConfigMap that holds one. It reports every
// problem that it finds, and the Policy is nil if one of them is an error.
func Load(text []byte) (*Policy, Problems) {
	r := &report{}
	var policy *Policy
	if len(text) > MaxSize {
		r.fail(&node{}, "the policy is larger than 1 MiB")
	} else if documents := parse(r, text); isManifests(documents) && !r.failed {
		policy = readEmbedded(r, documents)
	} else {
		policy = read(r, documents)
	}
	if r.failed {
		return nil, r.sorted()
	}
	policy.Expressions = allExpressions(r, policy.Strategies)
	digest := sha256.Sum256(text)
	policy.Text, policy.Hash = slices.Clone(text), hex.EncodeToString(digest[:6])
	return policy, r.sorted()
}

// readEmbedded reads the policy in a ConfigMap, and gives its problems the lines of the outer file.
func readEmbedded(r *report, manifests []*node) *Policy {
	text := embeddedPolicy(r, manifests)
	if text == nil {
		return nil
	}
	policy := read(r, parse(r, []byte(text.text)))
	r.moveInto(text, ConfigMapKey)
	return policy
}

func read(r *report, documents []*node) *Policy {
	if r.failed {
		return nil
	}
	if len(documents) == 0 {
		r.fail(&node{}, "the policy is empty; it needs at least apiVersion: %s", v1alpha2)
		return nil
	}
	root := documents[0]
	if len(documents) > 1 {
		r.fail(documents[1], "a second document starts here; a file holds one policy")
	}
	if root.kind != mapNode {
		r.fail(root, "a policy is a map that starts with apiVersion: %s, not %s", v1alpha2, root.describe())
		return nil
	}
	version := root.get("apiVersion")
	if !version.isSet() && setsPolicy(root) {
		r.fail(version, "is missing; these look like a chart's values, which only reseat validate reads; use the output of helm template")
		return nil
	}
	if !checkKind(r, root.get("kind")) {
		return nil
	}
	// Without a valid version the body tells, so that its problems are reported in the same run.
	known := oneOf(r, version, version.text, v1alpha2, v1alpha1)
	if version.text == v1alpha1 || (!known && root.find("strategies") != nil && root.find("profiles") == nil) {
		return readV1alpha1(r, root)
	}
	return readV1alpha2(r, root)
}

// checkKind reports whether the document is meant as a policy. Another object's keys are not worth listing.
func checkKind(r *report, kind *node) bool {
	if kind.text == "HelmRelease" || kind.text == "Application" {
		r.fail(kind, "this %s is no policy; reseat validate reads its values if it installs the chart descheduler or reseat, and other commands need the rendered policy", kind.text)
		return false
	}
	if !kind.isSet() || (kind.kind == stringNode && kind.text == "") || oneOf(r, kind, kind.text, policyKind) {
		return true
	}
	return misspelt(kind.text, []string{policyKind}) != ""
}
