package decision

// Locality says which pods a Cost of one node reads. The narrower it is, the fewer changes make a refused move worth another look.
type Locality uint8

// The localities.
const (
	// AnyPod is the cautious guess.
	AnyPod Locality = iota
	// PodsOnNode reads the pods of the node that is priced.
	PodsOnNode
	// RequestsOnNode reads only their summed requests, and of the pod that moves only its own.
	RequestsOnNode
	// RelatedPods reads the pod's workload, and the pods that a spread constraint or a pod affinity term ties to it.
	RelatedPods
)
