package model

import "bobbin/internal/res"

// Batch is what one turn of the core produced. Its caller stores the records, and releases an
// output only when every record with the same owner, in this batch or an earlier one, is stored.
type Batch struct {
	Records []Record
	Outputs []Output
}

// Output is an Effect, a Change or a Reply.
type Output struct {
	Owner Owner
	Value any
}

// Owner ties an output to the records that it must wait for: those of one application, the keys, or what administrators have set.
type Owner AppID

// Owners that are not applications. No application has a number below 1.
var (
	Nobody     = Owner{}
	KeysOwner  = Owner{Seq: -1}
	AdminOwner = Owner{Seq: -2} // labels and attributes
)

// Ticket matches a reply to its command. A command without one gets no reply.
type Ticket uint64

// Reply answers a command.
type Reply struct {
	Ticket Ticket
	Value  any
	Err    error
}

// Effect is something that the core wants done in the world. Its result, if any, comes back as a command.
type Effect interface{ effect() }

// Effects on AMs.
type (
	// OpenAttempt makes an attempt's token valid.
	OpenAttempt struct {
		Attempt    AttemptID
		Submission *Submission
	}
	// CloseAttempt makes it invalid, and abandons its launch.
	CloseAttempt struct{ Attempt AttemptID }
	// LaunchMaster asks a node to start an AM, and comes back as MasterLaunched.
	LaunchMaster struct {
		Grant
		Submission *Submission
		Submitted  Time
	}
)

// Effects on nodes.
type (
	// OpenNode starts a node's session, in place of any earlier one.
	OpenNode struct{ Node *Node }
	// CloseNode ends it, so that the node must register again.
	CloseNode struct{ Node *Node }
	// ResizeNode tells a node the size that an administrator gave it.
	ResizeNode struct {
		Node *Node
		Size res.Vector
	}
	// KillContainers has nodes end containers that the books no longer hold.
	KillContainers struct{ Containers []Placed }
	// ForgetContainers lets nodes drop ended containers: their AM has heard, or nobody needs to.
	ForgetContainers struct{ Containers []Placed }
	// SendSignal has a node signal a container.
	SendSignal struct {
		Placed
		Signal Signal
	}
	// ResizeContainer gives a node a container's new size.
	ResizeContainer struct {
		Grant
		Grew bool
	}
	// CleanUpApp has nodes remove what an ended application left.
	CleanUpApp struct {
		App   AppID
		Nodes []*Node
	}
)

// UseKeys gives the signers their keys.
type UseKeys struct{ Keys Keys }

// Announce tells the operator that an application, attempt or node has reached a state.
type Announce struct {
	Subject, State, Why string
	Trouble             bool
}

// Placed is a container and its node.
type Placed struct {
	ID   ContainerID
	Node *Node
}

func (OpenAttempt) effect()      {}
func (CloseAttempt) effect()     {}
func (LaunchMaster) effect()     {}
func (OpenNode) effect()         {}
func (ResizeNode) effect()       {}
func (CloseNode) effect()        {}
func (KillContainers) effect()   {}
func (ForgetContainers) effect() {}
func (SendSignal) effect()       {}
func (ResizeContainer) effect()  {}
func (CleanUpApp) effect()       {}
func (Announce) effect()         {}
func (UseKeys) effect()          {}

// Change is news for readers.
type Change interface{ change() }

// The changes.
type (
	// AppChanged replaces an application's status; nil removes it.
	AppChanged struct {
		ID     AppID
		Status *AppStatus
	}
	// NodesChanged replaces the status of some nodes.
	NodesChanged struct{ Nodes []NodeChange }
	// ClusterChanged replaces the cluster's figures.
	ClusterChanged struct{ Status *ClusterStatus }
	// LabelsChanged replaces the labels.
	LabelsChanged struct{ Labelling *Labelling }
	// AttributesChanged replaces every host's attributes.
	AttributesChanged struct{ Hosts map[string][]Attribute }
)

// NodeChange is one node's new status; nil removes it. Slots are small, dense and reused.
type NodeChange struct {
	Slot   int
	Status *NodeStatus
}

func (AppChanged) change()        {}
func (NodesChanged) change()      {}
func (ClusterChanged) change()    {}
func (LabelsChanged) change()     {}
func (AttributesChanged) change() {}
