package model

// Command is an input to the core. A command's comment names its reply, if it has one;
// any command may be refused with a *Refusal instead.
type Command interface{ command() }

// Commands from clients. The core checks that By may do it.
type (
	// Submit files an application. Submitting a known ID again succeeds and does nothing.
	Submit struct{ Submission }
	// Kill ends an application, unless it has ended already.
	Kill struct {
		App    AppID
		By     User
		Reason string
	}
	// FailAttempt ends a live attempt as if its AM had failed.
	FailAttempt struct {
		Attempt AttemptID
		By      User
		Reason  string
	}
	// Move takes an application and its containers to another queue.
	Move struct {
		App   AppID
		By    User
		Queue string
	}
	// SetPriority is answered with the int32 priority now in force.
	SetPriority struct {
		App      AppID
		By       User
		Priority int32
	}
	// SetDeadline changes when an application's lifetime is over.
	SetDeadline struct {
		App AppID
		By  User
		At  Time
	}
	// SignalContainer has a container's node send it a signal.
	SignalContainer struct {
		ID     ContainerID
		By     User
		Signal Signal
	}
)

// Commands from AMs and their launcher.
type (
	// MasterLaunched is the result of LaunchMaster. Failure is empty if the node took the request.
	MasterLaunched struct {
		Attempt AttemptID
		Failure string
	}
	// RegisterMaster is answered with a *Registration.
	RegisterMaster struct {
		Attempt     AttemptID
		Host        string
		Port        int32
		TrackingURL string
	}
	// Allocate is answered with an *Allocation, once the scheduler has had its turn. Sending it
	// acknowledges the previous one.
	Allocate struct {
		Attempt                AttemptID
		Progress               float32
		TrackingURL            string // empty if unchanged
		Asks                   []AskRow
		Release                []ContainerID
		Resizes                []Resize
		Blacklist, Unblacklist []string // hosts and racks
	}
	// FinishMaster ends the application with its AM's verdict.
	FinishMaster struct {
		Attempt                  AttemptID
		Final                    FinalStatus
		Diagnostics, TrackingURL string
	}
)

// Commands from nodes.
type (
	// RegisterNode adds a node, or replaces what is known of it, with all that it holds.
	RegisterNode struct {
		Node    Node
		Health  Health
		Running []Grant // without their Node
		Ended   []Exit
		Apps    []AppID
	}
	// NodeReport is what has changed on a node since its last heartbeat.
	NodeReport struct {
		Node    *Node
		Started []ContainerID
		Ended   []Exit
		Health  *Health // nil if unchanged
	}
	// NodesSeen lists the nodes that have heartbeated since the last one. Nodes expire only on
	// this command, so that a heartbeat which is waiting to be counted always comes first.
	NodesSeen struct{ Beats []Beat }
	// UnregisterNode removes a node that is shutting down.
	UnregisterNode struct{ Node NodeID }
)

// Beat is one node's latest sign of life.
type Beat struct {
	Node *Node
	Vitals
}

// Commands from the daemon's timers.
type (
	// Tick lets the core act on its deadlines and publish its figures.
	Tick struct{}
	// RollKey starts replacing a key. The first key of a purpose is in force at once.
	RollKey struct {
		Purpose KeyPurpose
		Key     Key
	}
)

func (*Submit) command()          {}
func (*Kill) command()            {}
func (*FailAttempt) command()     {}
func (*Move) command()            {}
func (*SetPriority) command()     {}
func (*SetDeadline) command()     {}
func (*SignalContainer) command() {}
func (*MasterLaunched) command()  {}
func (*RegisterMaster) command()  {}
func (*Allocate) command()        {}
func (*FinishMaster) command()    {}
func (*RegisterNode) command()    {}
func (*NodeReport) command()      {}
func (*NodesSeen) command()       {}
func (*UnregisterNode) command()  {}
func (*Tick) command()            {}
func (*RollKey) command()         {}
