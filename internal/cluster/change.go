package cluster

import "time"

// Change is one object before and after. Old is nil for a new object, New for one that is gone.
type Change struct{ Old, New Object }

// Ref names the object.
func (c Change) Ref() Ref {
	if c.New != nil {
		return c.New.Ref()
	}
	return c.Old.Ref()
}

// Pods returns both sides of a change to a pod.
func (c Change) Pods() (old, pod *Pod) {
	old, _ = c.Old.(*Pod)
	pod, _ = c.New.(*Pod)
	return old, pod
}

// Nodes returns both sides of a change to a node.
func (c Change) Nodes() (old, node *Node) {
	old, _ = c.Old.(*Node)
	node, _ = c.New.(*Node)
	return old, node
}

// Event is a kind of change that triggers and logs know by name.
type Event string

// The events that a policy's triggers can name.
const (
	NodeReady          Event = "NodeReady"
	TaintChanged       Event = "TaintChanged"
	PodUnknown         Event = "PodUnknown"
	UtilizationChanged Event = "UtilizationChanged"
	NodeChanged        Event = "NodeChanged"
	NodeRemoved        Event = "NodeRemoved"
	PodPlaced          Event = "PodPlaced"
	PodChanged         Event = "PodChanged"
	PodRemoved         Event = "PodRemoved"
)

// The two occasions on which everything is evaluated.
const (
	Startup       Event = "Startup"
	PolicyChanged Event = "PolicyChanged"
)

// Requested is the trigger of a move that an operator has asked for or approved.
const Requested Event = "Requested"

// Events lists the events that triggers can name.
func Events() []Event {
	return []Event{NodeReady, TaintChanged, PodUnknown, UtilizationChanged, NodeChanged, NodeRemoved, PodPlaced, PodChanged, PodRemoved}
}

// Signal is one event about one object.
type Signal struct {
	Event Event
	// Node is the node concerned, or the pod's. It is nil for a pod that has none.
	Node, OldNode *Node
	// Taint is set for TaintChanged.
	Taint        *Taint
	TaintRemoved bool
	// Pod is set for a pod's own event: the pod now, or as it last was.
	Pod, OldPod *Pod
	// Since is when the state began, for events whose state has an age.
	Since time.Time
}

// Subject names what the event is about.
func (s *Signal) Subject() Ref {
	if s.Pod != nil {
		return s.Pod.Ref()
	}
	return s.Node.Ref()
}

// Rearranges reports whether a pod's event changed who is where in the settled view. A pod with other answers counts as another.
func (s *Signal) Rearranges() bool {
	if s.Event != PodChanged {
		return true
	}
	old, pod := s.OldPod, s.Pod
	return old.Settled() != pod.Settled() ||
		(pod.Settled() && (old.Template != pod.Template || old.Room() != pod.Room() || !old.Detail.Answers.Same(pod.Detail.Answers)))
}

// Signals names the events in a change.
func (c *Cluster) Signals(change Change) []Signal {
	if old, pod := change.Pods(); old != nil || pod != nil {
		return c.podSignals(old, pod)
	}
	if old, node := change.Nodes(); old != nil || node != nil {
		return nodeSignals(old, node)
	}
	return nil
}

func (c *Cluster) podSignals(old, pod *Pod) []Signal {
	signal := Signal{Event: PodChanged, Pod: pod, OldPod: old}
	switch {
	case pod == nil:
		signal.Event, signal.Pod = PodRemoved, old
	case pod.Leaving() && old != nil && !old.Leaving():
		signal.Event = PodRemoved
	case pod.Leaving():
		return nil
	case pod.NodeName != "" && (old == nil || old.NodeName == ""):
		signal.Event = PodPlaced
	}
	if info := c.Node(signal.Pod.NodeName); info != nil {
		signal.Node = info.Node
	}
	signals := []Signal{signal}
	if signal.Event != PodRemoved && pod.Detail.Unknown != "" && (old == nil || old.Detail.Unknown == "") {
		signal.Event, signal.Since = PodUnknown, pod.Detail.UnknownSince.Time()
		signals = append(signals, signal)
	}
	return signals
}

func nodeSignals(old, node *Node) []Signal {
	if node == nil {
		return []Signal{{Event: NodeRemoved, Node: old, OldNode: old}}
	}
	var signals []Signal
	add := func(event Event, since time.Time) *Signal {
		signals = append(signals, Signal{Event: event, Node: node, OldNode: old, Since: since})
		return &signals[len(signals)-1]
	}
	opened := node.Available() && (old == nil || !old.Available())
	if opened {
		add(NodeReady, node.AvailableSince)
	}
	if node.Lost() && (old == nil || !old.Lost()) {
		add(PodUnknown, node.ConditionSince)
	}
	if old == nil {
		if !opened {
			add(NodeChanged, time.Time{})
		}
		return signals
	}
	for i := range node.Taints {
		if taint := &node.Taints[i]; old.sameTaint(taint) == nil {
			add(TaintChanged, taint.Since).Taint = taint
		}
	}
	for i := range old.Taints {
		if taint := &old.Taints[i]; node.sameTaint(taint) == nil {
			removal := add(TaintChanged, time.Time{})
			removal.Taint, removal.TaintRemoved = taint, true
		}
	}
	if !old.sameShape(node) || old.Kept != node.Kept || old.Closing() != node.Closing() || !old.Answers.Same(node.Answers) ||
		(!opened && (old.Condition != node.Condition || old.Unschedulable != node.Unschedulable)) {
		add(NodeChanged, time.Time{})
	}
	return signals
}

// Target is what one evaluation looks at: a node's pods, a workload, or the pool of all nodes.
type Target Ref

// Pool is the target that stands for all nodes together.
func Pool() Target { return Target{Kind: "Pool", Name: "all"} }

// NodeTarget is a node's pods. The empty name stands for the pods that have no node.
func NodeTarget(name string) Target { return Target{Kind: KindNode, Name: name} }

func (t Target) String() string { return Ref(t).String() }
