package policy

// Scope is the pods that a profile may move.
type Scope struct {
	// PodExpression is nil for every pod.
	PodExpression *Expression
}

type scopeBlock struct {
	PodExpression string `json:"podExpression"`
}

func (b *scopeBlock) read(r *report, at *node) Scope {
	return Scope{PodExpression: readPodExpression(r, at.get("podExpression"), b.PodExpression)}
}
